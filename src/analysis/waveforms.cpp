#include "dsl/waveforms.hpp"

#include <cmath>

namespace weft::detail {
namespace {

/// The fraction of `numerator / denominator` in units of 2^-128, by long division. The denominator is positive.
__uint128_t fraction_of(double numerator, double denominator) {
  int above = 0;
  int below = 0;
  auto rest = static_cast<std::uint64_t>(std::frexp(std::abs(numerator), &above) * 0x1p53);
  const auto divisor = static_cast<std::uint64_t>(std::frexp(denominator, &below) * 0x1p53);
  __uint128_t quotient = 0;
  for (int bit = above - below + 128; bit >= 0; --bit, rest *= 2) {
    const bool fits = rest >= divisor;
    quotient = 2 * quotient + (fits ? 1 : 0);
    rest -= fits ? divisor : 0;
  }
  return numerator < 0 ? -quotient : quotient;
}

}  // namespace

SweepPhase plan_sweep(SweepLaw law, double f0, double t1, double f1, double degrees) {
  for (const double number : {f0, t1, f1, degrees}) {
    if (!std::isfinite(number)) fail("chirp", {"the frequencies, t1 and the phase must be finite, not ", number});
  }
  if (t1 == 0) fail("chirp", {"t1 must not be 0"});
  const double origin = std::remainder(degrees, 360) / 360;
  const double slope = (f1 - f0) / t1;
  if (law == SweepLaw::linear) return {origin, f0, slope / 2, 0};
  if (law == SweepLaw::quadratic) return {origin, f0, 0, slope / t1 / 3};
  if (law == SweepLaw::quadratic_to_vertex) return {origin, f0, slope, -slope / t1 / 3};

  if (f0 == 0 || f1 == 0) fail("chirp", {"a logarithmic or hyperbolic sweep cannot start or end at frequency 0"});
  if (law == SweepLaw::logarithmic && (f0 < 0) != (f1 < 0))
    fail("chirp", {"a logarithmic sweep needs frequencies of one sign, not ", f0, " and ", f1});
  // Both curves tend to a steady tone as their rate tends to 0.
  const double rate = f0 == f1 ? 0x1p-200 : law == SweepLaw::logarithmic ? std::log(f1 / f0) / t1 : -slope / f1;
  return {origin, f0 / rate, rate, 0};
}

TonePhase plan_tone(double frequency, double rate, index_t first_sample, double radians) {
  if (!(rate > 0 && std::isfinite(rate))) fail("oscillator", {"the rate must be finite and above 0, not ", rate});
  for (const double number : {frequency, radians}) {
    if (!std::isfinite(number)) fail("oscillator", {"the frequency and the phase must be finite, not ", number});
  }
  const __uint128_t step = fraction_of(frequency, rate);
  const __uint128_t origin = step * static_cast<__uint128_t>(first_sample) + fraction_of(radians, 2 * pi<double>);
  return {static_cast<std::uint64_t>(origin >> 64U), static_cast<std::uint64_t>(step >> 64U),
          static_cast<std::uint64_t>(step)};
}

}  // namespace weft::detail
