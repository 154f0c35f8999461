/// @file
/// Power series whose coefficients the compiler works out. They have no loops, so the host's loops over them vectorise.
#pragma once

#include "kernels/math/real.hpp"

namespace weft::detail {

/// The product of `Series::ratio(1)` to `Series::ratio(K)`.
template <class Series, int K>
inline constexpr double series_coefficient = Series::ratio(K) * series_coefficient<Series, K - 1>;
template <class Series>
inline constexpr double series_coefficient<Series, 0> = 1;

/// `1 + c1 x + c2 x^2 + ...` to as many terms as the precision of `T` needs, where `Series::ratio(k)` is `ck / c(k-1)`.
template <class Series, int K = 0, Real T>
WEFT_INLINE T power_series(T x) {
  constexpr auto coefficient = static_cast<T>(series_coefficient<Series, K>);
  if constexpr (K + 1 == (sizeof(T) == 4 ? Series::float_terms : Series::double_terms)) {
    return coefficient;
  } else {
    return coefficient + x * power_series<Series, K + 1>(x);
  }
}

}  // namespace weft::detail
