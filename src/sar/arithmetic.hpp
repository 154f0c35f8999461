/// @file
/// One term of the backprojection sum: straight from the formula, or from a table of intervals with ranges in double.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "sar/window.hpp"

namespace weft::detail::sar {

/// Adding this rounds a number to a whole one, which is then the sum's lowest bits.
template <class Real>
inline constexpr Real rounder = sizeof(Real) == 4 ? Real{0x1.8p23} : static_cast<Real>(0x1.8p52);

/// `x` less the nearest whole number.
template <class Real>
WEFT_INLINE Real fraction(Real x) {
  constexpr Real large = rounder<Real>;
  return x - ((x + large) - large);
}

WEFT_INLINE unsigned low_word(double x) { return static_cast<unsigned>(bit_cast<std::uint64_t>(x)); }

WEFT_INLINE unsigned high_word(double x) {
#if WEFT_DEVICE_PASS
  return __double2hiint(x);  // It names a register, where a shift would be merged with the next into two instructions.
#else
  return static_cast<unsigned>(bit_cast<std::uint64_t>(x) >> 32U);
#endif
}

/// -x if `count` is odd.
WEFT_INLINE double negated(unsigned count, double x) {
  return bit_cast<double>(bit_cast<std::uint64_t>(x) ^ std::uint64_t{count} << 63U);
}

// exp(2 pi j turns), from economised Taylor series. Counted in turns, a phase reduces exactly and needs no quadrants,
// which halves the cost of `math::expj`. The errors are under 1e-12 in double and 1e-6 in float.

/// For |turns| < 2^50. Whole half turns only change the sign, which shortens the series.
WEFT_INLINE cf64 phasor(double turns) {
  constexpr double large = rounder<double> / 2;
  const double nearest = turns + large;
  const double t = turns - (nearest - large);
  const double cosine = horner(t * t, 0.9999999999992499, -19.739208801001627, 64.93939372101492, -85.45678820512468,
                               60.243312642083744, -26.394960472404776, 7.536663128303912);
  const double sine = t * horner(t * t, 6.283185307177224, -41.34170223898746, 81.60524903178927, -76.70584111512501,
                                 42.05796348480433, -15.079289920000344, 3.6550593309034873);
  return {negated(low_word(nearest), cosine), negated(low_word(nearest), sine)};
}

/// What `fast_phasor` takes for one turn. It multiplies by 1 / 2 pi rounded to float, and this cancels that rounding.
inline constexpr double fast_turn = 1 / static_cast<double>(static_cast<float>(0.5 / pi<double>));

/// Unlike `phasor`, it takes radians, as the GPU's special-function unit does.
WEFT_INLINE cf32 fast_phasor(float radians) {
#if WEFT_DEVICE_PASS
  cf32 unit;
  fast_sincos(radians, unit.im, unit.re);
  return unit;
#else
  const float t = fraction(radians * static_cast<float>(1 / fast_turn));
  return {horner(t * t, 1.0F, -19.7392045F, 64.9391175F, -85.4501395F, 60.167631F, -25.9675992F, 6.52865816F),
          t * horner(t * t, 6.28318279F, -41.3414194F, 81.5961388F, -76.5796879F, 41.2037436F, -12.2688599F)};
#endif
}

/// The formula itself, in double, summed over the pulses in [first, last) for one pixel.
template <class Profiles>
WEFT_INLINE cf64 direct_sum(const Swath& swath, const Track& track, const Profiles& profiles, Vec3 pixel, index_t first,
                            index_t last) {
  cf64 sum = 0;
  for (index_t pulse = first; pulse < last; ++pulse) {
    const double range = track[pulse].range_to(pixel);
    if (!swath.holds(range)) continue;
    const double bins = range * swath.bins_per_metre;
    const double position = bins + swath.zero_bin;
    const auto bin = static_cast<index_t>(lesser(greater(position, 0.0), static_cast<double>(swath.intervals - 1)));
    const double weight = position - static_cast<double>(bin);
    const cf64 sample = (1 - weight) * cf64(profiles(pulse, bin)) + weight * cf64(profiles(pulse, bin + 1));
    sum += sample * phasor(bins * swath.turns_per_bin);
  }
  return sum;
}

/// The line between two neighbouring bins, already turned by the carrier's phase at its middle. A term then takes one
/// load, and only the phase within the interval.
template <class Real>
struct alignas(16) Interval {
  Complex<Real> middle;
  Complex<Real> slope;  ///< For each unit of `Tap::offset`.
};

/// `units` is how far `Tap::offset` moves across an interval.
template <class Real, class Profiles>
WEFT_INLINE Interval<Real> make_interval(const Swath& swath, double units, const Profiles& profiles, index_t pulse,
                                         index_t first, int index) {
  const cf64 near(profiles(pulse, first + index));
  const cf64 far(profiles(pulse, first + index + 1));
  const cf64 carrier = phasor((static_cast<double>(first) - swath.zero_bin + (index + 0.5)) * swath.turns_per_bin);
  return {Complex<Real>((near + far) * 0.5 * carrier), Complex<Real>((far - near) * (1 / units) * carrier)};
}

/// How a pixel reads its interval.
template <class Real>
struct Tap {
  Complex<Real> carrier;  ///< First, or clang returns it split across registers and then vectorises nothing.
  Real offset;            ///< From the interval's middle.
};

template <class Real>
WEFT_INLINE const Interval<Real>* interval_at(const Interval<Real>* row, unsigned byte) {
  return reinterpret_cast<const Interval<Real>*>(reinterpret_cast<const char*>(row) + byte);
}

/// The order of the products sways nvcc's choice of registers, and so the time by a few percent. This one timed best.
template <class Real>
WEFT_INLINE Complex<Real> add_term(Complex<Real> sum, const Interval<Real>& interval, const Tap<Real>& tap) {
  const Complex<Real> sample = interval.middle + tap.offset * interval.slope;
  return {sum.re - sample.im * tap.carrier.im + sample.re * tap.carrier.re,
          sum.im + sample.re * tap.carrier.im + sample.im * tap.carrier.re};
}

// An arithmetic takes a position in a row of the table, in its own encoding. It gives the `byte` at which the interval
// starts, and the `tap`. None converts from double, which is slow on a GPU.

/// The types of an arithmetic whose positions are doubles, with NaN for a pixel outside the swath.
struct DoublePositions {
  using Coordinate = double;  ///< Of a pixel in its tile.
  using Position = double;

  static WEFT_INLINE double outside() { return __builtin_nan(""); }
};

WEFT_INLINE bool in_swath(double position) { return !math::isnan(position); }

/// Float phases, for intervals of a few turns of the carrier.
///
/// The bits of 2 + position / 2^19 are 0x400, the interval's index in 20 bits, and the fraction in 32. The
/// multiplication that makes the high word an address also drops the 0x400. The offset is counted in radians, so that
/// one number serves both the interpolation and the phase.
class FloatPhase : public DoublePositions {
 public:
  using Real = float;
  static constexpr double scale = 0x1p-19;

  static WEFT_INLINE double encode(double position) { return 2 + scale * position; }

  /// Rounding costs a term about 3e-8 of the phase across its interval. Near zero the slopes would overflow.
  static bool suits(const Swath& swath) {
    return math::abs(swath.turns_per_bin) <= 32 && math::abs(swath.turns_per_bin) >= 0x1p-10;
  }

  explicit FloatPhase(const Swath& swath) : radians_(static_cast<float>(fast_turn * swath.turns_per_bin)) {}

  WEFT_INLINE double units() const { return radians_; }

  static WEFT_INLINE unsigned byte(double encoded) { return high_word(encoded) * unsigned{sizeof(Interval<float>)}; }

  WEFT_INLINE Tap<float> tap(double encoded) const {
    const unsigned low = low_word(encoded);
#if WEFT_DEVICE_PASS
    const float phase = static_cast<float>(low) * (radians_ * 0x1p-32F) - radians_ / 2;
#else
    // Most hosts' vector units convert only signed integers.
    const float phase = static_cast<float>(static_cast<int>(low ^ 0x80000000U)) * (radians_ * 0x1p-32F);
#endif
    return {fast_phasor(phase), phase};
  }

 private:
  float radians_;
};

/// Phases reduced to one turn in double, for intervals of any length. `Sample` is the type of all that follows.
template <class Sample>
class DoublePhase : public DoublePositions {
 public:
  using Real = Sample;
  static constexpr double scale = 1;

  static WEFT_INLINE double encode(double position) { return position - 0.5; }

  explicit DoublePhase(const Swath& swath) : turns_(swath.turns_per_bin) {}

  WEFT_INLINE double units() const { return 1; }

  static WEFT_INLINE unsigned byte(double encoded) {
    return low_word(encoded + rounder<double>) * unsigned{sizeof(Interval<Real>)};
  }

  WEFT_INLINE Tap<Real> tap(double encoded) const {
    const double offset = fraction(encoded);
    if constexpr (std::is_same_v<Real, double>) {
      return {phasor(offset * turns_), offset};
    } else {
      constexpr auto radians = static_cast<float>(fast_turn * 0x1p-32);
      return {fast_phasor(in_fixed_point(fraction(offset * turns_)) * radians), in_fixed_point(offset) * 0x1p-32F};
    }
  }

 private:
  /// 2^32 x for |x| <= 1/2.
  static WEFT_INLINE float in_fixed_point(double x) {
    return static_cast<float>(static_cast<int>(low_word(x * (1 - 0x1p-30) + 0x1.8p20)));
  }

  double turns_;
};

}  // namespace weft::detail::sar
