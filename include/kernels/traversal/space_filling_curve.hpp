/// @file
/// A serpentine walk over a small tile, worked out at compile time.
#pragma once

#include "kernels/core/tuple.hpp"

namespace weft {

/// A position in a tile, or the step between two, in elements.
/// @ingroup traversal
template <int Rank>
using TileIndex = detail::Array<int, Rank>;

/// Visits every vector of a tile once, so that each step moves by one vector along one axis.
///
/// ```text
/// SpaceFillingCurve({3, 6}, {0, 1}, {1, 2})      0 0  1 1  2 2
///                                                5 5  4 4  3 3
///                                                6 6  7 7  8 8
/// ```
/// A curve is a value, and can be a template argument. No look-up takes longer on a longer curve.
/// @ingroup traversal
template <int Rank>
struct SpaceFillingCurve {
  TileIndex<Rank> extents{};  ///< The tile's size.
  TileIndex<Rank> order{};    ///< The axes, from the slowest to the fastest.
  TileIndex<Rank> widths{};   ///< The size of one access.

  /// Does not compile unless `axis_order` is a permutation and each width divides its extent.
  consteval SpaceFillingCurve(const int (&tile)[Rank], const int (&axis_order)[Rank], const int (&vector)[Rank]) {
    bool seen[Rank] = {};
    for (int k = 0; k < Rank; ++k) {
      const int axis = axis_order[k];
      if (axis < 0 || axis >= Rank || seen[axis]) the_order_must_name_each_axis_once();
      if (tile[k] < 1 || vector[k] < 1 || tile[k] % vector[k] != 0) each_width_must_divide_its_extent();
      seen[axis] = true;
      extents[k] = tile[k];
      order[k] = axis;
      widths[k] = vector[k];
    }
  }

  /// The number of elements in the tile.
  WEFT_INLINE constexpr int size() const { return product(extents); }

  /// The number of elements in one access.
  WEFT_INLINE constexpr int width() const { return product(widths); }

  /// The number of accesses.
  WEFT_INLINE constexpr int accesses() const { return size() / width(); }

  /// Where an access starts.
  WEFT_INLINE constexpr TileIndex<Rank> index(int access) const {
    TileIndex<Rank> at{};
    for (int k = Rank - 1; k >= 0; --k) {
      const int axis = order[k];
      const int length = extents[axis] / widths[axis];
      const int digit = access % length;
      access /= length;  // Now the number of finished sweeps along this axis, of which every other one runs backwards.
      at[axis] = (access % 2 == 0 ? digit : length - 1 - digit) * widths[axis];
    }
    return at;
  }

  /// What moves a position from one access to another.
  WEFT_INLINE constexpr TileIndex<Rank> step_between(int from, int to) const {
    const TileIndex<Rank> start = index(from);
    TileIndex<Rank> step = index(to);
    for (int axis = 0; axis < Rank; ++axis) step[axis] -= start[axis];
    return step;
  }

  /// The step to the next access. From the last, that is `reset_step()`.
  WEFT_INLINE constexpr TileIndex<Rank> forward_step(int access) const {
    return step_between(access, (access + 1) % accesses());
  }

  /// The step to the previous access, or from the first to the last.
  WEFT_INLINE constexpr TileIndex<Rank> backward_step(int access) const {
    return step_between(access, (access + accesses() - 1) % accesses());
  }

  /// The step from the last access back to the first.
  WEFT_INLINE constexpr TileIndex<Rank> reset_step() const { return forward_step(accesses() - 1); }

  /// The row-major number of an element.
  WEFT_INLINE constexpr int number_of(const TileIndex<Rank>& at) const {
    int number = 0;
    for (int axis = 0; axis < Rank; ++axis) number = number * extents[axis] + at[axis];
    return number;
  }

  /// Where an element of an access is, from the start of that access. They are counted in row-major order.
  WEFT_INLINE constexpr TileIndex<Rank> within_access(int element) const {
    TileIndex<Rank> at{};
    for (int axis = Rank - 1; axis >= 0; --axis) {
      at[axis] = element % widths[axis];
      element /= widths[axis];
    }
    return at;
  }

 private:
  static WEFT_INLINE constexpr int product(const TileIndex<Rank>& factors) {
    int result = 1;
    for (int axis = 0; axis < Rank; ++axis) result *= factors[axis];
    return result;
  }

  // These are not constexpr, so the compiler stops with their names.
  static void the_order_must_name_each_axis_once() {}
  static void each_width_must_divide_its_extent() {}
};

}  // namespace weft
