/// @file
/// The positions of a flat tile's pixels in one pulse, as curves down its columns.
#pragma once

#include "sar/window.hpp"

namespace weft::detail::sar {

/// A polynomial in the row, for the pixels of one column.
template <class Real, int Degree>
struct ColumnPolynomial {
  static constexpr bool exact = false;
  Real c[Degree + 1];

  /// It is written as even and odd parts, which rows at opposite offsets share.
  WEFT_INLINE Real operator()(Real row) const {
    const Real even = c[0] + c[2] * (row * row);
    if constexpr (Degree == 3) {
      return even + row * (c[1] + c[3] * (row * row));
    } else {
      return even + row * c[1];
    }
  }

  /// The same curve with rows counted from `row`, by repeated synthetic division.
  WEFT_INLINE ColumnPolynomial centred_on(Real row) const {
    ColumnPolynomial moved = *this;
    WEFT_UNROLL
    for (int low = 0; low < Degree; ++low) {
      WEFT_UNROLL
      for (int power = Degree - 1; power >= low; --power) moved.c[power] += row * moved.c[power + 1];
    }
    return moved;
  }
};

/// A cubic in a pixel's offset from the tile's centre: y in rows, x in columns.
template <class Real>
struct TilePolynomial {
  Real constant, y, x, yy, yx, xx, yyy, yyx, yxx, xxx;

  /// Its terms up to `Degree`, as a function of the rows from (`row`, `at`).
  template <int Degree>
  WEFT_INLINE ColumnPolynomial<Real, Degree> column(Real row, Real at) const {
    if constexpr (Degree == 2) {
      return ColumnPolynomial<Real, 2>{{horner(at, constant, x, xx), y + at * yx, yy}}.centred_on(row);
    } else {
      return ColumnPolynomial<Real, 3>{{horner(at, constant, x, xx, xxx), horner(at, y, yx, yxx), yy + at * yyx, yyy}}
          .centred_on(row);
    }
  }
};

/// One antenna's u for each row and each column, and 1 / r.
template <class Real>
struct GridLeg {
  Real y, x, inverse;
};

/// Taylor's polynomial of the position, counted from the window's start, and what the series needs.
struct GridExpansion {
  TilePolynomial<double> taylor{};
  GridLeg<double> legs[2];
  Window window;

  WEFT_INLINE explicit GridExpansion(const View& view) {
    const Scene& scene = view.scene;
    const Sights sights(view);
    legs[0] = add_leg(scene, sights.out);
    legs[1] = scene.legs == 1 ? legs[0] : add_leg(scene, sights.back);
    const double reach =
        math::abs(taylor.y) * scene.tiling.half_height() + math::abs(taylor.x) * scene.tiling.half_width();
    window = sights.window(scene, scene.limits, scene.tiling.radius, reach);
    taylor.constant = sights.position - window.first;
  }

 private:
  WEFT_INLINE GridLeg<double> add_leg(const Scene& scene, const Sight& sight) {
    const double uy = dot(sight.direction, scene.grid.row_step);
    const double ux = dot(sight.direction, scene.grid.column_step);
    const double half = scene.leg_weight * sight.inverse / 2;
    const double yy = half * (scene.square.yy - uy * uy);
    const double yx = half * (scene.square.yx - 2 * uy * ux);
    const double xx = half * (scene.square.xx - ux * ux);
    taylor.y += scene.leg_weight * uy;
    taylor.x += scene.leg_weight * ux;
    taylor.yy += yy, taylor.yx += yx, taylor.xx += xx;
    taylor.yyy -= sight.inverse * uy * yy;
    taylor.yyx -= sight.inverse * (uy * yx + ux * yy);
    taylor.yxx -= sight.inverse * (uy * xx + ux * yx);
    taylor.xxx -= sight.inverse * ux * xx;
    return {uy, ux, sight.inverse};
  }
};

/// The sum over the legs of `weight * r * (sqrt(1 + e) - 1)`, added to `base`.
template <int Legs>
struct ColumnSeries {
  static constexpr bool exact = false;
  double base;
  ColumnPolynomial<double, 2> excess[Legs];  ///< weight * r * e
  double to_e[Legs];

  WEFT_INLINE double operator()(double row) const {
    double position = base;
    WEFT_UNROLL
    for (int leg = 0; leg < Legs; ++leg) {
      const double scaled = excess[leg](row);
      position += scaled * root_series<10>(scaled * to_e[leg]);
    }
    return position;
  }
};

/// An exact method, as a function of the rows from the pixel at `start`.
template <class Range, class Vector>
struct ExactColumn {
  static constexpr bool exact = true;
  Range range;
  Vector start, step;

  template <class Real>
  WEFT_INLINE auto operator()(Real row) const {
    return range(advance(start, row, step));
  }
};

/// A tile's curves in double. They give the arithmetic's encoding of the position.
template <class Arithmetic>
struct alignas(16) GridFit : GridExpansion {
  WEFT_INLINE explicit GridFit(const View& view) : GridExpansion(view) {}

  /// Finishes the fit, for a window that starts at this interval of the memory that pixels read.
  WEFT_INLINE void start_at(int interval) {
    constexpr double scale = Arithmetic::scale;
    TilePolynomial<double>& p = taylor;
    p.constant = Arithmetic::encode(p.constant + interval);
    p.y *= scale, p.x *= scale;
    p.yy *= scale, p.yx *= scale, p.xx *= scale;
    p.yyy *= scale, p.yyx *= scale, p.yxx *= scale, p.xxx *= scale;
  }

  /// Calls `use` with the position as a function of the rows from (`row`, `at`), unless the pulse adds nothing.
  template <class Use>
  WEFT_INLINE void visit(RangeMethod method, const View& view, double row, double at, const Use& use) const {
    if (method == RangeMethod::quadratic) {
      use(taylor.column<2>(row, at));
    } else if (method == RangeMethod::cubic) {
      use(taylor.column<3>(row, at));
    } else if (view.scene.legs == 1) {
      visit_near<1>(method, view, row, at, use);
    } else {
      visit_near<2>(method, view, row, at, use);
    }
  }

 private:
  template <int Legs, class Use>
  WEFT_INLINE void visit_near(RangeMethod method, const View& view, double row, double at, const Use& use) const {
    const Scene& scene = view.scene;
    if (method == RangeMethod::series) {
      ColumnSeries<Legs> series{taylor.constant, {}, {}};
      const double weight = Arithmetic::scale * scene.leg_weight;
      WEFT_UNROLL
      for (int leg = 0; leg < Legs; ++leg) {
        const auto [y, x, inverse] = legs[leg];
        const double bend = weight * inverse;
        const TilePolynomial<double> excess{0,
                                            2 * weight * y,
                                            2 * weight * x,
                                            bend * scene.square.yy,
                                            bend * scene.square.yx,
                                            bend * scene.square.xx,
                                            0,
                                            0,
                                            0,
                                            0};
        series.excess[leg] = excess.column<2>(row, at);
        series.to_e[leg] = inverse * (scene.per_leg_weight / Arithmetic::scale);
      }
      use(series);
    } else if (method == RangeMethod::exact) {
      const Vec3 start = advance(advance({}, at, scene.grid.column_step), row, scene.grid.row_step);
      const ExactColumn<ExactRange<Arithmetic, Legs>, Vec3> column{ExactRange<Arithmetic, Legs>(view), start,
                                                                   scene.grid.row_step};
      use(column);
    }
  }
};

}  // namespace weft::detail::sar
