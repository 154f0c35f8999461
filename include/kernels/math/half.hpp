/// @file
/// The 16-bit floating-point types. They are for storage: arithmetic happens in `float`.
#pragma once

#include <type_traits>

#include "kernels/gpu/portability.hpp"

namespace weft {
namespace detail {

// The host's conversions have no branches, so that loops over them vectorise.

/// IEEE 754 binary16: 5 exponent bits and 10 fraction bits.
struct Binary16 {
  static WEFT_INLINE float widen(std::uint16_t bits) {
#if WEFT_DEVICE_PASS
    return half_to_float(bits);
#else
    // Subnormals go through an integer, because arithmetic on subnormal floats is slow or flushed to zero.
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const auto subnormal = bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    const std::uint32_t normal = (magnitude << 13U) + (magnitude >= 0x7C00U ? 224U << 23U : 112U << 23U);
    return bit_cast<float>((magnitude < 0x400U ? subnormal : normal) | (bits & 0x8000U) << 16U);
#endif
  }

  static WEFT_INLINE std::uint16_t narrow(float value) {
#if WEFT_DEVICE_PASS
    return float_to_half(value);
#else
    // Adding 2^13 times the value's power of two rounds it to 11 bits, which end up as the sum's lowest bits.
    constexpr std::uint32_t overflow = 0x47800000U;
    constexpr std::uint32_t least_normal = 0x38800000U;
    const auto word = bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = lesser(word & 0x7FFFFFFFU, overflow);
    const std::uint32_t power = greater(magnitude & 0x7F800000U, least_normal);
    const float sum = bit_cast<float>(magnitude) + bit_cast<float>(power + (13U << 23U));
    const std::uint32_t rounded = ((power - least_normal) >> 13U) + (bit_cast<std::uint32_t>(sum) & 0xFFFU);
    const std::uint32_t quiet = (word & 0x7FFFFFFFU) > 0x7F800000U ? 0x200U : 0U;
    return static_cast<std::uint16_t>(rounded | quiet | (word >> 16U & 0x8000U));
#endif
  }
};

/// bfloat16: the upper half of a float.
struct Brain16 {
  static WEFT_INLINE float widen(std::uint16_t bits) { return bit_cast<float>(std::uint32_t{bits} << 16U); }

  static WEFT_INLINE std::uint16_t narrow(float value) {
    const auto word = bit_cast<std::uint32_t>(value);
    const std::uint32_t to_even = word + 0x7FFFU + (word >> 16U & 1U);
    return static_cast<std::uint16_t>(((word & 0x7FFFFFFFU) > 0x7F800000U ? word | 0x400000U : to_even) >> 16U);
  }
};

/// The float next to `value` whose last bit records any inexactness, so that rounding it again is not a double
/// rounding.
WEFT_INLINE float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto error = static_cast<double>(nearest) - value;
  const auto too_large = static_cast<std::uint32_t>((value > 0 ? error : -error) > 0);
  const auto inexact = static_cast<std::uint32_t>(error < 0) | static_cast<std::uint32_t>(error > 0);
  return bit_cast<float>((bit_cast<std::uint32_t>(nearest) - too_large) | inexact);
}

/// A float that rounds to 16 bits as `value` itself would.
template <class Number>
WEFT_INLINE float before_narrowing(Number value) {
  if constexpr (std::is_same_v<Number, float> || sizeof(Number) <= 2) {
    return static_cast<float>(value);
  } else if constexpr (std::is_integral_v<Number> && sizeof(Number) == 8) {
    // The 11 bits that a double may drop are rounded to odd as well.
    const Number odd = (value | ((value & 0x7FF) + 0x7FF)) & ~Number{0x7FF};
    const auto nearest = static_cast<double>(value);
    return round_to_odd(nearest * nearest < 0x1p106 ? nearest : static_cast<double>(odd));
  } else {
    return round_to_odd(static_cast<double>(value));
  }
}

}  // namespace detail

/// A 16-bit floating-point number, which converts to and from `float`. Use it as `f16` or `bf16`.
/// @ingroup numbers
template <class Format>
struct Half {
  std::uint16_t bits;  ///< The stored representation.

  Half() = default;

  /// Rounds to the nearest value, with ties to even.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  WEFT_INLINE Half(Number value) : bits(Format::narrow(detail::before_narrowing(value))) {}

  /// The exact value.
  WEFT_INLINE operator float() const { return Format::widen(bits); }
};

/// IEEE half precision, NumPy's `float16`.
/// @ingroup numbers
using f16 = Half<detail::Binary16>;

/// bfloat16: the range of `float` with 8 significant bits.
/// @ingroup numbers
using bf16 = Half<detail::Brain16>;

}  // namespace weft
