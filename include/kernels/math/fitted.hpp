/// @file
/// Branch-free functions that inline into a vectorised loop, where a call would spill every register.
///
/// The coefficients are minimax fits of the relative error. Those in `float` are rounded one at a time, with the rest
/// refitted. Nothing relies on fused multiply-add.
#pragma once

#include "kernels/math/libm.hpp"

namespace weft::detail::fitted {

/// Whether these replace the platform's functions, for those that let the compiler reorder their sums and for the rest.
/// A GPU's own are inline already.
inline constexpr bool used_in_any_order = !WEFT_DEVICE_PASS;
inline constexpr bool used_in_order = used_in_any_order && !may_reassociate;

/// c0 + c1 x + c2 x^2 + ..., in pairs, which halves the chain of dependent operations.
template <Real T, class... Rest>
WEFT_INLINE T polynomial(T x, T c0, T c1, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return c0 + x * c1;
  } else if constexpr (sizeof...(Rest) == 1) {
    return c0 + x * (c1 + x * (rest + ...));
  } else {
    return c0 + x * c1 + x * x * polynomial(x, rest...);
  }
}

/// ln 2 in two parts. The first is short, so its product with an exponent is exact.
template <Real T>
inline constexpr T ln2_high = by_precision<T>(0x1.63p-1F, 0x1.62e42feep-1);
template <Real T>
inline constexpr T ln2_low = by_precision<T>(-2.12194440e-4F, 0x1.a39ef35793c76p-33);
template <Real T>
inline constexpr T log2_e = static_cast<T>(1 / ln2<double>);

/// An integer n, and a word whose lowest bits hold n + bias.
template <Real T>
struct Exponent {
  T n;
  WordOf<T> biased;
};

/// Rounds by adding a number so large that it leaves no room for a fraction.
template <Real T>
WEFT_INLINE Exponent<T> nearest_exponent(T x, int bias) {
  const T shift = by_precision<T>(0x1.8p23F, 0x1.8p52) + static_cast<T>(bias);
  const T sum = x + shift;
  const auto word = bit_cast<WordOf<T>>(sum);
  if constexpr (may_reassociate) return {static_cast<T>(static_cast<int>(word - bit_cast<WordOf<T>>(shift))), word};
  return {sum - shift, word};
}

/// e^x - 1 for |x| < 0.35.
WEFT_INLINE float expm1_near_zero(float x) {
  return x + x * x * polynomial(x, 0.49999994F, 0.16666521F, 0.04166828F, 0.0083686905F, 0.0013819512F);
}

WEFT_INLINE double expm1_near_zero(double x) {
  return x + x * x *
                 polynomial(x, 0.5000000000000006, 0.1666666666666659, 0.04166666666657672, 0.008333333333389344,
                            0.0013888888931569822, 0.00019841269719480734, 2.4801505270767414e-05,
                            2.755740710209428e-06, 2.762603840105191e-07, 2.505392097486367e-08);
}

// Arguments out of range are not clamped first, which would delay every lane: their results are replaced at the end.

/// e^x.
template <Real T>
WEFT_INLINE T exp(T x) {
  const auto [n, biased] = nearest_exponent(x * log2_e<T>, 2 * exponent_bias<T>);
  // Two factors of about 2^(n / 2) reach both the subnormals and infinity.
  const WordOf<T> half = biased >> 1U << fraction_width<T>;
  const auto first = bit_cast<T>(half);
  const auto second = bit_cast<T>((biased << fraction_width<T>)-half);
  const T power = (first + first * expm1_near_zero(x - n * ln2_high<T> - n * ln2_low<T>)) * second;
  const T unless_huge = x < by_precision<T>(-104, -746) ? 0 : power;
  return x > by_precision<T>(89, 710) ? infinity<T> : unless_huge;
}

/// The hyperbolic tangent, as (e^2x - 1) / (e^2x + 1).
template <Real T>
WEFT_INLINE T tanh(T x) {
  const T twice = 2 * libm::fabs(x);
  const auto [n, biased] = nearest_exponent(twice * log2_e<T>, exponent_bias<T>);
  const auto scale = bit_cast<T>(biased << fraction_width<T>);
  const T rise = (scale - 1) + scale * expm1_near_zero(twice - n * ln2_high<T> - n * ln2_low<T>);
  const T ratio = rise / (rise + 2);
  return libm::copysign(twice > 40 ? T{1} : ratio, x);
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

/// log(1 + x). The second term restores what the sum rounds away.
WEFT_INLINE float log1p(float x) {
  const float sum = 1 + x;
  const float lost = (x - (sum - 1)) / sum;
  return libm::copysign(log(sum) + (lost == lost ? lost : 0), x);  // NOLINT(misc-redundant-expression): not NaN
}

/// The inverse hyperbolic cosine, which is log(2 x) for large x.
WEFT_INLINE float arccosh(float x) {
  const bool far = x > 0x1p28F;
  const float near = (x - 1) + libm::sqrt((x - 1) * libm::fabs(x + 1));
  return log1p(far ? x : near) + (far ? ln2<float> : 0);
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
  const auto [n, biased] = nearest_exponent(a * a * (-rate * log2_e<float>), 127 + 32);
  const float r = (exact + n * (ln2_high<float> / rate)) + (rest + n * (ln2_low<float> / rate));
  const float scaled = factor * bit_cast<float>(biased << 23U);
  return scaled + scaled * expm1_near_zero(-rate * r);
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
