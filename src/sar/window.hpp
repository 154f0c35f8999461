/// @file
/// Where a tile falls in one pulse's profile, and the cheapest method whose error is known to be small enough there.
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

/// (sqrt(1 + e) - 1) / e, from the first terms of its series.
template <int Terms, class Real>
WEFT_INLINE Real root_series(Real e) {
  constexpr double terms[] = {1.0 / 2,      -1.0 / 8,    1.0 / 16,       -5.0 / 128,    7.0 / 256,
                              -21.0 / 1024, 33.0 / 2048, -429.0 / 32768, 715.0 / 65536, -2431.0 / 262144};
  auto sum = static_cast<Real>(terms[Terms - 1]);
  WEFT_UNROLL
  for (int term = Terms - 2; term >= 0; --term) sum = static_cast<Real>(terms[term]) + e * sum;
  return sum;
}

/// How the pixels of one tile find their ranges in one pulse.
///
/// A pixel at offset d from a centre r away from an antenna, with u along the line of sight and q = |d|^2 - u^2, is at
///
///     r + u + q / 2r - u q / 2r^2 + ... = r sqrt(1 + e),    e = 2u / r + |d|^2 / r^2
enum class RangeMethod : std::uint8_t {
  skip,       ///< The whole tile is outside the swath.
  quadratic,  ///< A polynomial in the pixel's offset from the tile's centre.
  cubic,      ///< The same with one more order.
  series,     ///< The squared range, which is exactly quadratic, and a series for its root.
  exact,      ///< A square root and a test of the swath for each pixel.
};

/// The line from an antenna to a tile's centre.
struct Sight {
  double distance;
  double inverse;
  Vec3 direction;

  /// An antenna on the centre has no direction.
  WEFT_INLINE Sight(Vec3 antenna, Vec3 centre)
      : distance(length(centre - antenna)),
        inverse(distance > 0 ? 1 / distance : 0.0),
        direction(advance({}, inverse, centre - antenna)) {}
};

/// The intervals of one row of the table that a tile stays within.
struct Window {
  int first;
  int width;  ///< 0 for the exact method, whose pixels read the table itself.
  RangeMethod method;
};

/// The cheapest method that is accurate over a tile whose centre is `distance` from the nearer antenna.
WEFT_INLINE RangeMethod cheapest_method(const MethodLimits& limits, double distance) {
  if (distance > limits.quadratic) return RangeMethod::quadratic;
  if (distance > limits.cubic) return RangeMethod::cubic;
  return distance > limits.series ? RangeMethod::series : RangeMethod::exact;
}

/// Turns ranges into positions in one pulse's row of the table.
struct RowScale {
  Swath swath;
  double zero_position;
  double last_position;

  WEFT_INLINE double position(double range) const { return swath.bins_per_metre * range + zero_position; }

  /// Tests the swath, and keeps rounding from moving a position out of the row.
  template <class Arithmetic>
  WEFT_INLINE typename Arithmetic::Position encoded(double range) const {
    const double raw = position(range);
    const auto inside = Arithmetic::encode(lesser(raw > 0 ? raw : 0.0, last_position));
    return swath.holds(range) ? inside : Arithmetic::outside();
  }
};

/// One tile, seen from one pulse.
struct View {
  const Scene& scene;
  const TabledPulse& pulse;
  Vec3 centre;

  WEFT_INLINE RowScale row() const {
    return {scene.swath, scene.swath.zero_bin - static_cast<double>(pulse.first_interval), scene.table_width - 0x1p-32};
  }
};

/// Both legs of a view. A single antenna gives the same leg twice.
struct Sights {
  Sight out;
  Sight back;
  double position;  ///< Of the tile's centre.

  WEFT_INLINE explicit Sights(const View& view)
      : out(view.pulse.antennas[0], view.centre),
        back(view.scene.legs == 1 ? out : Sight(view.pulse.antennas[1], view.centre)),
        position(view.row().position((out.distance + back.distance) / 2 - view.pulse.reference_range)) {}

  /// How fast the position changes at the centre.
  WEFT_INLINE Vec3 gradient(const Scene& scene) const {
    return advance({}, scene.swath.bins_per_metre / 2, out.direction + back.direction);
  }

  /// For pixels within `radius` of the centre, over which the gradient alone moves the position by up to `reach`.
  /// A tile that touches an end of the swath gets the exact method.
  WEFT_INLINE Window window(const Scene& scene, const MethodLimits& limits, double radius, double reach) const {
    // A distance exceeds r + u by between 0 and |d|^2 / 2r, and never exceeds r + |d|.
    constexpr double margin = 1.0 / 64;  // for rounding, and the methods' own errors
    const double nearer = lesser(out.distance, back.distance);
    const double across = scene.swath.bins_per_metre * radius;
    const double curve = nearer > 0 ? across * radius * greater(out.inverse, back.inverse) / 2 : across;
    const double low = position - reach - margin;
    const double high = position + lesser(reach + curve, across) + margin;
    if (!(high >= 0 && low < scene.table_width)) return {0, 0, RangeMethod::skip};
    const int first = static_cast<int>(greater(low, 0.0));
    const RangeMethod method =
        low >= 0 && high < scene.table_width ? cheapest_method(limits, nearer) : RangeMethod::exact;
    return {first, method == RangeMethod::exact ? 0 : static_cast<int>(high) + 1 - first, method};
  }
};

/// The exact method in double, for pixels given by their offsets from the tile's centre.
template <class Arithmetic, int Legs>
class ExactRange {
 public:
  static constexpr bool exact = true;

  WEFT_INLINE explicit ExactRange(const View& view)
      : row_(view.row()),
        out_(view.centre - view.pulse.antennas[0]),
        back_(view.centre - view.pulse.antennas[1]),
        reference_range_(view.pulse.reference_range) {}

  WEFT_INLINE double operator()(Vec3 offset) const {
    const double out = length(out_ + offset);
    return row_.encoded<Arithmetic>((Legs == 1 ? out : (out + length(back_ + offset)) / 2) - reference_range_);
  }

 private:
  RowScale row_;
  Vec3 out_, back_;
  double reference_range_;
};

}  // namespace weft::detail::sar
