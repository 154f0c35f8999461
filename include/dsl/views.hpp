/// @file
/// Views that change only strides. A view of a tensor shares its memory, and a view of an expression stays lazy.
#pragma once

#include <concepts>

#include "dsl/nodes.hpp"
#include "kernels/core/view_layouts.hpp"

namespace weft {

/// The type of `none`.
/// @ingroup views
struct None {};
/// Leaves a bound of a `range` open, as Python's `None` does.
/// @ingroup views
inline constexpr None none{};

/// A bound of a `range`: an integer, or `none`.
/// @ingroup views
struct Bound {
  index_t value = detail::Subscript::open;  ///< The number, unless the bound is open.

  /// An open bound.
  constexpr Bound(None /*open*/ = {}) {}

  /// From any integer.
  template <class Integer>
    requires std::is_integral_v<Integer>
  constexpr Bound(Integer number) : value(detail::greater(static_cast<index_t>(number), detail::Subscript::open + 1)) {}
};

/// Python's `start:stop:step`, for `slice`. Negative bounds count from the end, and bounds are clipped to the axis.
/// @ingroup views
constexpr detail::Subscript range(Bound start, Bound stop, index_t step = 1) {
  return {detail::Subscript::Kind::range, start.value, stop.value, step};
}

/// A whole axis.
/// @ingroup views
constexpr detail::Subscript range() { return range(none, none); }

/// The type of `newaxis`.
/// @ingroup views
struct NewAxis {};
/// Inserts an axis of extent 1 in a `slice`.
/// @ingroup views
inline constexpr NewAxis newaxis{};

namespace detail {

/// Applies `change`, a function from leaf to leaf, to each leaf of `x` at the full shape of `x`.
template <int Rank, class E, class Change>
auto view_leaves(const E& x, const Change& change) {
  if constexpr (is_map<E>) {
    const Dims shape = x.extents;
    const auto widened = [&](const auto& leaf) {
      return with_layout<E::rank>(leaf, broadcast_layout("view", layout_of(leaf), shape));
    };
    // A map need not have a leaf, so its new shape comes from a stand-in.
    const auto stand_in = change(widened(Strided<Counter, 0>{}));
    return change_leaves<Rank>(x, stand_in.shape(), [&](const auto& leaf) { return change(widened(leaf)); });
  } else {
    return change(x);
  }
}

/// The view that `change`, a function from layout to layout, describes.
template <int Rank, class E, class Change>
auto restride(const E& x, const Change& change) {
  return view_leaves<Rank>(x, [&](const auto& leaf) { return with_layout<Rank>(leaf, change(layout_of(leaf))); });
}

template <class S>
constexpr Subscript subscript_of(const S& subscript) {
  if constexpr (std::is_integral_v<S>) {
    return {Subscript::Kind::index, static_cast<index_t>(subscript)};
  } else if constexpr (std::is_same_v<S, NewAxis>) {
    return {Subscript::Kind::new_axis};
  } else {
    static_assert(std::is_same_v<S, Subscript>, "weft: slice takes an integer, a range() or newaxis for each axis");
    return subscript;
  }
}

template <class E>
auto permute_axes(const char* name, const E& x, const Dims& axes) {
  return restride<E::rank>(x, [&](const Layout& layout) { return permuted(name, layout, axes); });
}

template <class E>
auto flip_axes(const E& x, const Dims& axes) {
  const unsigned chosen = checked_axes("flip", axes, x.shape());
  return restride<E::rank>(x, [&](const Layout& layout) { return flipped(layout, chosen); });
}

}  // namespace detail

/// @addtogroup views
/// @{

/// NumPy's `x[...]`. An integer drops its axis, a `range` keeps part of it, and axes that are left out stay whole.
template <Expression E, class... Subscripts>
auto slice(const E& x, const Subscripts&... subscripts) {
  constexpr int added = (int{std::is_same_v<Subscripts, NewAxis>} + ... + 0);
  constexpr int dropped = (int{std::is_integral_v<Subscripts>} + ... + 0);
  constexpr bool fits = int{sizeof...(Subscripts)} - added <= E::rank;
  static_assert(fits, "weft: slice has more subscripts than the expression has axes");
  if constexpr (fits) {
    const std::array<detail::Subscript, sizeof...(Subscripts)> list{detail::subscript_of(subscripts)...};
    return detail::restride<E::rank + added - dropped>(
        x, [&](const detail::Layout& layout) { return detail::sliced(layout, list); });
  }
}

/// Reorders the axes: axis k of the result is axis `axes[k]` of `x`.
template <Expression E, std::size_t N>
auto permute(const E& x, const Shape<N>& axes) {
  static_assert(N == E::rank, "weft: permute needs each of the expression's axes once");
  return detail::permute_axes("permute", x, axes);
}

/// The same, from a braced list.
template <Expression E, std::size_t N>
auto permute(const E& x, const Extent (&axes)[N]) {
  return permute(x, detail::to_shape(axes));
}

/// Reverses the order of all the axes, as NumPy does.
template <Expression E>
auto transpose(const E& x) {
  Shape<E::rank> axes = detail::every_axis<E::rank>();
  for (index_t& axis : axes) axis = E::rank - 1 - axis;
  return permute(x, axes);
}

/// Exchanges two axes.
template <Expression E>
auto swapaxes(const E& x, index_t a, index_t b) {
  detail::Dims axes = detail::every_axis<E::rank>();
  axes[detail::checked_axis("swapaxes", a, x.shape())] = b;
  axes[detail::checked_axis("swapaxes", b, x.shape())] = a;
  return detail::permute_axes("swapaxes", x, axes);
}

/// Reverses the elements along one axis.
template <Expression E, std::integral Axis>
auto flip(const E& x, Axis axis) {
  return detail::flip_axes(x, detail::to_shape({axis}));
}

/// Reverses the elements along several axes.
template <Expression E, std::size_t N>
auto flip(const E& x, const Extent (&axes)[N]) {
  return detail::flip_axes(x, detail::to_shape(axes));
}

/// Reverses the elements along every axis.
template <Expression E>
auto flip(const E& x) {
  return detail::flip_axes(x, detail::every_axis<E::rank>());
}

/// Repeats `x` to fill `shape`, without copying.
template <Expression E, std::size_t Rank>
auto broadcast_to(const E& x, const Shape<Rank>& shape) {
  static_assert(int{Rank} >= E::rank, "weft: broadcast_to cannot remove axes");
  detail::checked_size("broadcast_to", shape);
  return detail::restride<Rank>(
      x, [&](const detail::Layout& layout) { return detail::broadcast_layout("broadcast_to", layout, shape); });
}

/// The same, from a braced list.
template <Expression E, std::size_t Rank>
auto broadcast_to(const E& x, const Extent (&shape)[Rank]) {
  return broadcast_to(x, detail::to_shape(shape));
}

/// The same elements, in row-major order, under a new shape. One extent may be -1, to be worked out.
///
/// It never copies, and a reshaped tensor is writable. Where strides can express it, as for any dense tensor, it costs
/// nothing and converts to a `Tensor`.
template <Expression E, detail::AnyShape S = Shape<0>>
auto reshape(const E& x, const S& shape) {
  constexpr int rank = std::tuple_size_v<S>;
  const detail::Dims extents = detail::reshaped_shape(x.shape(), shape);
  return detail::view_leaves<rank>(x, [&]<class Leaf>(const Leaf& leaf) {
    auto reshaped = detail::dense_leaf<rank>("reshape", detail::Flattened<Leaf>{leaf, false}, extents);
    reshaped.base.transparent = detail::try_reshape(detail::layout_of(leaf), reshaped.layout);
    return reshaped;
  });
}

/// The same, from a braced list.
template <Expression E, std::size_t Rank>
auto reshape(const E& x, const Extent (&shape)[Rank]) {
  return reshape(x, detail::to_shape(shape));
}

/// @}

}  // namespace weft
