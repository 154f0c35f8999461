/// @file
/// Views that add, drop or combine axes. Like those of `views.hpp`, they change only strides.
#pragma once

#include "dsl/views.hpp"

/// @cond
// For the structured bindings that take the result of `meshgrid`.
template <class Sequence, class... T>
struct std::tuple_size<weft::detail::Slots<Sequence, T...>> : std::integral_constant<std::size_t, sizeof...(T)> {};

template <std::size_t I, class Sequence, class... T>
struct std::tuple_element<I, weft::detail::Slots<Sequence, T...>> {
  using type =
      std::remove_reference_t<decltype(weft::detail::get<I>(std::declval<weft::detail::Slots<Sequence, T...>>()))>;
};
/// @endcond

namespace weft {

/// Which axes the vectors of a `meshgrid` lie along.
/// @ingroup views
enum class Indexing : std::uint8_t {
  xy,  ///< As in `ij`, but with the first two exchanged, so that x runs along a row.
  ij,  ///< Vector k lies along axis k.
};

/// @addtogroup views
/// @{

/// Drops these axes, each of which must have extent 1.
template <Expression E, std::size_t N>
auto squeeze(const E& x, const Extent (&axes)[N]) {
  static_assert(int{N} <= E::rank, "weft: squeeze has more axes than the expression");
  return detail::restride<E::rank - int{N}>(
      x, [&](const detail::Layout& layout) { return detail::squeezed(layout, detail::to_shape(axes)); });
}

/// The same for one axis.
template <Expression E, std::integral Axis>
auto squeeze(const E& x, Axis axis) {
  return squeeze(x, {axis});
}

/// Adds axes of extent 1, which have these numbers in the result.
template <Expression E, std::size_t N>
auto expand_dims(const E& x, const Extent (&axes)[N]) {
  return detail::restride<E::rank + int{N}>(
      x, [&](const detail::Layout& layout) { return detail::expanded("expand_dims", layout, detail::to_shape(axes)); });
}

/// The same for one axis.
template <Expression E, std::integral Axis>
auto expand_dims(const E& x, Axis axis) {
  return expand_dims(x, {axis});
}

/// All the elements along one axis, in row-major order. Like `reshape`, it never copies.
template <Expression E>
auto flatten(const E& x) {
  if constexpr (E::rank == 1) {
    return x;
  } else {
    return reshape(x, {x.size()});
  }
}

/// The elements whose index along `axis2` exceeds that along `axis1` by `offset`. They make the result's last axis.
template <Expression E>
auto diagonal(const E& x, index_t offset = 0, index_t axis1 = 0, index_t axis2 = 1) {
  static_assert(E::rank >= 2, "weft: diagonal needs at least two axes");
  return detail::restride<E::rank - 1>(
      x, [&](const detail::Layout& layout) { return detail::diagonal_of(layout, offset, axis1, axis2); });
}

/// Every window of `length` neighbours along `axis`, `hop` apart. A new last axis runs through each window.
template <Expression E, std::integral Length>
auto sliding_window(const E& x, Length length, index_t axis = -1, index_t hop = 1) {
  return detail::restride<E::rank + 1>(x, [&](const detail::Layout& layout) {
    return detail::windowed(layout, detail::to_shape({length}), Shape<1>{axis}, hop);
  });
}

/// The same along several axes, with a length and a new axis for each.
template <Expression E, std::size_t N>
auto sliding_window(const E& x, const Extent (&lengths)[N], const Extent (&axes)[N]) {
  return detail::restride<E::rank + int{N}>(x, [&](const detail::Layout& layout) {
    return detail::windowed(layout, detail::to_shape(lengths), detail::to_shape(axes), 1);
  });
}

/// The same along every axis.
template <Expression E, std::size_t N>
auto sliding_window(const E& x, const Extent (&lengths)[N]) {
  static_assert(N == E::rank, "weft: sliding_window needs a length for each axis, or a list of axes");
  return detail::restride<2 * E::rank>(x, [&](const detail::Layout& layout) {
    return detail::windowed(layout, detail::to_shape(lengths), detail::every_axis<E::rank>(), 1);
  });
}

/// Every `factor`-th element along `axis`, from `phase` on. It applies no filter.
template <Expression E>
auto downsample(const E& x, index_t factor, index_t axis = -1, index_t phase = 0) {
  detail::check_phase("downsample", factor, phase);
  const int chosen = detail::checked_axis("downsample", axis, x.shape());
  return detail::restride<E::rank>(x, [&](const detail::Layout& layout) {
    return detail::sliced_along(layout, chosen, range(phase, none, factor));
  });
}

/// Coordinate arrays from vectors, as in `auto [x, y] = meshgrid(Indexing::ij, xs, ys)`.
template <Expression... Vectors>
auto meshgrid(Indexing indexing, const Vectors&... vectors) {
  static_assert(((Vectors::rank == 1) && ...), "weft: meshgrid takes expressions of one axis");
  constexpr int rank = sizeof...(Vectors);
  const auto axis_of = [&](int k) { return indexing == Indexing::xy && rank > 1 && k < 2 ? 1 - k : k; };
  Shape<rank> shape{};
  int next = 0;
  ((shape[axis_of(next++)] = vectors.size()), ...);
  detail::checked_size("meshgrid", shape);
  const auto spread = [&](const auto& vector, int axis) {
    return detail::restride<rank>(vector, [&](const detail::Layout& layout) {
      detail::Layout result{shape, Shape<rank>{}, layout.offset};
      result.strides[axis] = layout.strides[0];
      return result;
    });
  };
  next = 0;
  return detail::Tuple<decltype(spread(vectors, 0))...>{{spread(vectors, axis_of(next++))}...};
}

/// The same with `Indexing::xy`, as in NumPy.
template <Expression... Vectors>
auto meshgrid(const Vectors&... vectors) {
  return meshgrid(Indexing::xy, vectors...);
}

/// @}

}  // namespace weft
