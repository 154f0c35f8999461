/// @file
/// The shapes of windows. Each maps a place, from 0 at either end to 1 in the middle, to a weight.
#pragma once

#include "kernels/core/tuple.hpp"
#include "kernels/math/series.hpp"

namespace weft::detail {

/// `a0 - a1 cos(pi place) + a2 cos(2 pi place) - ...`, as a polynomial in `sin^2(pi place / 2)`. That needs one sine,
/// and is accurate near the ends.
template <class Real, int Terms>
struct CosineSum {
  Array<Real, Terms> powers;

  explicit CosineSum(const double (&amplitudes)[Terms]) : powers{} {
    double sums[Terms] = {};
    for (int k = 0; k < Terms; ++k) {
      // The coefficients of cos(2 k t) in powers of sin^2 t.
      double term = k % 2 == 0 ? amplitudes[k] : -amplitudes[k];
      for (int j = 0; j <= k; ++j) {
        sums[j] += term;
        term *= -4.0 * (k + j) * (k - j) / ((2 * j + 1) * (2 * j + 2));
      }
    }
    for (int j = 0; j < Terms; ++j) powers[j] = static_cast<Real>(sums[j]);
  }

  WEFT_INLINE Real operator()(Real place) const {
    const Real sine = math::sin(place * (pi<Real> / 2));
    Real weight = powers[Terms - 1];
    WEFT_UNROLL
    for (int j = Terms - 2; j >= 0; --j) weight = weight * (sine * sine) + powers[j];
    return weight;
  }
};

struct Tent {
  template <class Real>
  WEFT_INLINE Real operator()(Real place) const {
    return place;
  }
};

template <class Real>
struct TaperedCosine {
  Real taper;  ///< The place where the flat part begins.

  WEFT_INLINE Real operator()(Real place) const {
    const Real sine = math::sin(place * (pi<Real> / 2) / taper);
    return place < taper ? sine * sine : 1;
  }
};

/// I0(x) in powers of `x^2 / 4`, up to `KaiserBessel::crossover`.
struct BesselNearZero {
  static constexpr int float_terms = 17;
  static constexpr int double_terms = 36;
  static constexpr double ratio(int k) { return 1.0 / (k * k); }
};

/// `I0(x) sqrt(2 pi x) / e^x` in powers of `1 / x`, from there on.
struct BesselFarOut {
  static constexpr int float_terms = 11;
  static constexpr int double_terms = 24;
  static constexpr double ratio(int k) { return (2 * k - 1) * (2 * k - 1) / (8.0 * k); }
};

/// `I0(beta sqrt(1 - (1 - place)^2)) / I0(beta)`, without overflow for any beta.
template <class Real>
struct KaiserBessel {
  static constexpr Real crossover = sizeof(Real) == 4 ? 9 : 20;
  /// A window so steep is 0 at every place but its middle, and the square of this is still finite.
  static constexpr double steepest = sizeof(Real) == 4 ? 1e18 : 1e150;
  Real beta;
  Real near_scale;  ///< `1 / I0(beta)`
  Real far_scale;   ///< `e^beta / (sqrt(2 pi) I0(beta))`

  explicit KaiserBessel(double wanted) {
    const double b = wanted < steepest ? wanted : steepest;
    beta = static_cast<Real>(b);
    const double growth = math::exp(b) / math::sqrt(2 * pi<double>);
    const bool near = b <= KaiserBessel<double>::crossover;
    const double inverse =
        near ? 1 / power_series<BesselNearZero>(b * b / 4) : math::sqrt(b) / power_series<BesselFarOut>(1 / b);
    near_scale = static_cast<Real>(near ? inverse : inverse / growth);
    far_scale = static_cast<Real>(near ? inverse * growth : inverse);
  }

  WEFT_INLINE Real operator()(Real place) const {
    const Real square = place * (2 - place);
    const Real near = near_scale * power_series<BesselNearZero>(beta * beta / 4 * square);
    if (WEFT_DEVICE_PASS && beta <= crossover) return near;
    const Real root = math::sqrt(square);
    const Real inverse = 1 / (beta * root);
    const Real excess = -beta * (1 - place) * (1 - place) / (1 + root);  // x - beta, without cancellation
    const Real far = far_scale * math::exp(excess) * math::sqrt(inverse) * power_series<BesselFarOut>(inverse);
    return beta * root <= crossover ? near : far;
  }
};

}  // namespace weft::detail
