/// @file
/// Running sums and products.
#pragma once

#include "dsl/axes.hpp"
#include "dsl/folding.hpp"
#include "kernels/gpu/scan.hpp"

namespace weft {
namespace detail {

/// One kernel reads through the input's program and stores through the consumer's.
template <class Reducer, class Result, int Rank>
struct Scan {
  using value_type = Result;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  int axis;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    write(evaluation, out, plain_consumer<Result>(shape), input);
  }

  template <class Run, class Out, class Consumer, class Input>
  void write(Run& evaluation, const Out& out, const Consumer& consumer, const Input& input) const {
    const auto values = as_map(resolve(evaluation, input));
    declare_reads(evaluation, values);
    declare_reads(evaluation, consumer);
    const auto reader = program_of(values);
    const auto writer = writer_of(out, consumer);

    // Unlike a reduction's, the writer's operands move along the axis too.
    constexpr int reads = decltype(reader)::count;
    Operand kept[reads + decltype(writer)::count];
    Operand along[reads + decltype(writer)::count];
    list_operands(values, Rank, kept);
    list_operand(out, Rank, kept[reads]);
    list_operands(consumer, Rank, kept + reads + 1);
    run_scan<Reducer>(evaluation, plan_reduction(shape, 1U << axis, kept, along), reader, writer);
  }
};

template <template <class> class Reducer, class T, class E>
auto scan(const char* name, const E& x, index_t axis) {
  using Result = named_t<T, total_t<typename E::value_type>>;
  static_assert(Number<Result> && Convertible<Result, typename E::value_type>,
                "weft: a running total needs elements that convert to its type, which must be a number");
  return transform(Scan<Reducer<computed_t<Result>>, Result, E::rank>{x.shape(), checked_axis(name, axis, x.shape())},
                   x);
}

}  // namespace detail

/// @addtogroup reductions
/// @{

/// The running sum along an axis, in the type that `sum` would use, or in `T`.
template <class T = void, Expression E>
auto cumsum(const E& x, index_t axis) {
  return detail::scan<detail::SumReducer, T>("cumsum", x, axis);
}

/// The running sum of all the elements in row-major order, as a vector.
template <class T = void, Expression E>
auto cumsum(const E& x) {
  return cumsum<T>(flatten(x), 0);
}

/// The running product along an axis, in the type that `prod` would use, or in `T`.
template <class T = void, Expression E>
auto cumprod(const E& x, index_t axis) {
  return detail::scan<detail::ProductReducer, T>("cumprod", x, axis);
}

/// The running product of all the elements in row-major order, as a vector.
template <class T = void, Expression E>
auto cumprod(const E& x) {
  return cumprod<T>(flatten(x), 0);
}

/// @}

}  // namespace weft
