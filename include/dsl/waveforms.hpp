/// @file
/// Tones and sweeps whose phase stays accurate however long they run.
#pragma once

#include "dsl/generators.hpp"
#include "kernels/math/phasor.hpp"

namespace weft {
namespace detail {

enum class SweepLaw : std::uint8_t { linear, quadratic, quadratic_to_vertex, logarithmic, hyperbolic };

template <SweepLaw>
struct SweepTag {};

/// The function of time that a sweep's phase is built on. The laws that share one share their kernels.
enum class PhaseCurve : std::uint8_t { cubic, exponential, logarithm };

/// In turns, `origin + t (a + t (b + t c))`, `origin + a (e^(b t) - 1)` or `origin + a log|1 + b t|`.
struct SweepPhase {
  double origin;
  double a;
  double b;
  double c;
};

/// Throws for parameters that define no such sweep.
SweepPhase plan_sweep(SweepLaw law, double f0, double t1, double f1, double degrees);

/// The cosine of a phase, or its point on the unit circle if `T` is complex.
template <class T>
struct Wave {
  static_assert(!Whole<real_t<T>>, "weft: a waveform's elements must be floating-point or complex");
  using Real = Either<sizeof(real_t<T>) == 8, double, float>;

  static WEFT_INLINE T at(Real turns) {
    if constexpr (is_complex<T>) {
      return convert<T>(phasor_of_turns(turns));
    } else {
      return convert<T>(phasor_of_turns(turns).re);
    }
  }
};

template <class T, PhaseCurve Curve>
struct Chirp {
  SweepPhase phase;

  WEFT_INLINE double turns_at(double t) const {
    if constexpr (Curve == PhaseCurve::cubic) {
      return t * (phase.a + t * (phase.b + t * phase.c));
    } else if constexpr (Curve == PhaseCurve::exponential) {
      return phase.a * math::expm1(phase.b * t);
    } else {
      return phase.a * math::log1p(greater(phase.b * t, -2 - phase.b * t));
    }
  }

  WEFT_INLINE T operator()(double t) const {
    const double turns = phase.origin + turns_at(t);
    return Wave<T>::at(static_cast<typename Wave<T>::Real>(turns - math::nearest_whole(turns)));
  }
};

/// Phases in units of 2^-64 turns, so that integers wrap as angles do.
struct TonePhase {
  std::uint64_t origin;
  std::uint64_t step;
  std::uint64_t step_fraction;  ///< The step's next 64 bits.
};

/// Throws unless the numbers are finite and the rate is above 0.
TonePhase plan_tone(double frequency, double rate, index_t first_sample, double radians);

template <class T>
struct Tone {
  TonePhase phase;

  static WEFT_INLINE std::uint64_t product(std::uint64_t a, std::uint64_t b) {
    return std::uint64_t{static_cast<std::uint32_t>(a)} * static_cast<std::uint32_t>(b);
  }

  WEFT_INLINE T operator()(index_t index) const {
    const auto i = static_cast<std::uint64_t>(index);
    const std::uint64_t fraction = phase.step_fraction;
    const std::uint64_t coarse = phase.origin + i * phase.step + product(i >> 32U, fraction >> 32U);
    // Each form rounds to the bits that it keeps, so that a whole number of turns gives exactly 1.
    if constexpr (sizeof(typename Wave<T>::Real) == 4) {
      const auto bits = static_cast<std::int32_t>((coarse + (std::uint64_t{3} << 30U)) >> 32U);
      return Wave<T>::at(static_cast<float>(bits) * 0x1p-32F);
    } else {
      const std::uint64_t fine = coarse + ((product(i, fraction >> 32U) >> 32U) + (product(i >> 32U, fraction) >> 32U));
      const std::uint64_t bits = (fine + (std::uint64_t{1} << 63U) + (1U << 11U)) >> 12U;
      return Wave<T>::at(index_as<double>(static_cast<index_t>(bits)) * 0x1p-52 - 0.5);
    }
  }
};

}  // namespace detail

/// How the frequency of a `chirp` goes from `f0` at time 0 to `f1` at `t1`. These are SciPy's methods.
/// @ingroup signals
struct Sweep {
  /// Along a line.
  static constexpr detail::SweepTag<detail::SweepLaw::linear> linear{};
  /// Along a parabola whose vertex is at time 0.
  static constexpr detail::SweepTag<detail::SweepLaw::quadratic> quadratic{};
  /// Along a parabola whose vertex is at `t1`, which is SciPy's `vertex_zero=False`.
  static constexpr detail::SweepTag<detail::SweepLaw::quadratic_to_vertex> quadratic_to_vertex{};
  /// By equal ratios in equal times. `f0` and `f1` must have the same sign.
  static constexpr detail::SweepTag<detail::SweepLaw::logarithmic> logarithmic{};
  /// So that the period goes along a line. Neither `f0` nor `f1` may be 0.
  static constexpr detail::SweepTag<detail::SweepLaw::hyperbolic> hyperbolic{};
};

/// A swept cosine at the times `t`, or a swept complex exponential if `T` is complex. `method` is a member of `Sweep`,
/// and `degrees` is the phase at time 0.
///
/// The phase is computed and reduced in double whatever `T` is, so give the times in double too.
/// @ingroup signals
template <class T = double, Expression Times, detail::SweepLaw Law = detail::SweepLaw::linear>
auto chirp(const Times& t, double f0, double t1, double f1, [[maybe_unused]] detail::SweepTag<Law> method = {},
           double degrees = 0) {
  using detail::PhaseCurve;
  constexpr PhaseCurve curve = Law == detail::SweepLaw::logarithmic  ? PhaseCurve::exponential
                               : Law == detail::SweepLaw::hyperbolic ? PhaseCurve::logarithm
                                                                     : PhaseCurve::cubic;
  return detail::apply("chirp", detail::Chirp<T, curve>{detail::plan_sweep(Law, f0, t1, f1, degrees)},
                       astype<double>(t));
}

/// `exp(j (2 pi frequency n / rate + radians))` for `count` samples n from `first_sample` on, or its real part if `T`
/// is real.
///
/// The phase is counted in 128-bit integers, so it does not drift: every sample is as accurate as the first, and the
/// chunks of a stream join without a step.
/// @ingroup signals
template <class T = cf64>
auto oscillator(index_t count, double frequency, double rate = 1, index_t first_sample = 0, double radians = 0) {
  return detail::generate("oscillator", detail::Tone<T>{detail::plan_tone(frequency, rate, first_sample, radians)},
                          count);
}

}  // namespace weft
