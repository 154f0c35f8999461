/// @file
/// Where a tile's pixels fall in one pulse's profile, by the cheapest method whose error is known to be small enough.
#pragma once

#include "sar/geometry.hpp"

namespace weft::detail::sar {

template <class Real, class... Higher>
WEFT_INLINE Real horner(Real x, Real lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
    return lowest + x * horner(x, higher...);
  }
}

/// How the pixels of one tile find their ranges in one pulse.
enum class RangeMethod : std::uint8_t {
  skip,       ///< The whole tile is outside the swath.
  quadratic,  ///< Taylor's polynomial in the pixel's offset from the tile's centre.
  cubic,      ///< The same with one more order.
  series,     ///< The squared range, which is exactly quadratic, and a series for its root.
  exact,      ///< A square root and a test of the swath for each pixel.
};

/// A polynomial in the row, for the pixels of one column.
template <int Degree>
struct ColumnPolynomial {
  double c[Degree + 1];

  /// It is written as even and odd parts, which rows at opposite offsets share.
  WEFT_INLINE double operator()(double row) const {
    const double even = c[0] + c[2] * (row * row);
    if constexpr (Degree == 3) {
      return even + row * (c[1] + c[3] * (row * row));
    } else {
      return even + row * c[1];
    }
  }

  /// The same curve with rows counted from `row`, by repeated synthetic division.
  WEFT_INLINE ColumnPolynomial centred_on(double row) const {
    ColumnPolynomial moved = *this;
    WEFT_UNROLL
    for (int low = 0; low < Degree; ++low) {
      WEFT_UNROLL
      for (int power = Degree - 1; power >= low; --power) moved.c[power] += row * moved.c[power + 1];
    }
    return moved;
  }
};

/// `base + gain * (sqrt(1 + e) - 1)`, where e is a polynomial in the row.
struct ColumnSeries {
  ColumnPolynomial<2> excess;
  double base;
  double gain;

  WEFT_INLINE double operator()(double row) const {
    const double e = excess(row);
    return base + gain * e *
                      horner(e, 1.0 / 2, -1.0 / 8, 1.0 / 16, -5.0 / 128, 7.0 / 256, -21.0 / 1024, 33.0 / 2048,
                             -429.0 / 32768, 715.0 / 65536, -2431.0 / 262144);
  }
};

/// A tile's positions in one row of the interval table. Offsets count from the tile's centre: y in rows, x in columns.
struct alignas(16) TileFit {
  double constant, y, x, yy, yx, xx;  ///< The position's coefficients or, for the series, the centre's and then e's.
  double yyy, yyx, yxx, xxx;
  double gain;  ///< For the series: the distance to the centre, in intervals.
  Vec3 sight;   ///< For the exact method: from the antenna to the centre,
  double reference_range;
  double zero_position;  ///< and where range 0 falls in the row.
  int first;             ///< The window of intervals that the tile stays within. The exact method has none.
  int width;
  RangeMethod method;

  /// Makes the curves of `column` give `bias + scale * position`.
  WEFT_INLINE void encode(double bias, double scale) {
    constant = bias + scale * constant;
    gain *= scale;
    if (method == RangeMethod::series) return;
    y *= scale, x *= scale;
    yy *= scale, yx *= scale, xx *= scale;
    yyy *= scale, yyx *= scale, yxx *= scale, xxx *= scale;
  }

  /// The position as a function of the rows from (`row`, `at`), for the methods that have a window.
  template <RangeMethod Method>
  WEFT_INLINE auto column(double row, double at) const {
    if constexpr (Method == RangeMethod::quadratic) {
      return ColumnPolynomial<2>{{horner(at, constant, x, xx), y + at * yx, yy}}.centred_on(row);
    } else if constexpr (Method == RangeMethod::cubic) {
      return ColumnPolynomial<3>{{horner(at, constant, x, xx, xxx), horner(at, y, yx, yxx), yy + at * yyx, yyy}}
          .centred_on(row);
    } else {
      return ColumnSeries{ColumnPolynomial<2>{{at * (x + at * xx), y + at * yx, yy}}.centred_on(row), constant, gain};
    }
  }

  /// The exact method's position for a range. It is inside the table even when the range is not in the swath.
  WEFT_INLINE double clamped_position(const Scene& scene, double range) const {
    const double position = scene.swath.bins_per_metre * range + zero_position;
    return lesser(position > 0 ? position : 0.0, scene.table_width - 0x1p-32);
  }
};

/// The cheapest method that is accurate over a tile whose centre is `distance` from the antenna.
WEFT_INLINE RangeMethod cheapest_method(const Scene& scene, double distance) {
  if (distance > scene.quadratic_beyond) return RangeMethod::quadratic;
  if (distance > scene.cubic_beyond) return RangeMethod::cubic;
  return distance > scene.series_beyond ? RangeMethod::series : RangeMethod::exact;
}

/// A pixel at offset d from a centre r away from the antenna, with u along the line of sight and q = |d|^2 - u^2, has
///
///     range = r + u + q / 2r - u q / 2r^2 + ... = r sqrt(1 + e),    e = 2u / r + |d|^2 / r^2
///
/// A tile that touches an end of the swath gets the exact method, as does one for which anything is NaN.
WEFT_INLINE TileFit fit_tile(const Scene& scene, const TabledPulse& pulse, Vec3 centre) {
  const PixelGrid& grid = scene.grid;
  const Tiling& tiling = scene.tiling;
  const double scale = scene.swath.bins_per_metre;
  TileFit fit{};
  fit.sight = centre - pulse.antenna;
  fit.reference_range = pulse.reference_range;
  fit.zero_position = scene.swath.zero_bin - static_cast<double>(pulse.first_interval);
  const double distance = length(fit.sight);
  const double inverse = 1 / distance;
  const double uy = dot(fit.sight, grid.row_step) * inverse;
  const double ux = dot(fit.sight, grid.column_step) * inverse;
  fit.constant = scale * (distance - pulse.reference_range) + fit.zero_position;

  // The range exceeds r + u by between 0 and |d|^2 / 2r, and never exceeds r + |d|.
  constexpr double margin = 1.0 / 64;  // for rounding, and the methods' own errors
  const double reach = math::abs(uy) * tiling.half_height() + math::abs(ux) * tiling.half_width();
  const double curve = tiling.radius * tiling.radius * inverse / 2;
  const double low = fit.constant - scale * reach - margin;
  const double high = fit.constant + scale * lesser(reach + curve, tiling.radius) + margin;
  if (!(low >= 0 && high < scene.table_width)) {
    fit.method = high < 0 || low >= scene.table_width ? RangeMethod::skip : RangeMethod::exact;
    return fit;
  }

  fit.method = cheapest_method(scene, distance);
  if (fit.method == RangeMethod::exact) return fit;
  fit.first = static_cast<int>(low);
  fit.width = static_cast<int>(high) + 1 - fit.first;
  const double dyy = dot(grid.row_step, grid.row_step);
  const double dyx = dot(grid.row_step, grid.column_step);
  const double dxx = dot(grid.column_step, grid.column_step);
  if (fit.method == RangeMethod::series) {
    fit.gain = scale * distance;
    fit.y = 2 * uy * inverse;
    fit.x = 2 * ux * inverse;
    fit.yy = dyy * inverse * inverse;
    fit.yx = 2 * dyx * inverse * inverse;
    fit.xx = dxx * inverse * inverse;
    return fit;
  }
  fit.y = scale * uy;
  fit.x = scale * ux;
  fit.yy = scale * inverse / 2 * (dyy - uy * uy);
  fit.yx = scale * inverse * (dyx - uy * ux);
  fit.xx = scale * inverse / 2 * (dxx - ux * ux);
  fit.yyy = -inverse * uy * fit.yy;
  fit.yyx = -inverse * (uy * fit.yx + ux * fit.yy);
  fit.yxx = -inverse * (uy * fit.xx + ux * fit.yx);
  fit.xxx = -inverse * ux * fit.xx;
  return fit;
}

}  // namespace weft::detail::sar
