/// @file
/// Running sums and products.
#pragma once

#include "dsl/axes.hpp"
#include "dsl/folding.hpp"

namespace weft {
namespace detail {

template <template <class> class Reducer, class T, class E>
auto scan(const char* name, const E& x, index_t axis) {
  using Result = named_t<T, total_t<typename E::value_type>>;
  static_assert(Number<Result> && Convertible<Result, typename E::value_type>,
                "weft: a running total needs elements that convert to its type, which must be a number");
  const unsigned axes = 1U << checked_axis(name, axis, x.shape());
  return transform(Reduction<Reducer<computed_t<Result>>, Result, E::rank, true>{x.shape(), axes, {}}, x);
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
