/// @file
/// Lazy views that move elements along their axes: `pad`, `roll` and `fftshift`.
#pragma once

#include "dsl/reindexed.hpp"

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

/// What `pad` continues an axis with, in place of a constant.
/// @ingroup views
enum class PadMode : std::uint8_t {
  edge,       ///< The nearest element: `a a | a b c | c c`.
  reflect,    ///< A mirror on the end element: `c b | a b c | b a`.
  symmetric,  ///< A mirror beyond the end element: `b a | a b c | c b`.
  wrap,       ///< The other end: `b c | a b c | a b`.
};

namespace detail {

/// The shifts that pad each axis of `shape`, which grows to match. `step` is 0 if one width serves every axis.
void plan_pad(Dims& shape, const PadWidth* widths, int step, AxisShift* shifts);

/// The same for a mode. Throws if an empty axis would grow.
void plan_pad(Dims& shape, const PadWidth* widths, int step, PadMode mode, AxisFold* folds);

/// The shifts that roll each of `axes` by its distance.
void plan_roll(const char* function, const Dims& shape, const Dims& distances, const Dims& axes, AxisShift* shifts);

/// The rule that moves one input's elements, with an `Axis` rule for each axis.
template <class T, class Axis, int Rank>
struct Move {
  using value_type = T;
  static constexpr int checks = 0;
  Shape<Rank> shape;
  int fastest;
  Array<Axis, Rank> axes;
  T fill;

  template <class M>
  auto lower(const M& map) const {
    using Input = decltype(program_of(map));
    Array<Operand, Input::count> given;
    Array<Operand, Input::count> rows;
    list_operands(map, Rank, given.values);
    Array<Axis, Rank> loops;
    Shape<Rank> extents;
    for (int k = 0; k < Input::count; ++k) rows[k].offset = given[k].offset;
    for (int loop = 0; loop < Rank; ++loop) {
      const int axis = Rank + (loop == 0 ? fastest : -loop > fastest ? -loop : -loop - 1);
      extents[loop] = shape[axis];
      loops[loop] = axes[axis];
      for (int k = 0; k < Input::count; ++k) rows[k].strides[loop] = given[k].strides[axis];
    }
    const AxisRules<Axis, Input, Rank> rule{rule_input<Rank>(map, rows.values), loops};
    return reindexed_source<T, Rank>(rule, extents.data(), fill);
  }
};

template <class E, class Axis>
auto moved(const char* name, const E& x, const Dims& shape, const Array<Axis, E::rank>& axes,
           const typename E::value_type& fill = {}) {
  if constexpr (E::rank == 0) {
    return as_map(x);
  } else {
    const auto& input = as_map(x);
    const Move<typename E::value_type, Axis, E::rank> rule{shape.fixed<E::rank>(), fastest_axis(input), axes, fill};
    return reindexed<E::rank>(name, shape, rule, input);
  }
}

template <class E, class Value>
auto padded(const E& x, const PadWidth* widths, int step, const Value& value) {
  Dims shape = x.shape();
  if constexpr (std::is_same_v<Value, PadMode>) {
    Array<AxisFold, E::rank> folds;
    plan_pad(shape, widths, step, value, folds.values);
    return moved("pad", x, shape, folds);
  } else {
    Array<AxisShift, E::rank> shifts;
    plan_pad(shape, widths, step, shifts.values);
    return moved("pad", x, shape, shifts, scalar_as<typename E::value_type>("pad", value));
  }
}

template <class E>
auto rolled(const char* name, const E& x, const Dims& distances, const Dims& axes) {
  Array<AxisShift, E::rank> shifts;
  plan_roll(name, x.shape(), distances, axes, shifts.values);
  return moved(name, x, x.shape(), shifts);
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

/// Surrounds `x` with `value`, a scalar or a `PadMode`, by a width for each axis: `pad(matrix, {{0, 0}, {2, 3}})`.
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
