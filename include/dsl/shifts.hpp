/// @file
/// Lazy views that move elements along their axes: `pad`, `roll` and `fftshift`.
#pragma once

#include "dsl/ufunc.hpp"
#include "dsl/views.hpp"

namespace weft {

/// How many elements `pad` adds at the two ends of an axis.
/// @ingroup views
struct PadWidth {
  index_t before;  ///< Ahead of the first element.
  index_t after;   ///< After the last.

  /// From any integers.
  template <std::integral Before, std::integral After>
  constexpr PadWidth(Before ahead, After behind)
      : before(static_cast<index_t>(ahead)), after(static_cast<index_t>(behind)) {}
};

namespace detail {

/// The shifts that pad each axis of `shape`, which grows to match. `step` is 0 if one width serves every axis.
void plan_pad(Dims& shape, const PadWidth* widths, int step, AxisShift* shifts);

/// The shifts that roll each of `axes` by its distance.
void plan_roll(const char* function, const Dims& shape, const Dims& distances, const Dims& axes, AxisShift* shifts);

template <class E>
auto shifted(const char* name, const E& x, const Dims& shape, const Array<AxisShift, E::rank>& shifts,
             const typename E::value_type& fill) {
  using Input = std::remove_cvref_t<decltype(as_map(x))>;
  return dense_leaf<E::rank>(name, Shifted<Input>{as_map(x), shape.fixed<E::rank>(), shifts, fill}, shape);
}

template <class E, class Value>
auto padded(const E& x, const PadWidth* widths, int step, const Value& value) {
  Dims shape = x.shape();
  Array<AxisShift, E::rank> shifts;
  plan_pad(shape, widths, step, shifts.values);
  return shifted("pad", x, shape, shifts, scalar_as<typename E::value_type>("pad", value));
}

template <class E>
auto rolled(const char* name, const E& x, const Dims& distances, const Dims& axes) {
  Array<AxisShift, E::rank> shifts;
  plan_roll(name, x.shape(), distances, axes, shifts.values);
  return shifted(name, x, x.shape(), shifts, {});
}

template <class E>
auto rolled_by_half(const char* name, const E& x, const Dims& axes, int direction) {
  const Dims shape = x.shape();
  Dims distances;
  for (const index_t axis : axes) distances.push_back(direction * (shape[checked_axis(name, axis, shape)] / 2));
  return rolled(name, x, distances, axes);
}

}  // namespace detail

/// @addtogroup views
/// @{

/// Surrounds `x` with `value`, by a width for each axis, as in `pad(matrix, {{0, 0}, {2, 3}})`.
template <Expression E, std::size_t N, class Value = typename E::value_type>
auto pad(const E& x, const PadWidth (&widths)[N], const Value& value = {}) {
  static_assert(N == E::rank || N == 1, "weft: pad needs one {before, after} for each axis, or one for all");
  return detail::padded(x, widths, N == 1 ? 0 : 1, value);
}

/// The same, with one `{before, after}` for every axis.
template <Expression E, std::size_t N, class Value = typename E::value_type>
auto pad(const E& x, const Extent (&width)[N], const Value& value = {})
  requires(N == 2)
{
  return pad(x, {PadWidth(width[0].value, width[1].value)}, value);
}

/// The same, with one width for both ends of every axis.
template <Expression E, std::integral Width, class Value = typename E::value_type>
auto pad(const E& x, Width width, const Value& value = {}) {
  return pad(x, {PadWidth(width, width)}, value);
}

/// Moves elements `shift` places towards the end of an axis. Those that fall off come back at the start.
template <Expression E, std::integral Axis>
auto roll(const E& x, index_t shift, Axis axis) {
  return detail::rolled("roll", x, Shape<1>{shift}, detail::to_shape({axis}));
}

/// The same along several axes, with a shift for each.
template <Expression E, std::size_t N>
auto roll(const E& x, const Extent (&shifts)[N], const Extent (&axes)[N]) {
  return detail::rolled("roll", x, detail::to_shape(shifts), detail::to_shape(axes));
}

/// The same through all the elements in row-major order, as in NumPy.
template <Expression E>
auto roll(const E& x, index_t shift) {
  if constexpr (E::rank == 1) {
    return roll(x, shift, 0);
  } else {
    return reshape(roll(reshape(x, {x.size()}), shift, 0), x.shape());
  }
}

/// Moves the zero-frequency bin to index `n / 2` of every axis.
template <Expression E>
auto fftshift(const E& x) {
  return detail::rolled_by_half("fftshift", x, detail::every_axis<E::rank>(), +1);
}

/// The same along some axes.
template <Expression E, std::size_t N>
auto fftshift(const E& x, const Extent (&axes)[N]) {
  return detail::rolled_by_half("fftshift", x, detail::to_shape(axes), +1);
}

/// The same along one axis.
template <Expression E, std::integral Axis>
auto fftshift(const E& x, Axis axis) {
  return fftshift(x, {axis});
}

/// Undoes `fftshift`, from which it differs for odd lengths.
template <Expression E>
auto ifftshift(const E& x) {
  return detail::rolled_by_half("ifftshift", x, detail::every_axis<E::rank>(), -1);
}

/// The same along some axes.
template <Expression E, std::size_t N>
auto ifftshift(const E& x, const Extent (&axes)[N]) {
  return detail::rolled_by_half("ifftshift", x, detail::to_shape(axes), -1);
}

/// The same along one axis.
template <Expression E, std::integral Axis>
auto ifftshift(const E& x, Axis axis) {
  return ifftshift(x, {axis});
}

/// @}

}  // namespace weft
