/// @file
/// `Host` and `Gpu`, which hold memory and run expressions.
#pragma once

#include <string>

#include "dsl/evaluate.hpp"
#include "dsl/ufunc.hpp"

namespace weft {
namespace detail {

Context& context_of(Counted& state);

// A graph treats these two unlike the library's own `allocate` and `transfer`: between replays, the user may fill the
// one's memory, and change what the other reads.
Handle<Buffer> allocate_for_user(Context& context, const Dims& shape, std::size_t element_size);
void copy_for_user(Context& context, const RawTensor& to, const RawTensor& from);

/// The base of a struct of expressions. Its `each(change)` gives the same struct of `change(member)`.
struct Several {};

template <class Results>
concept SeveralResults = std::is_base_of_v<Several, Results>;

}  // namespace detail

/// What `Host` and `Gpu` have in common. Copies of an executor share its stream and caches, and threads may share one.
/// @ingroup executors
template <class Run>
class Executor {
 public:
  /// @cond
  // No move operations, so that no executor is ever left without its state.
  Executor(const Executor&) = default;
  Executor& operator=(const Executor&) = default;
  ~Executor() = default;

  // For functions that take an executor as an argument.
  const detail::Handle<detail::Counted>& state() const { return state_; }
  Run start(const char* function) const { return Run{{context(), function}}; }

  template <class T, class... Extents>
    requires(sizeof...(Extents) > 0 && (std::is_integral_v<Extents> && ...))
  auto empty(Extents... /*extents*/) const {
    static_assert(detail::never<T>, "weft: a shape goes in braces, as in executor.empty<float>({2, 3})");
  }

  template <detail::Contiguous C>
  auto copy(const C& /*container*/) const {
    static_assert(detail::never<C>, "weft: a container is not a tensor; pass view(container)");
  }
  /// @endcond

  /// A dense tensor in this executor's memory, whose elements are not initialised.
  template <class T, detail::AnyShape S = Shape<0>>
  auto empty(const S& shape) const {
    return detail::dense_tensor<T, std::tuple_size_v<S>>(shape, detail::allocate_for_user(context(), shape, sizeof(T)));
  }

  /// The same, from a braced list.
  template <class T, std::size_t Rank>
  Tensor<T, Rank> empty(const Extent (&shape)[Rank]) const {
    return empty<T>(detail::to_shape(shape));
  }

  /// Stores `x`, an expression or a scalar, in a writable view. It is broadcast and converted as `astype` does.
  ///
  /// The result is as if all of `x` were read first, however the two overlap. After an error, `to` is unchanged.
  template <class Destination, class X>
  void assign(const Destination& to, const X& x) const {
    Run evaluation{{context(), "assign"}};
    store(evaluation, to, x);
  }

  /// `x` in a new dense tensor.
  template <Expression E>
  auto eval(const E& x) const {
    Run evaluation{{context(), "eval"}};
    return evaluated(evaluation, x);
  }

  /// The results of one computation, each in a new dense tensor: `auto [q, r] = gpu.eval(qr(a))`.
  template <detail::SeveralResults Results>
  auto eval(const Results& results) const {
    Run evaluation{{context(), "eval"}};
    return results.each([&](const auto& x) { return evaluated(evaluation, x); });
  }

  /// The value of an expression that has one element, on the host.
  template <Expression E>
  auto item(const E& x) const {
    using T = typename E::value_type;
    if (x.size() != 1) detail::fail("item", {"shape ", detail::Dims(x.shape()), " does not have exactly one element"});
    Run evaluation{{context(), "item"}};
    const auto stored = detail::materialize<T>(evaluation, x, "the value");
    T value{};
    detail::transfer(context(), "item", {&value, sizeof(T), detail::layout_of(stored)}, detail::raw(stored));
    return value;
  }

  /// A dense copy in this executor's memory of a tensor, or a view of one, in any memory.
  template <Expression E>
  auto copy(const E& x) const {
    static_assert(detail::is_stored<E>, "weft: copy() moves tensors between memories; run an expression with eval()");
    if constexpr (detail::is_stored<E>) {
      auto result = allocate<typename E::value_type>("copy", x.shape(), false);
      copy(result, x);
      return result;
    }
  }

  /// Copies between tensors of one shape and element type, each in any memory.
  /// A copy to or from the host is complete when it returns.
  template <Expression To, Expression E>
  void copy(const To& to, const E& from) const {
    using T = typename E::value_type;
    constexpr bool alike = detail::is_writable_view<To> && detail::is_stored<E> &&
                           std::is_same_v<T, typename To::value_type> && To::rank == E::rank;
    static_assert(alike,
                  "weft: copy(to, from) needs a writable tensor and a tensor of its type and rank; or use assign()");
    if constexpr (alike) {
      const auto source = detail::as_tensor(from, [&](const auto& input) { return copy(input); });
      detail::copy_for_user(context(), detail::raw(Tensor<T, E::rank>(to)), detail::raw(source));
    }
  }

  /// The kernels and temporaries that `assign(to, x)` would use, a line each. It runs nothing.
  template <class Destination, class X>
  std::string explain(const Destination& to, const X& x) const {
    std::string lines;
    Run evaluation{{context(), "explain", &lines}};
    store(evaluation, to, x);
    return lines;
  }

  /// The same for `eval(x)`.
  template <Expression E>
  std::string explain(const E& x) const {
    const detail::Handle<detail::Buffer> nowhere(new detail::Buffer(nullptr, Memory::host, -1));
    std::string lines;
    Run evaluation{{context(), "explain", &lines}};
    write_new(evaluation, detail::dense_tensor<typename E::value_type, E::rank>(x.shape(), nowhere), x);
    return lines;
  }

 protected:
  /// @cond
  explicit Executor(detail::Handle<detail::Counted> state) : state_(std::move(state)) {}

  detail::Context& context() const { return detail::context_of(*state_); }

  template <class T, std::size_t Rank>
  Tensor<T, Rank> allocate(const char* function, const Shape<Rank>& shape, bool pinned) const {
    const std::size_t bytes = detail::checked_bytes(function, shape, sizeof(T));
    return detail::dense_tensor<T, Rank>(shape, detail::allocate(context(), function, bytes, pinned));
  }
  /// @endcond

 private:
  template <class E>
  Tensor<typename E::value_type, E::rank> evaluated(Run& evaluation, const E& x) const {
    auto result = allocate<typename E::value_type>("eval", x.shape(), false);
    write_new(evaluation, result, x);
    return result;
  }

  template <class Destination, class X>
  static void store(Run& evaluation, const Destination& to, const X& x) {
    using T = typename Destination::value_type;
    constexpr bool converts = detail::Convertible<T, detail::element_t<X>>;
    static_assert(detail::is_writable<Destination>,
                  "weft: assign needs a writable tensor or view; zeros() and the like have no memory until eval()");
    static_assert(converts || !detail::Contiguous<X>, "weft: a container is not a tensor; pass view(container)");
    static_assert(converts || detail::Contiguous<X>,
                  "weft: assign cannot convert to the destination's type; for complex to real, use real() or abs()");
    if constexpr (detail::is_writable<Destination> && converts) {
      if constexpr (Expression<X>) {
        detail::evaluate(evaluation, to, x);
      } else {
        detail::evaluate(evaluation, to, detail::as_map(detail::scalar_as<T>(evaluation.function(), x)));
      }
    }
  }

  detail::Handle<detail::Counted> state_;
};

/// Runs expressions on the processor's cores, vectorised. Each call is complete when it returns.
/// @ingroup executors
class Host : public Executor<detail::HostEvaluation> {
 public:
  /// Uses every core, or `OMP_NUM_THREADS` threads if that is set.
  Host();

  /// Uses at most this many threads, from 1 to 4096.
  explicit Host(int threads);

  /// The most threads that it uses.
  int threads() const;

  /// Does nothing. It lets one piece of code serve both executors.
  void sync() const {}
};

/// Runs expressions on a CUDA or HIP device, in order on one stream.
///
/// Calls return once their work is queued. Whatever reads a result, on this executor or another, waits for it.
/// @ingroup executors
class Gpu : public Executor<detail::GpuEvaluation> {
 public:
  /// Uses device 0, with a stream of its own. Throws if there is no GPU.
  Gpu() : Gpu(0) {}

  /// Uses this device, with a stream of its own.
  explicit Gpu(int device);

  /// Queues its work on the caller's stream, which must outlive every copy of the executor.
  Gpu(int device, NativeStream stream);

  /// The number of GPUs: 0 without a driver, or in a build without a GPU back end.
  static int count();

  /// The device's number.
  int device() const;

  /// The device's product name.
  std::string name() const;

  /// The stream that work is queued on.
  NativeStream stream() const;

  /// Waits for the queued work, and throws if any of it failed.
  void sync() const;

  /// A dense, uninitialised tensor in page-locked host memory, which copies faster and which both executors can use.
  template <class T, detail::AnyShape S = Shape<0>>
  auto pinned(const S& shape) const {
    return allocate<T>("pinned", shape, true);
  }

  /// The same, from a braced list.
  template <class T, std::size_t Rank>
  Tensor<T, Rank> pinned(const Extent (&shape)[Rank]) const {
    return pinned<T>(detail::to_shape(shape));
  }
};

}  // namespace weft
