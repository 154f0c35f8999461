/// @file
/// Exact factors that keep a computation clear of overflow and of subnormal numbers.
#pragma once

#include "kernels/math/real.hpp"

namespace weft::detail::solvers {

/// The power of two at or below a magnitude, as far as both it and its reciprocal are normal numbers. It is 1 for 0,
/// and NaN for what is not finite.
template <class Real>
WEFT_INLINE Real power_of_two_near(Real magnitude) {
  const Real bound = by_precision<Real>(0x1p126F, 0x1p1022);
  const Real clamped = greater(1 / bound, lesser(magnitude, bound));
  const auto power = bit_cast<Real>(bit_cast<WordOf<Real>>(clamped) & bit_cast<WordOf<Real>>(infinity<Real>));
  return magnitude == 0 ? 1 : magnitude < infinity<Real> ? power : not_a_number<Real>;
}

}  // namespace weft::detail::solvers
