/// @file
/// Handing tensors and expressions to other code: hand-written kernels, CUB, Thrust and the standard algorithms.
#pragma once

#include "dsl/executors.hpp"
#include "kernels/core/iterator.hpp"

namespace weft {
namespace detail {

/// A stored expression's tensor, which is const unless the expression can be written.
template <class X>
using tensor_of_t =
    Tensor<std::conditional_t<is_writable_view<X>, typename X::value_type, const typename X::value_type>, X::rank>;

/// Other code may write whatever it is given as writable. A broadcast view is left for it to read.
template <class T, int Rank>
void declare_lent(const Evaluation& evaluation, const Tensor<T, Rank>& tensor) {
  const bool writable = !std::is_const_v<T> && !overlaps_itself(layout_of(tensor));
  evaluation.use(raw(tensor), writable ? Access::write : Access::read);
}

}  // namespace detail

/// A tensor, or a view of one, as the argument of a kernel that is about to be launched on the stream of `exec`.
///
/// That stream waits for other executors' work on the tensor, and they wait for the kernel, as does freeing it. So call
/// this for each launch. Throws if the tensor is in memory that `exec` cannot reach.
/// @ingroup interop
template <class Run, Expression X>
auto device_view(const Executor<Run>& exec, const X& x) {
  static_assert(detail::is_stored<X>, "weft: device_view needs a tensor; pass an expression to a kernel by iterate()");
  if constexpr (detail::is_stored<X>) {
    const detail::tensor_of_t<X>& tensor = x;
    detail::declare_lent(exec.start("device_view"), tensor);
    using T = std::remove_pointer_t<decltype(tensor.data())>;
    return DeviceView<T, X::rank>(tensor.data(), tensor.shape().data(), tensor.strides().data());
  }
}

/// The elements of an expression in row-major order. `iterate` makes it, and it must outlive the calls that are given
/// its iterators, though not the work that they queue.
/// @ingroup interop
template <class Run, class E>
class Elements {
 public:
  /// @cond
  Elements(const Executor<Run>& exec, const E& x) : exec_(exec), x_(x) {}
  /// @endcond

  /// The number of elements.
  index_t size() const { return x_.size(); }

  /// A random-access iterator for code that is about to run on the executor's stream. It orders that stream as
  /// `device_view` does, so call it for each algorithm.
  auto begin() const& {
    const Run evaluation = exec_.start("iterate");
    if constexpr (detail::is_tensor<E>) {
      detail::declare_lent(evaluation, x_);
      const detail::InPlace<std::remove_pointer_t<decltype(x_.data())>> elements{x_.data()};
      return first_of(elements);
    } else {
      detail::declare_reads(evaluation, x_);
      return first_of(detail::program_of(detail::as_map(x_)));
    }
  }

  /// The iterator past the last element.
  auto end() const& { return begin() + size(); }

  /// @cond
  template <class Self = E>
  auto begin() const&& {
    static_assert(detail::never<Self>, "weft: iterate() owns what its iterators read; keep its result in a variable");
    return begin();
  }
  /// @endcond

 private:
  template <class Program>
  auto first_of(const Program& program) const {
    using Iterator = detail::ElementIterator<Program, E::rank>;
    detail::Operand operands[Program::count + 1];
    detail::list_operands(detail::as_map(x_), E::rank, operands);
    // An empty expression gets the loops of a single element, so that no extent is 0.
    const unsigned axes = size() > 0 ? detail::all_axes : 0;
    return Iterator(program, detail::plan_loops(x_.shape(), {operands, Program::count}, axes, detail::keep_order));
  }

  Executor<Run> exec_;
  E x_;
};

/// The elements of `x` as a range for CUB, Thrust, a kernel or, on a `Host`, any C++ code.
///
/// Transforms in `x`, such as `fft`, run now into temporaries, and the rest is computed as each element is read. A
/// tensor's iterators give references, so they can be written through, whatever its strides.
/// @ingroup interop
template <class Run, Expression X>
auto iterate(const Executor<Run>& exec, const X& x) {
  Run evaluation = exec.start("iterate");
  const auto& resolved = detail::resolve(evaluation, x);
  return Elements<Run, std::remove_cvref_t<decltype(resolved)>>(exec, resolved);
}

}  // namespace weft
