/// @file
/// What every tensor and lazy expression has in common.
#pragma once

#include <type_traits>

#include "kernels/core/error.hpp"
#include "kernels/core/layout.hpp"

namespace weft {

/// The base of every tensor and expression, through which their operators are found.
/// @ingroup tensors
struct ExpressionBase {};

/// A tensor or a lazy expression. Each has a `value_type`, a compile-time `rank`, `shape()` and `size()`.
/// @ingroup tensors
template <class E>
concept Expression = std::is_base_of_v<ExpressionBase, E>;

/// An extent, stride or axis in a braced list. Any integer type converts, so `{samples.size(), 3}` is a shape.
/// @ingroup tensors
struct Extent {
  index_t value;  ///< The number.

  /// From any integer.
  template <class Integer>
    requires std::is_integral_v<Integer>
  constexpr Extent(Integer number) : value(static_cast<index_t>(number)) {}
};

namespace detail {

/// For a parameter that takes a `Shape`, or by default `{}`, beside an overload for braced lists. In a class template,
/// nvcc takes a list that names a member for a `Shape<0>` too. This is less specialised, so the other overload wins.
template <class S>
concept AnyShape = std::is_same_v<S, Shape<std::tuple_size<S>::value>>;

template <std::size_t N>
Shape<N> to_shape(const Extent (&list)[N]) {
  Shape<N> shape;
  for (std::size_t axis = 0; axis < N; ++axis) shape[axis] = list[axis].value;
  return shape;
}

/// 0, 1, ..., Rank - 1.
template <int Rank>
Shape<Rank> every_axis() {
  Shape<Rank> axes{};
  for (int axis = 0; axis < Rank; ++axis) axes[axis] = axis;
  return axes;
}

}  // namespace detail
}  // namespace weft
