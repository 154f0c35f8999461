/// @file
/// Points on the unit circle for phases that are already reduced, which spares the cost of `math::expj`.
#pragma once

#include "kernels/math/series.hpp"

namespace weft::detail {

/// cos(x) in powers of x^2.
struct CosineNearZero {
  static constexpr int float_terms = 5;
  static constexpr int double_terms = 9;
  static constexpr double ratio(int k) { return -1.0 / ((2 * k - 1) * (2 * k)); }
};

/// sin(x) / x in powers of x^2.
struct SincNearZero {
  static constexpr int float_terms = 5;
  static constexpr int double_terms = 8;
  static constexpr double ratio(int k) { return -1.0 / ((2 * k) * (2 * k + 1)); }
};

/// exp(j x) for |x| up to pi / 4.
template <Real T>
WEFT_INLINE Complex<T> phasor_near_zero(T x) {
  return {power_series<CosineNearZero>(x * x), x * power_series<SincNearZero>(x * x)};
}

/// exp(2 pi j turns) for |turns| up to 1/2. It is exact at the quarters.
template <Real T>
WEFT_INLINE Complex<T> phasor_of_turns(T turns) {
  const T quarters = math::nearest_whole(4 * turns);
  const Complex<T> rest = phasor_near_zero((4 * turns - quarters) * (pi<T> / 2));
  const T cosine = 1 - math::abs(quarters);
  const T sine = cosine == 0 ? quarters : 0;
  return rest * Complex<T>(cosine, sine);
}

}  // namespace weft::detail
