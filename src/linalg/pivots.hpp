/// @file
/// The arithmetic of pivots, in Weft's own kernels.
#pragma once

#include "kernels/math/promotion.hpp"
#include "kernels/math/real.hpp"

namespace weft::detail::solvers {

/// LAPACK's measure of a candidate.
template <class T>
WEFT_INLINE real_t<T> pivot_size(T value) {
  if constexpr (is_complex<T>) {
    return math::abs(value.re) + math::abs(value.im);
  } else {
    return math::abs(value);
  }
}

/// `entry / pivot`. A complex number over itself need not be exactly 1, and equal rows must cancel to be found.
template <class T>
WEFT_INLINE T multiplier_of(T entry, T pivot) {
  const T rounded = entry / pivot;
  return is_complex<T> && entry - pivot == T{0} ? T{1} : rounded;
}

/// The reciprocal of a subnormal pivot overflows, so both it and what it divides are first multiplied by this.
template <class T>
WEFT_INLINE real_t<T> lift_for(T pivot) {
  using Real = real_t<T>;
  return pivot_size(pivot) < by_precision<Real>(0x1p-120F, 0x1p-1000) ? Real{0x1p60} : Real{1};
}

}  // namespace weft::detail::solvers
