/// @file
/// The pixels, the pulses and the ranges that the bins stand for.
#pragma once

#include "kernels/core/accessor.hpp"
#include "kernels/sar/backproject.hpp"
#include "sar/accuracy.hpp"
#include "sar/float_pair.hpp"

namespace weft::detail::sar {

WEFT_INLINE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
WEFT_INLINE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
WEFT_INLINE double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
WEFT_INLINE double length(Vec3 a) { return math::sqrt(dot(a, a)); }

WEFT_INLINE Vec3 advance(Vec3 from, double steps, Vec3 step) {
  return {from.x + steps * step.x, from.y + steps * step.y, from.z + steps * step.z};
}

WEFT_INLINE Vec3 position_of(const PixelGrid& grid, double row, double column) {
  return advance(advance(grid.origin, row, grid.row_step), column, grid.column_step);
}

/// Where each pixel lies, for any placement.
struct Pixels {
  Placement placement;
  Vec3 up;
  const double* values;  ///< The heights or the positions.
  index_t row_stride, column_stride, axis_stride;

  WEFT_INLINE Vec3 at(const PixelGrid& grid, index_t row, index_t column) const {
    const Vec3 level = position_of(grid, static_cast<double>(row), static_cast<double>(column));
    if (placement == Placement::grid) return level;
    const double* const value = values + row * row_stride + column * column_stride;
    if (placement == Placement::heights) return advance(level, *value, up);
    return {value[0], value[axis_stride], value[2 * axis_stride]};
  }
};

/// What the bins of every profile stand for. Ranges are counted from the pulse's reference range.
struct Swath {
  index_t intervals;  ///< Gaps between neighbouring bins.
  double zero_bin;
  double bin_step;
  double bins_per_metre;
  double turns_per_bin;  ///< Of the carrier, there and back, with the phase's sign.
  double near_range;
  double far_range;

  /// The formula's 0 <= b < B - 1, tested in metres so that no rounded reciprocal moves an edge. False for NaN.
  WEFT_INLINE bool holds(double range) const { return (range >= near_range) & (range < far_range); }

  /// The most intervals that a sphere spans. Range changes by at most a metre a metre, wherever the antennas are.
  WEFT_INLINE double intervals_across(double radius) const {
    return lesser(static_cast<double>(intervals), math::ceil(2 * radius * bins_per_metre) + 4);
  }
};

/// A range is the mean distance over the pulse's legs: one, or two if the receiver is apart from the transmitter.
struct Pulse {
  Vec3 antennas[2];
  double reference_range;
  int legs;

  WEFT_INLINE double range_to(Vec3 pixel) const {
    const double out = length(pixel - antennas[0]);
    return (legs == 1 ? out : (out + length(pixel - antennas[1])) / 2) - reference_range;
  }
};

/// The antennas' positions and the reference ranges.
struct Track {
  Accessor<const double, 2> transmitters;
  Accessor<const double, 2> receivers;
  Accessor<const double, 1> ranges;
  int legs;
  bool has_ranges;
  double common_range;

  WEFT_INLINE Pulse operator[](index_t pulse) const {
    return {{{transmitters(pulse, 0), transmitters(pulse, 1), transmitters(pulse, 2)},
             {receivers(pulse, 0), receivers(pulse, 1), receivers(pulse, 2)}},
            has_ranges ? ranges(pulse) : common_range,
            legs};
  }
};

/// A pulse, and where its row of the interval table starts in its profile.
struct TabledPulse : Pulse {
  index_t first_interval;
};

/// The rectangles of pixels that are formed together.
struct Tiling {
  int rows;
  int columns;
  double radius;  ///< From a tile's centre to its farthest pixel.

  WEFT_INLINE double half_height() const { return 0.5 * (rows - 1); }
  WEFT_INLINE double half_width() const { return 0.5 * (columns - 1); }
};

/// The squared length of an offset of y rows and x columns.
template <class Real>
struct GridSquare {
  Real yy, yx, xx;
};

/// The grid's steps in intervals, for the arithmetic with no double.
struct SplitGrid {
  PairVec3 row_step, column_step;
  GridSquare<float> square;
};

/// Everything that is the same for all tiles and pulses of a call.
struct Scene {
  PixelGrid grid;
  Swath swath;
  Tiling tiling;
  int legs;
  double leg_weight;      ///< Intervals for each metre of one leg,
  double per_leg_weight;  ///< and the reciprocal.
  Accuracy accuracy;
  int table_width;  ///< Intervals in a row of the table: enough for every pixel, or the whole swath.
  Vec3 centre;      ///< Of the grid, grown to whole tiles.
  double radius;    ///< From there to the farthest pixel. Infinite unless the grid is flat.

  // For a flat grid alone.
  GridSquare<double> square;
  SplitGrid split_grid;
  int widest_window;  ///< The most intervals that one tile's polynomial may span.
  MethodLimits limits;

  WEFT_INLINE Vec3 tile_centre(index_t first_row, index_t first_column) const {
    return position_of(grid, static_cast<double>(first_row) + tiling.half_height(),
                       static_cast<double>(first_column) + tiling.half_width());
  }

  /// Starts the pulse's row of the table just ahead of the nearest pixel, and always inside the swath.
  WEFT_INLINE TabledPulse place(const Pulse& pulse) const {
    const double nearest = (pulse.range_to(centre) - radius) * swath.bins_per_metre + swath.zero_bin - 1;
    const auto last = static_cast<double>(swath.intervals - table_width);
    return {pulse, static_cast<index_t>(nearest > 0 ? lesser(nearest, last) : 0.0)};
  }
};

}  // namespace weft::detail::sar
