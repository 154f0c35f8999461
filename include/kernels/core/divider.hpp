/// @file
/// Division by a run-time constant, as a multiplication and a shift.
#pragma once

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Exact for a divisor and dividends below half of `Unsigned`'s range (Granlund and Montgomery's round-up method).
template <class Unsigned>
struct Divider {
  Unsigned divisor;
  Unsigned multiplier;
  unsigned shift;

  Divider() = default;
  explicit Divider(index_t positive);

  WEFT_INLINE Unsigned quotient(Unsigned n) const { return (high_product(n, multiplier) + n) >> shift; }

 private:
  static WEFT_INLINE std::uint32_t high_product(std::uint32_t a, std::uint32_t b) {
    return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32U);
  }

  static WEFT_INLINE std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
#if WEFT_DEVICE_PASS
    return __umul64hi(a, b);
#else
    return static_cast<std::uint64_t>(__uint128_t{a} * b >> 64U);
#endif
  }
};

}  // namespace weft::detail
