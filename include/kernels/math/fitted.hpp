/// @file
/// Branch-free `float` functions that inline into a vectorised loop, where a call would spill every register.
///
/// The coefficients are minimax fits of the relative error, rounded to `float` one at a time with the rest refitted.
/// Nothing relies on fused multiply-add.
#pragma once

#include "kernels/math/libm.hpp"

namespace weft::detail::fitted {

/// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
WEFT_INLINE float polynomial(float x, float c0, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return c0;
  } else {
    return c0 + x * polynomial(x, rest...);
  }
}

/// ln 2 in two parts. The first has 9 bits, so its product with an exponent is exact.
inline constexpr float ln2_high = 0x1.63p-1F;
inline constexpr float ln2_low = static_cast<float>(ln2<double> - 0x1.63p-1);

/// 2^n for n from -126 to 127.
WEFT_INLINE float power_of_two(std::uint32_t n) { return bit_cast<float>((n + 127U) << 23U); }

/// The integer nearest to x, for |x| < 2^22: adding 1.5 * 2^23 leaves it in the lowest bits.
WEFT_INLINE std::uint32_t nearest_integer(float x) { return bit_cast<std::uint32_t>(x + 0x1.8p23F) - 0x4B400000U; }

/// e^r for |r| < 0.38.
WEFT_INLINE float exp_near_zero(float r) {
  return polynomial(r, 1.0F, 1.0F, 0.49999994F, 0.16666521F, 0.04166828F, 0.0083686905F, 0.0013819512F);
}

/// e^x.
WEFT_INLINE float exp(float x) {
  const float bounded = greater(lesser(x, 89.0F), -104.0F);
  const std::uint32_t exponent = nearest_integer(bounded * static_cast<float>(1 / ln2<double>));
  const auto n = static_cast<float>(static_cast<std::int32_t>(exponent));
  // Two factors reach both the subnormals and infinity.
  const auto half = static_cast<std::uint32_t>(static_cast<std::int32_t>(exponent) >> 1);
  return exp_near_zero(bounded - n * ln2_high - n * ln2_low) * power_of_two(half) * power_of_two(exponent - half);
}

/// The natural logarithm.
WEFT_INLINE float log(float x) {
  // x = (1 + f) 2^n, with 1 + f between sqrt(1/2) and sqrt(2).
  constexpr std::uint32_t root_half = 0x3F3504F3U;
  const bool subnormal = x < 0x1p-126F;
  const std::uint32_t offset = bit_cast<std::uint32_t>(x * (subnormal ? 0x1p23F : 1.0F)) - root_half;
  const float n = static_cast<float>(static_cast<std::int32_t>(offset) >> 23) - (subnormal ? 23.0F : 0.0F);
  const float f = bit_cast<float>((offset & 0x7FFFFFU) + root_half) - 1;
  const float series = polynomial(f, -0.4999999F, 0.33333948F, -0.25001785F, 0.19962156F, -0.16570027F, 0.1491678F,
                                  -0.1430991F, 0.08740542F);
  const float finite = n * ln2<float> + (f + f * f * series);
  const float not_positive = x == 0 ? -infinity<float> : not_a_number<float>;
  const float positive = x == infinity<float> ? x : finite;
  return x > 0 ? positive : not_positive;
}

/// factor * e^(-rate a^2) for a rate of 1 or 1/2 and rate a^2 < 105. Rounding a^2 would cost up to 100 ulp.
WEFT_INLINE float gaussian(float a, float rate, float factor) {
  const auto [exact, rest] = split_square(a);
  const std::uint32_t exponent = nearest_integer(a * a * (-rate * static_cast<float>(1 / ln2<double>)));
  const auto n = static_cast<float>(static_cast<std::int32_t>(exponent));
  // Both terms are in units of the rate, which is a power of two.
  const float r = -rate * ((exact + n * (ln2_high / rate)) + (rest + n * (ln2_low / rate)));
  return exp_near_zero(r) * power_of_two(exponent + 32U) * factor * 0x1p-32F;
}

/// The standard normal distribution function. The ratio fits its tail times e^(a^2 / 2).
WEFT_INLINE float normcdf(float x) {
  const float a = lesser(libm::fabs(x), 14.3F);
  const float ratio = polynomial(a, 0.5F, 0.43718618F, 0.18238176F, 0.040336188F, 0.004069428F) /
                      polynomial(a, 1.0F, 1.6722572F, 1.199028F, 0.4672093F, 0.101114534F, 0.010200418F);
  const float tail = gaussian(a, 0.5F, ratio);
  return x > 0 ? 1 - tail : tail;
}

/// The complementary error function. The ratio fits erfc(a) e^(a^2).
WEFT_INLINE float erfc(float x) {
  const float a = lesser(libm::fabs(x), 10.1F);
  const float ratio = polynomial(a, 1.0F, 1.2364535F, 0.72951716F, 0.22820951F, 0.03257793F) /
                      polynomial(a, 1.0F, 2.364833F, 2.3979375F, 1.3214661F, 0.40451798F, 0.057742152F);
  const float tail = gaussian(a, 1.0F, ratio);
  return x < 0 ? 2 - tail : tail;
}

}  // namespace weft::detail::fitted
