/// @file
/// `GridFit` and `PointFit` for the arithmetic with no double. They are made in double and used in float alone, and
/// their lengths are in intervals.
#pragma once

#include "sar/grid_fit.hpp"
#include "sar/point_fit.hpp"
#include "sar/split_phase.hpp"

namespace weft::detail::sar {

/// A column's position: a line whose values are exact in float, and a small curve.
template <class Arithmetic, class Low>
struct SplitColumn {
  static constexpr bool exact = false;
  float high, high_slope, origin;
  Low low;

  WEFT_INLINE SplitPosition operator()(float row) const {
    return Arithmetic::locate(high + row * high_slope, low(row), origin);
  }
};

/// The small curve of the series method.
template <int Legs>
struct ColumnBends {
  float start, slope;
  ColumnPolynomial<float, 2> square;
  float u[Legs], u_slope[Legs], inverse[Legs];

  WEFT_INLINE float operator()(float row) const {
    float low = start + row * slope;
    WEFT_UNROLL
    for (int i = 0; i < Legs; ++i)
      low += bend<RangeMethod::series>(u[i] + row * u_slope[i], square(row), inverse[i]) / Legs;
    return low;
  }
};

template <class Arithmetic>
struct alignas(16) SplitGridFit {
  struct Terms {
    float constant, y, x;       ///< Multiples of one power of two.
    TilePolynomial<float> low;  ///< What they leave.
    GridLeg<float> legs[2];
  };

  union {
    Terms terms;
    PairSights sights;
  };
  float origin;
  Window window;

  SplitGridFit() = default;

  WEFT_INLINE explicit SplitGridFit(const View& view) {
    const GridExpansion expansion(view);
    window = expansion.window;
    if (window.method == RangeMethod::exact) {
      sights = PairSights::of(view, window.first, view.scene.tiling.radius);
      return;
    }
    const double scale = view.scene.swath.bins_per_metre;
    // Offsets are multiples of 1/2, so the sums are multiples of 2^-24 of a bound on them.
    const double quantum = 0x1p-23 * power_of_two_above(2.01 * scale * view.scene.tiling.radius + 2);
    const TilePolynomial<double>& p = expansion.taylor;
    const FloatPair constant = split(p.constant - 0.5, quantum);
    const FloatPair y = split(p.y, quantum);
    const FloatPair x = split(p.x, quantum);
    const auto narrow = [](double value) { return static_cast<float>(value); };
    const auto leg = [&](const GridLeg<double>& wide) {
      return GridLeg<float>{narrow(scale * wide.y), narrow(scale * wide.x),
                            narrow(wide.inverse * view.scene.swath.bin_step)};
    };
    terms = {constant.high,
             y.high,
             x.high,
             {constant.low, y.low, x.low, narrow(p.yy), narrow(p.yx), narrow(p.xx), narrow(p.yyy), narrow(p.yyx),
              narrow(p.yxx), narrow(p.xxx)},
             {leg(expansion.legs[0]), leg(expansion.legs[1])}};
  }

  WEFT_INLINE void start_at(int interval) { origin = Arithmetic::origin_at(interval); }

  template <class Use>
  WEFT_INLINE void visit(RangeMethod method, const View& view, float row, float at, const Use& use) const {
    if (method == RangeMethod::quadratic) {
      use(column(row, at, terms.low.template column<2>(row, at)));
    } else if (method == RangeMethod::cubic) {
      use(column(row, at, terms.low.template column<3>(row, at)));
    } else if (view.scene.legs == 1) {
      visit_near<1>(method, view.scene, row, at, use);
    } else {
      visit_near<2>(method, view.scene, row, at, use);
    }
  }

 private:
  template <class Low>
  WEFT_INLINE SplitColumn<Arithmetic, Low> column(float row, float at, const Low& low) const {
    return {terms.constant + at * terms.x + row * terms.y, terms.y, origin, low};
  }

  template <int Legs, class Use>
  WEFT_INLINE void visit_near(RangeMethod method, const Scene& scene, float row, float at, const Use& use) const {
    const SplitGrid& grid = scene.split_grid;
    if (method == RangeMethod::series) {
      const TilePolynomial<float>& low = terms.low;
      const TilePolynomial<float> square{0, 0, 0, grid.square.yy, grid.square.yx, grid.square.xx, 0, 0, 0, 0};
      ColumnBends<Legs> bends{low.constant + at * low.x + row * low.y, low.y, square.column<2>(row, at), {}, {}, {}};
      WEFT_UNROLL
      for (int i = 0; i < Legs; ++i) {
        bends.u[i] = at * terms.legs[i].x + row * terms.legs[i].y;
        bends.u_slope[i] = terms.legs[i].y;
        bends.inverse[i] = terms.legs[i].inverse;
      }
      use(column(row, at, bends));
    } else if (method == RangeMethod::exact) {
      const PairVec3 zero{};
      const ExactColumn<PairRange<Legs>, PairVec3> exact{
          {sights, static_cast<float>(window.first), static_cast<float>(scene.table_width)},
          advance(advance(zero, at, grid.column_step), row, grid.row_step),
          grid.row_step};
      use(exact);
    }
  }
};

template <class Arithmetic>
struct alignas(16) SplitPointFit {
  /// The high parts have 11 bits.
  struct Point {
    PairVec3 offset;
    float square;
  };
  using ExactPoint = PairVec3;

  struct Terms {
    float high[3];  ///< The mean direction of the legs, to 12 bits,
    float low[3];   ///< the rest of it,
    float mean[3];  ///< and their sum.
    FloatPair constant;
    float inverse[2];
    float apart[3];  ///< From the mean to the first leg's direction.
  };

  template <RangeMethod Method, int Legs>
  struct Series {
    static constexpr bool exact = false;
    const Terms& t;
    float origin;

    WEFT_INLINE SplitPosition operator()(const Point& point) const {
      const FloatPair d[] = {point.offset.x, point.offset.y, point.offset.z};
      float high = t.high[0] * d[0].high + t.high[1] * d[1].high + t.high[2] * d[2].high;
      float low = t.constant.low;
      float apart = 0;
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        low = low + t.low[axis] * d[axis].high + t.mean[axis] * d[axis].low;
        apart += t.apart[axis] * (d[axis].high + d[axis].low);
      }
      const float u = high + low;
      if constexpr (Legs == 1) {
        low += bend<Method>(u, point.square, t.inverse[0]);
      } else {
        low += (bend<Method>(u + apart, point.square, t.inverse[0]) +
                bend<Method>(u - apart, point.square, t.inverse[1])) /
               2;
      }
      return Arithmetic::locate(high + t.constant.high, low, origin);
    }
  };

  union {
    Terms terms;
    PairSights sights;
  };
  float origin;
  Window window;

  SplitPointFit() = default;

  WEFT_INLINE SplitPointFit(const View& view, const PointTile& tile) {
    const Sights lines(view);
    window = tile.window(view.scene, lines);
    if (window.method == RangeMethod::exact) {
      sights = PairSights::of(view, window.first, tile.radius);
      return;
    }
    const Vec3 out = lines.out.direction;
    const Vec3 back = lines.back.direction;
    const double legs[3][2] = {{out.x, back.x}, {out.y, back.y}, {out.z, back.z}};
    Terms found{};
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double mean = (legs[axis][0] + legs[axis][1]) / 2;
      const FloatPair parts = split(mean, direction_quantum);
      found.high[axis] = parts.high;
      found.low[axis] = parts.low;
      found.mean[axis] = parts.high + parts.low;
      found.apart[axis] = static_cast<float>(legs[axis][0] - mean);
    }
    found.constant = split(lines.position - window.first - 0.5, direction_quantum * offset_quantum(view.scene, tile));
    found.inverse[0] = static_cast<float>(lines.out.inverse * view.scene.swath.bin_step);
    found.inverse[1] = static_cast<float>(lines.back.inverse * view.scene.swath.bin_step);
    terms = found;
  }

  static WEFT_INLINE Point point(const Scene& scene, const PointTile& tile, Vec3 offset) {
    const Vec3 d = advance({}, scene.swath.bins_per_metre, offset);
    const double quantum = offset_quantum(scene, tile);
    return {{split(d.x, quantum), split(d.y, quantum), split(d.z, quantum)}, static_cast<float>(dot(d, d))};
  }

  static WEFT_INLINE ExactPoint exact_point(const Scene& scene, Vec3 offset) {
    return to_pair(advance({}, scene.swath.bins_per_metre, offset));
  }

  WEFT_INLINE void start_at(int interval) { origin = Arithmetic::origin_at(interval); }

  template <int Legs, class Use>
  WEFT_INLINE void visit(RangeMethod method, const View& view, const Use& use) const {
    if (method == RangeMethod::quadratic || method == RangeMethod::cubic) {
      use(Series<RangeMethod::cubic, Legs>{terms, origin});
    } else if (method == RangeMethod::series) {
      use(Series<RangeMethod::series, Legs>{terms, origin});
    } else if (method == RangeMethod::exact) {
      const PairRange<Legs> exact{sights, static_cast<float>(window.first), static_cast<float>(view.scene.table_width)};
      use(exact);
    }
  }

 private:
  // A position is then fewer than 2^24 times the product of the two quanta.
  static constexpr double direction_quantum = 0x1p-12;

  static WEFT_INLINE double offset_quantum(const Scene& scene, const PointTile& tile) {
    return 0x1p-11 * power_of_two_above(1.01 * scene.swath.bins_per_metre * tile.radius + 1);
  }
};

template <class Arithmetic>
inline constexpr bool is_split = std::is_same_v<typename Arithmetic::Position, SplitPosition>;

template <class Arithmetic>
using GridFitOf = std::conditional_t<is_split<Arithmetic>, SplitGridFit<Arithmetic>, GridFit<Arithmetic>>;

template <class Arithmetic>
using PointFitOf = std::conditional_t<is_split<Arithmetic>, SplitPointFit<Arithmetic>, PointFit<Arithmetic>>;

}  // namespace weft::detail::sar
