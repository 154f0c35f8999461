/// @file
/// The pixels, the pulses and the ranges that the bins stand for.
#pragma once

#include "kernels/core/accessor.hpp"
#include "kernels/math/real.hpp"
#include "kernels/sar/backproject.hpp"

namespace weft::detail::sar {

WEFT_INLINE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
WEFT_INLINE double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
WEFT_INLINE double length(Vec3 a) { return math::sqrt(dot(a, a)); }

WEFT_INLINE Vec3 advance(Vec3 from, double steps, Vec3 step) {
  return {from.x + steps * step.x, from.y + steps * step.y, from.z + steps * step.z};
}

WEFT_INLINE Vec3 position_of(const PixelGrid& grid, double row, double column) {
  return advance(advance(grid.origin, row, grid.row_step), column, grid.column_step);
}

/// What the bins of every profile stand for. Ranges are counted from the pulse's reference range.
struct Swath {
  index_t intervals;  ///< Gaps between neighbouring bins.
  double zero_bin;
  double bins_per_metre;
  double turns_per_bin;  ///< Of the carrier, there and back, with the phase's sign.
  double near_range;
  double far_range;

  /// The formula's 0 <= b < B - 1, tested in metres so that no rounded reciprocal moves an edge. False for NaN.
  WEFT_INLINE bool holds(double range) const { return (range >= near_range) & (range < far_range); }
};

struct Pulse {
  Vec3 antenna;
  double reference_range;

  WEFT_INLINE double range_to(Vec3 pixel) const { return length(pixel - antenna) - reference_range; }
};

/// The antenna's positions and the reference ranges.
struct Track {
  Accessor<const double, 2> positions;
  Accessor<const double, 1> ranges;
  bool has_ranges;
  double common_range;

  WEFT_INLINE Pulse operator[](index_t pulse) const {
    return {{positions(pulse, 0), positions(pulse, 1), positions(pulse, 2)},
            common_range + (has_ranges ? ranges(pulse) : 0.0)};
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

/// Everything that is the same for all tiles and pulses of a call.
struct Scene {
  PixelGrid grid;
  Swath swath;
  Tiling tiling;
  Vec3 centre;        ///< Of the grid, grown to whole tiles.
  double radius;      ///< From there to the farthest pixel.
  int table_width;    ///< Intervals in a row of the table: enough for every pixel, or the whole swath.
  int widest_window;  ///< The most intervals that one tile's polynomial may span.

  // The distances from antenna to tile beyond which each `RangeMethod` is accurate.
  double quadratic_beyond;
  double cubic_beyond;
  double series_beyond;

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
