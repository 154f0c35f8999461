/// @file
/// The arithmetic with no double. A position is split into a high part, whose terms have so few bits that float adds
/// and multiplies them exactly, and a low part, which is so small that its rounding does not matter.
#pragma once

#include "sar/arithmetic.hpp"

namespace weft::detail::sar {

/// An interval, and the offset from its middle as `high + low`.
struct SplitPosition {
  int interval;
  float high, low;
};

WEFT_INLINE bool in_swath(SplitPosition position) { return position.interval >= 0; }

/// With `Careful` it serves any window and carrier. Without, it is a quarter faster, and needs `FloatPhase::suits` and
/// tiles of at most `quick_split_radius`.
template <bool Careful>
class SplitPhase {
 public:
  using Real = float;
  using Coordinate = float;
  using Position = SplitPosition;

  explicit SplitPhase(const Swath& swath)
      : turns_(to_pair(swath.turns_per_bin)), units_(Careful ? 1.0F : static_cast<float>(FloatPhase(swath).units())) {}

  WEFT_INLINE double units() const { return units_; }

  static WEFT_INLINE Position outside() { return {-1, 0, 0}; }

  static WEFT_INLINE Position encode(double position) {
    const auto interval = static_cast<int>(position);
    const FloatPair offset = to_pair(position - interval - 0.5);
    return {interval, offset.high, offset.low};
  }

  /// An interval's index, plus so much that sums with it round to whole numbers.
  static WEFT_INLINE float origin_at(int interval) { return 0x1.08p23F + static_cast<float>(interval); }

  /// `high + low` counts from the middle of the interval at `origin`.
  static WEFT_INLINE Position locate(float high, float low, float origin) {
    if constexpr (Careful) {
      const float near = high + origin;
      high -= near - origin;
      origin = near;
    }
    // Scaled to just over 2, the sum has an exponent that `byte` multiplies away, as in `FloatPhase`.
    const float nearest = (high + low) * 0x1p-22F + origin * 0x1p-22F;
    return {bit_cast<int>(nearest) - 0x40040000, high - (nearest * 0x1p22F - origin), low};
  }

  static WEFT_INLINE unsigned byte(Position position) {
    return static_cast<unsigned>(position.interval) * unsigned{sizeof(Interval<float>)};
  }

  WEFT_INLINE Tap<float> tap(Position position) const {
    const float offset = position.high + position.low;
    if constexpr (Careful) {
      constexpr float large = rounder<float>;
      const float whole = fused(offset, turns_.high, large) - large;
      const float turns = fused(position.high, turns_.high, -whole) + position.low * turns_.high + offset * turns_.low;
      return {fast_phasor(turns * static_cast<float>(fast_turn)), offset};
    } else {
      const float phase = offset * units_;
      return {fast_phasor(phase), phase};
    }
  }

 private:
  FloatPair turns_;
  float units_;
};

/// In intervals. Beyond it, one float sum could pick an interval that is more than 2^-14 from the position.
inline constexpr double quick_split_radius = 1000;

/// A multiple of `quantum`, which is a power of two, and the rest.
WEFT_INLINE FloatPair split(double x, double quantum) {
  const double large = rounder<double> * quantum;
  const double high = (x + large) - large;
  return {static_cast<float>(high), static_cast<float>(x - high)};
}

WEFT_INLINE double power_of_two_above(double x) {
  return 2 * bit_cast<double>(bit_cast<std::uint64_t>(x) & 0x7FF0000000000000U);
}

/// The distance less r + u, for a pixel whose offset has the squared length `square`. See `RangeMethod`.
template <RangeMethod Method>
WEFT_INLINE float bend(float u, float square, float inverse) {
  const float q = square - u * u;
  if constexpr (Method == RangeMethod::series) {
    const float stretch = 1 + u * inverse;
    const float nearness = inverse * math::rsqrt(stretch * stretch);  // 1 / (r + u)
    const float sag = q * nearness;
    return sag * root_series<4>(sag * nearness);
  } else {
    return q * (inverse / 2 - inverse * inverse / 2 * u);
  }
}

/// What the exact method in pairs of floats knows of a tile and a pulse. Lengths are in intervals.
struct PairSights {
  PairVec3 sight[2];
  FloatPair distance[2];
  FloatPair position;  ///< Of the centre, from the window's start.
  float slack;         ///< More than the rounding, so that a pixel exactly on a bin falls in the interval after it.

  static WEFT_INLINE PairSights of(const View& view, int first, double radius) {
    const double scale = view.scene.swath.bins_per_metre;
    const Sights sights(view);
    return {{to_pair(advance({}, scale, view.centre - view.pulse.antennas[0])),
             to_pair(advance({}, scale, view.centre - view.pulse.antennas[1]))},
            {to_pair(scale * sights.out.distance), to_pair(scale * sights.back.distance)},
            to_pair(sights.position - first),
            static_cast<float>(0x1p-43 * (scale * radius + 1))};
  }
};

/// The exact method in pairs of floats, for pixels given by their offsets from the tile's centre.
template <int Legs>
struct PairRange {
  static constexpr bool exact = true;
  PairSights sights;
  float first;  ///< The window's start in the row,
  float width;  ///< and the row's end.

  WEFT_INLINE SplitPosition operator()(PairVec3 offset) const {
    FloatPair position = sights.position;
    WEFT_UNROLL
    for (int leg = 0; leg < Legs; ++leg) {
      // |s + d| - |s|, in a form whose error is relative to d wherever the antenna is.
      const PairVec3 line = sights.sight[leg] + offset;
      const FloatPair farther = dot(offset, line + sights.sight[leg]) / (root(dot(line, line)) + sights.distance[leg]);
      position = position + FloatPair{farther.high / Legs, farther.low / Legs};
    }
    const float rest = fraction(position.high);
    const bool before = rest + (position.low + sights.slack) < 0;
    const float interval = first + (position.high - rest) - (before ? 1.0F : 0.0F);
    const FloatPair from_middle = FloatPair{rest, position.low} + FloatPair{before ? 0.5F : -0.5F, 0};
    const bool inside = (interval >= 0) & (interval < width);
    return {static_cast<int>(inside ? interval : -1.0F), from_middle.high, from_middle.low};
  }
};

}  // namespace weft::detail::sar
