/// @file
/// The positions in one pulse of a tile whose pixels may lie anywhere, as functions of their offsets from its centre.
#pragma once

#include "sar/window.hpp"

namespace weft::detail::sar {

WEFT_INLINE bool is_finite(Vec3 v) { return math::isfinite(v.x) && math::isfinite(v.y) && math::isfinite(v.z); }

/// The smallest box around some points.
struct Box {
  Vec3 low{__builtin_inf(), __builtin_inf(), __builtin_inf()};
  Vec3 high{-__builtin_inf(), -__builtin_inf(), -__builtin_inf()};

  WEFT_INLINE bool empty() const { return low.x > high.x; }

  WEFT_INLINE void add(const Box& other) {
    low = {lesser(low.x, other.low.x), lesser(low.y, other.low.y), lesser(low.z, other.low.z)};
    high = {greater(high.x, other.high.x), greater(high.y, other.high.y), greater(high.z, other.high.z)};
  }

  /// A pixel that is not finite is outside every swath, so it must not spoil its tile.
  WEFT_INLINE void add(Vec3 point) {
    if (is_finite(point)) add(Box{point, point});
  }
};

/// The bounds of one tile.
struct PointTile {
  Vec3 centre;
  Vec3 extent;  ///< From the centre to the farthest side on each axis.
  double radius;
  MethodLimits limits;

  WEFT_INLINE PointTile(const Scene& scene, const Box& box)
      : centre(advance(box.low, 0.5, box.high - box.low)),
        extent{greater(box.high.x - centre.x, centre.x - box.low.x),
               greater(box.high.y - centre.y, centre.y - box.low.y),
               greater(box.high.z - centre.z, centre.z - box.low.z)},
        radius(length(extent)),
        limits(scene.accuracy.limits(radius)) {}

  /// Whether offsets from the centre keep enough digits.
  WEFT_INLINE bool compact(const Scene& scene) const { return radius <= scene.accuracy.largest_tile; }

  WEFT_INLINE Vec3 offset_of(Vec3 point) const { return is_finite(point) ? point - centre : Vec3{}; }

  WEFT_INLINE Window window(const Scene& scene, const Sights& sights) const {
    const Vec3 slope = sights.gradient(scene);
    const Vec3 steepness{math::abs(slope.x), math::abs(slope.y), math::abs(slope.z)};
    return sights.window(scene, limits, radius, dot(steepness, extent));
  }
};

/// A tile's functions in double. They give the arithmetic's encoding of the position.
///
/// The squared distance exceeds r^2 by E = |d|^2 + 2 s.d, for the line of sight s. All but the exact method are series
/// in E, of 2, 3 or 10 terms.
template <class Arithmetic>
struct alignas(16) PointFit {
  /// What a pixel keeps for the series,
  struct Point {
    double x, y, z, square;
  };
  using ExactPoint = Vec3;  ///< and for the exact method.

  struct Leg {
    Vec3 twice_sight;
    double first, second, third;  ///< The coefficients of E's powers.
  };

  template <RangeMethod Method, int Legs>
  struct Series {
    static constexpr bool exact = false;
    const PointFit& fit;

    WEFT_INLINE double operator()(const Point& d) const {
      double position = fit.constant;
      WEFT_UNROLL
      for (int i = 0; i < Legs; ++i) {
        const Leg& leg = fit.legs[i];
        const double excess = d.square + leg.twice_sight.x * d.x + leg.twice_sight.y * d.y + leg.twice_sight.z * d.z;
        if constexpr (Method == RangeMethod::quadratic) {
          position += excess * horner(excess, leg.first, leg.second);
        } else if constexpr (Method == RangeMethod::cubic) {
          position += excess * horner(excess, leg.first, leg.second, leg.third);
        } else {
          position += 2 * leg.first * excess * root_series<10>(excess * fit.inverse_square[i]);
        }
      }
      return position;
    }
  };

  Leg legs[2];
  double constant;
  Window window;
  double inverse_square[2];

  PointFit() = default;

  WEFT_INLINE PointFit(const View& view, const PointTile& tile) {
    const Sights sights(view);
    window = tile.window(view.scene, sights);
    constant = sights.position - window.first;
    WEFT_UNROLL
    for (int i = 0; i < 2; ++i) {
      const double inverse = i == 0 ? sights.out.inverse : sights.back.inverse;
      const double first = Arithmetic::scale * view.scene.leg_weight * inverse / 2;
      const double square = inverse * inverse;
      legs[i] = {advance({}, 2, view.centre - view.pulse.antennas[i]), first, -first * square / 4,
                 first * square * square / 8};
      inverse_square[i] = square;
    }
  }

  static WEFT_INLINE Point point(const Scene& /*scene*/, const PointTile& /*tile*/, Vec3 d) {
    return {d.x, d.y, d.z, dot(d, d)};
  }
  static WEFT_INLINE ExactPoint exact_point(const Scene& /*scene*/, Vec3 d) { return d; }

  /// Finishes the fit, for a window that starts at this interval of the memory that pixels read.
  WEFT_INLINE void start_at(int interval) { constant = Arithmetic::encode(constant + interval); }

  /// Calls `use` with the position as a function of a `Point` or an `ExactPoint`, unless the pulse adds nothing.
  template <int Legs, class Use>
  WEFT_INLINE void visit(RangeMethod method, const View& view, const Use& use) const {
    if (method == RangeMethod::quadratic) {
      use(Series<RangeMethod::quadratic, Legs>{*this});
    } else if (method == RangeMethod::cubic) {
      use(Series<RangeMethod::cubic, Legs>{*this});
    } else if (method == RangeMethod::series) {
      use(Series<RangeMethod::series, Legs>{*this});
    } else if (method == RangeMethod::exact) {
      use(ExactRange<Arithmetic, Legs>(view));
    }
  }
};

}  // namespace weft::detail::sar
