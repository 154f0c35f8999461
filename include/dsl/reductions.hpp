/// @file
/// Sums, minima and maxima, over all axes or some.
#pragma once

#include "dsl/evaluate.hpp"
#include "kernels/gpu/reduce.hpp"
#include "kernels/host/reduce.hpp"
#include "kernels/math/reducers.hpp"

namespace weft {
namespace detail {

/// One kernel reads through the input's program and stores through the consumer's.
template <class Reducer, class Result, int Rank>
struct Reduction {
  using value_type = Result;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  unsigned axes;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    write(evaluation, out, as_map(dense_leaf<Rank>("reduce", Pending<Result>{}, shape)), input);
  }

  template <class Run, class Out, class Consumer, class Input>
  void write(Run& evaluation, const Out& out, const Consumer& consumer, const Input& input) const {
    const auto values = as_map(astype<typename Reducer::value_type>(resolve(evaluation, input)));
    declare_reads(evaluation, values);
    declare_reads(evaluation, consumer);
    const auto reader = program_of(values);
    const Writer<decltype(source_of(out)), decltype(program_of(consumer))> writer{source_of(out), program_of(consumer)};

    constexpr int reads = decltype(reader)::count;
    Operand kept[reads + decltype(writer)::count];
    Array<Operand, reads> reduced;
    list_operands(values, Input::rank, kept);
    list_operand(out, Rank, kept[reads]);
    list_operands(consumer, Rank, kept + reads + 1);
    run_reduction<Reducer>(evaluation, plan_reduction(input.shape(), axes, kept, {reduced.values, reads}), reader,
                           writer);
  }
};

/// `shape` without the axes whose bits are set. Throws if one of those is empty and the reduction needs a value.
Dims reduced_shape(const char* function, const Dims& shape, unsigned axes, bool needs_a_value);

template <class Reducer, class Result, class E, std::size_t N>
auto reduce(const char* name, const E& x, const Shape<N>& axes, bool needs_a_value) {
  static_assert(int{N} <= E::rank, "weft: a reduction has more axes than its input");
  constexpr int rank = greater(E::rank - int{N}, 0);
  const unsigned chosen = checked_axes(name, axes, x.shape());
  const Dims shape = reduced_shape(name, x.shape(), chosen, needs_a_value);
  return transform(Reduction<Reducer, Result, rank>{shape.fixed<rank>(), chosen}, x);
}

template <class E, std::size_t N>
auto sum_over(const E& x, const Shape<N>& axes) {
  using T = typename E::value_type;
  using Whole64 = Either<Integer<T> && std::is_unsigned_v<T>, std::uint64_t, std::int64_t>;
  using Total = Either<Whole<T>, Whole64, computed_t<T>>;
  return reduce<SumReducer<Total>, Either<is_half<T>, T, Total>>("sum", x, axes, false);
}

template <template <class> class Reducer, class E, std::size_t N>
auto extreme_over(const char* name, const E& x, const Shape<N>& axes) {
  using T = typename E::value_type;
  static_assert(kind_of<T> <= Kind::real,
                "weft: min and max need ordered elements; for complex ones use abs() or abs2()");
  return reduce<Reducer<computed_t<T>>, T>(name, x, axes, true);
}

}  // namespace detail

/// @addtogroup reductions
/// @{

/// The sum of all the elements. Integers and bool add in 64 bits, and half precision in float.
template <Expression E>
auto sum(const E& x) {
  return detail::sum_over(x, detail::every_axis<E::rank>());
}

/// The sums over some axes, which the result does not have.
template <Expression E, std::size_t N>
auto sum(const E& x, const Extent (&axes)[N]) {
  return detail::sum_over(x, detail::to_shape(axes));
}

/// The sums over one axis.
template <Expression E, std::integral Axis>
auto sum(const E& x, Axis axis) {
  return sum(x, {axis});
}

/// The least element, or NaN if any is. Throws if there are none.
template <Expression E>
auto min(const E& x) {
  return detail::extreme_over<detail::MinReducer>("min", x, detail::every_axis<E::rank>());
}

/// The least elements over some axes. To compare with a number, use `minimum`.
template <Expression E, std::size_t N>
auto min(const E& x, const Extent (&axes)[N]) {
  return detail::extreme_over<detail::MinReducer>("min", x, detail::to_shape(axes));
}

/// The greatest element, or NaN if any is. Throws if there are none.
template <Expression E>
auto max(const E& x) {
  return detail::extreme_over<detail::MaxReducer>("max", x, detail::every_axis<E::rank>());
}

/// The greatest elements over some axes. To compare with a number, use `maximum`.
template <Expression E, std::size_t N>
auto max(const E& x, const Extent (&axes)[N]) {
  return detail::extreme_over<detail::MaxReducer>("max", x, detail::to_shape(axes));
}

/// @}

}  // namespace weft
