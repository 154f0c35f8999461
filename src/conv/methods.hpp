/// @file
/// The ways to solve a convolution, with estimates of their times.
///
/// An estimate is for one core of a Zen 5 or for an H100, and for float: double is taken to slow all methods alike.
#pragma once

#include "kernels/conv/problem.hpp"

namespace weft::detail::convolution {

/// The sum as it is written, on either executor.
void run_direct(const Evaluation& evaluation, const Problem& problem);
double direct_nanoseconds(const Evaluation& evaluation, const Problem& problem);

/// For `solve` with the method `fft`.
double fft_nanoseconds(const Evaluation& evaluation, Problem problem);

/// Overlap-save along two axes, in floating point.
void run_fft2d(const Evaluation& evaluation, const Problem& problem);
double fft2d_nanoseconds(const Evaluation& evaluation, const Problem& problem);

/// An exact convolution as several in double, each of digits so short that rounding gives the exact sum.
struct DigitPlan {
  int signal_bits = 0;  ///< In a digit.
  int tap_bits = 0;
  int products = 0;  ///< The convolutions that are needed.

  explicit DigitPlan(const Problem& problem);
};

void run_by_digits(const Evaluation& evaluation, const Problem& problem);

/// Calls `body.template operator()<Sample, Tap>()` with the floating-point types that `types` stands for.
template <class Body>
void with_floating_types(Types types, const Body& body) {
  const auto with_real = [&]<class Real>() {
    using Pair = Complex<Real>;
    if (types.complex_signal && types.complex_taps) return body.template operator()<Pair, Pair>();
    if (types.complex_signal) return body.template operator()<Pair, Real>();
    if (types.complex_taps) return body.template operator()<Real, Pair>();
    body.template operator()<Real, Real>();
  };
  if (types.arithmetic == Arithmetic::float32) return with_real.template operator()<float>();
  with_real.template operator()<double>();
}

/// The same with exact arithmetic too, which is unsigned so that it wraps.
template <class Body>
void with_types(Types types, const Body& body) {
  if (types.arithmetic == Arithmetic::exact) return body.template operator()<std::uint64_t, std::uint64_t>();
  with_floating_types(types, body);
}

}  // namespace weft::detail::convolution
