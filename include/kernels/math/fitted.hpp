/// @file
/// Branch-free `float` functions that inline into a vectorised loop, where a call would spill every register.
///
/// The coefficients are minimax fits of the relative error, rounded to `float` one at a time with the rest refitted.
/// Nothing relies on fused multiply-add.
#pragma once

#include "kernels/math/libm.hpp"

namespace weft::detail::fitted {

/// c0 + c1 x + c2 x^2 + ..., in pairs, which halves the chain of dependent operations.
template <class... Rest>
WEFT_INLINE float polynomial(float x, float c0, float c1, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return c0 + x * c1;
  } else if constexpr (sizeof...(Rest) == 1) {
    return c0 + x * (c1 + x * (rest + ...));
  } else {
    return c0 + x * c1 + x * x * polynomial(x, rest...);
  }
}

/// ln 2 in two parts. The first has 9 bits, so its product with an exponent is exact.
inline constexpr float ln2_high = 0x1.63p-1F;
inline constexpr float ln2_low = static_cast<float>(ln2<double> - 0x1.63p-1);
inline constexpr float log2_e = static_cast<float>(1 / ln2<double>);

/// An integer n, and a word whose lowest 22 bits hold n + bias.
struct Exponent {
  float n;
  std::uint32_t biased;
};

/// Rounds by adding 1.5 * 2^23, which leaves no room for a fraction.
WEFT_INLINE Exponent nearest_exponent(float x, float bias) {
  const float shift = 0x1.8p23F + bias;
  const float sum = x + shift;
  const auto word = bit_cast<std::uint32_t>(sum);
  if constexpr (may_reassociate)
    return {static_cast<float>(static_cast<int>(word - bit_cast<std::uint32_t>(shift))), word};
  return {sum - shift, word};
}

/// e^(rate r) - 1 for |rate r| < 0.35 and a rate that is a power of two, which scales the coefficients exactly.
WEFT_INLINE float expm1_near_zero(float r, float rate) {
  const float rate2 = rate * rate;
  const float rate4 = rate2 * rate2;
  return r * polynomial(r, rate, 0.49999994F * rate2, 0.16666521F * rate2 * rate, 0.04166828F * rate4,
                        0.0083686905F * rate4 * rate, 0.0013819512F * rate4 * rate2);
}

// Arguments out of range are not clamped first, which would delay every lane: their results are replaced at the end.

/// e^x.
WEFT_INLINE float exp(float x) {
  const auto [n, biased] = nearest_exponent(x * log2_e, 2 * 127);
  // Two factors of about 2^(n / 2) reach both the subnormals and infinity.
  const std::uint32_t half = biased >> 1U << 23U;
  const auto first = bit_cast<float>(half);
  const auto second = bit_cast<float>((biased << 23U) - half);
  const float power = (first + first * expm1_near_zero(x - n * ln2_high - n * ln2_low, 1)) * second;
  const float unless_huge = x < -104 ? 0 : power;
  return x > 89 ? infinity<float> : unless_huge;
}

/// The natural logarithm.
WEFT_INLINE float log(float x) {
  // x = (1 + f) 2^n, with 1 + f between sqrt(1/2) and sqrt(2). A subnormal is its bits, as an integer, times 2^-149.
  constexpr std::uint32_t root_half = 0x3F3504F3U;
  const auto bits = bit_cast<std::int32_t>(x);
  const bool subnormal = bits < 0x800000;
  const std::uint32_t offset = bit_cast<std::uint32_t>(subnormal ? static_cast<float>(bits) : x) - root_half;
  const auto n = static_cast<float>((static_cast<std::int32_t>(offset) >> 23) - (subnormal ? 149 : 0));
  const float f = bit_cast<float>((offset & 0x7FFFFFU) + root_half) - 1;
  const float series = polynomial(f, -0.4999999F, 0.33333948F, -0.25001785F, 0.19962156F, -0.16570027F, 0.1491678F,
                                  -0.1430991F, 0.08740542F);
  const float ordinary = (n * ln2<float> + f) + f * f * series;
  // Spreading the sign bit makes a negative number NaN, and leaves infinity and NaN as they are.
  const float special = x == 0 ? -infinity<float> : bit_cast<float>(bits | bits >> 31);
  return static_cast<std::uint32_t>(bits) - 1U < 0x7F7FFFFFU ? ordinary : special;
}

/// n / d for a d of moderate size. A GPU's exact division branches to handle the other sizes.
WEFT_INLINE float quotient(float n, float d) {
#if WEFT_DEVICE_PASS
  const float inverse = __fdividef(1, d);
  const float estimate = n * inverse;
  return estimate + inverse * ::fmaf(-estimate, d, n);
#else
  return n / d;
#endif
}

/// The numerators below carry this factor, so that the power of two in `gaussian` stays a normal number.
inline constexpr float tiny = 0x1p-32F;

/// e^(-rate a^2) factor / tiny, for a rate of 1 or 1/2 and rate a^2 < 105. Rounding a^2 would cost up to 100 ulp.
WEFT_INLINE float gaussian(float a, float rate, float factor) {
  const auto [exact, rest] = split_square(a);
  const auto [n, biased] = nearest_exponent(a * a * (-rate * log2_e), 127 + 32);
  const float r = (exact + n * (ln2_high / rate)) + (rest + n * (ln2_low / rate));
  const float scaled = factor * bit_cast<float>(biased << 23U);
  return scaled + scaled * expm1_near_zero(r, -rate);
}

/// The standard normal distribution function. The ratio fits its tail times e^(a^2 / 2).
WEFT_INLINE float normcdf(float x) {
  const float a = libm::fabs(x);
  const float ratio = quotient(
      polynomial(a, 0.5F * tiny, 0.43718618F * tiny, 0.18238176F * tiny, 0.040336188F * tiny, 0.004069428F * tiny),
      polynomial(a, 1.0F, 1.6722572F, 1.199028F, 0.4672093F, 0.101114534F, 0.010200418F));
  const float in_range = gaussian(a, 0.5F, ratio);
  const float tail = a > 14.3F ? 0 : in_range;
  return x > 0 ? 1 - tail : tail;
}

/// The complementary error function. The ratio fits erfc(a) e^(a^2).
WEFT_INLINE float erfc(float x) {
  const float a = libm::fabs(x);
  const float ratio =
      quotient(polynomial(a, tiny, 1.2364535F * tiny, 0.72951716F * tiny, 0.22820951F * tiny, 0.03257793F * tiny),
               polynomial(a, 1.0F, 2.364833F, 2.3979375F, 1.3214661F, 0.40451798F, 0.057742152F));
  const float in_range = gaussian(a, 1.0F, ratio);
  const float tail = a > 10.1F ? 0 : in_range;
  return x < 0 ? 2 - tail : tail;
}

}  // namespace weft::detail::fitted
