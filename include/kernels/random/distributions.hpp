/// @file
/// From a block of random bits to several values.
///
/// Every back end must round alike. So these use only operations that IEEE 754 defines exactly, and no product feeds a
/// plain sum, which a compiler would be free to fuse.
#pragma once

#include "kernels/math/phasor.hpp"
#include "kernels/math/promotion.hpp"
#include "kernels/random/philox.hpp"

namespace weft::detail::variates {

WEFT_INLINE float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
WEFT_INLINE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }

/// `power_series` with its rounding fixed.
template <class Series, int K = 0, Real T>
WEFT_INLINE T fused_series(T x) {
  constexpr auto coefficient = static_cast<T>(series_coefficient<Series, K>);
  if constexpr (K + 1 == (sizeof(T) == 4 ? Series::float_terms : Series::double_terms)) {
    return coefficient;
  } else {
    return fused(x, fused_series<Series, K + 1>(x), coefficient);
  }
}

/// atanh(s) / s in powers of s^2, for |s| up to 0.172.
struct AtanhNearZero {
  static constexpr int float_terms = 5;
  static constexpr int double_terms = 10;
  static constexpr double ratio(int k) { return (2.0 * k - 1) / (2 * k + 1); }
};

/// -ln(u) / 2 for a normal number u up to 1.
template <Real T>
WEFT_INLINE T half_negative_log(T u) {
  // u = m 2^n with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh((m - 1) / (m + 1)).
  using Word = WordOf<T>;
  const auto root_two = bit_cast<Word>(static_cast<T>(1.4142135623730951));
  const Word halvings = (root_two - bit_cast<Word>(u)) >> fraction_width<T>;
  const T m = bit_cast<T>(bit_cast<Word>(u) + (halvings << fraction_width<T>));
  const T s = (1 - m) / (1 + m);
  return fused(static_cast<T>(static_cast<int>(halvings)), ln2<T> / 2, s * fused_series<AtanhNearZero>(s * s));
}

/// The bits for one real number: `high` alone for a `float`.
template <Real T>
WEFT_INLINE DoubleWord<std::uint32_t> bits_at(const RandomBlock& block, int i) {
  if constexpr (sizeof(T) == 4) return {block[i], block[i]};
  return {block[2 * i], block[2 * i + 1]};
}

/// Evenly spaced values in [0, 1), before they are scaled.
template <Real T>
struct Uniform {
  using value_type = T;
  static constexpr int per_block = sizeof(RandomBlock) / sizeof(T);
  T low;
  T width;
  T largest;  ///< The number before the upper bound, which rounding could otherwise reach.

  WEFT_INLINE T operator()(const RandomBlock& block, int i) const {
    const DoubleWord<std::uint32_t> bits = bits_at<T>(block, i);
    T fraction = 0;
    if constexpr (sizeof(T) == 4) {
      fraction = static_cast<T>(static_cast<int>(bits.high >> 8U)) * 0x1p-24F;
    } else {
      fraction = fused(static_cast<T>(static_cast<int>(bits.low >> 11U)), 0x1p-53, bits.high * 0x1p-32);
    }
    return lesser(fused(fraction, width, low), largest);
  }
};

/// Box and Muller's transform. A pair gives two real values or one complex one, and compilers compute it once.
template <class Value>
struct Normal {
  using value_type = Value;
  using T = real_t<Value>;
  static constexpr int per_block = sizeof(RandomBlock) / sizeof(Value);
  T mean;
  T scale;  ///< Twice the standard deviation of each part.

  WEFT_INLINE Value operator()(const RandomBlock& block, int i) const {
    const int pair = is_complex<Value> ? i : i / 2;
    const T length = scale * libm::sqrt(half_negative_log(positive_fraction(bits_at<T>(block, 2 * pair))));
    // Two bits carry a direction within 45 degrees of +1 to one of the four quarters of the circle.
    const DoubleWord<std::uint32_t> bits = bits_at<T>(block, 2 * pair + 1);
    const T angle = small_angle(bits);
    const T cosine = fused_series<CosineNearZero>(angle * angle);
    const T sine = angle * fused_series<SincNearZero>(angle * angle);
    const T radius = (bits.low & 1U) != 0 ? -length : length;
    const bool swapped = (bits.low & 2U) != 0;
    const T x = swapped ? sine : cosine;
    const T y = swapped ? cosine : sine;
    if constexpr (is_complex<Value>) {
      return Value(fused(radius, x, mean), fused(radius, y, T{0}));
    } else {
      return fused(radius, i % 2 == 0 ? x : y, mean);
    }
  }

 private:
  /// In (0, 1]. Small values keep all their bits, since they make the tails.
  static WEFT_INLINE T positive_fraction(DoubleWord<std::uint32_t> bits) {
    const T rest = sizeof(T) == 4 ? T{0x1p-33} : fused(static_cast<T>(bits.low), T{0x1p-64}, T{0x1p-65});
    return fused(static_cast<T>(bits.high), T{0x1p-32}, rest);
  }

  /// Within pi / 4 of 0, symmetrically, from all but the two lowest bits.
  static WEFT_INLINE T small_angle(DoubleWord<std::uint32_t> bits) {
    constexpr T unit = pi<T> * T{0x1p-33};
    const std::uint32_t centred = (bits.low & ~3U) | 2U;
    if constexpr (sizeof(T) == 4) return static_cast<T>(static_cast<int>(centred)) * unit;
    return fused(static_cast<T>(centred), T{0x1p-32}, static_cast<T>(static_cast<int>(bits.high))) * unit;
  }
};

/// Integers from 0 to `largest` by Lemire's method: the high half of a random word times their number.
template <class Word>
struct Integers {
  using value_type = Word;
  static constexpr int per_block = sizeof(RandomBlock) / sizeof(Word);
  Word largest;
  Word surplus;  ///< The words that are left over when each integer has an equal share.

  WEFT_INLINE Word operator()(const RandomBlock& block, int i) const { return scaled(block, i).high; }

  /// Whether this value would bias the result, and must be drawn again.
  WEFT_INLINE bool rejects(const RandomBlock& block, int i) const { return scaled(block, i).low < surplus; }

 private:
  /// `largest + 1` may not fit in a word.
  WEFT_INLINE DoubleWord<Word> scaled(const RandomBlock& block, int i) const {
    Word word = block[i * 4 / per_block];
    if constexpr (sizeof(Word) == 8) word |= Word{block[2 * i + 1]} << 32U;
    const DoubleWord<Word> product = wide_product(word, largest);
    const Word low = product.low + word;
    return {low, product.high + (low < word ? 1 : 0)};
  }
};

template <class Distribution>
inline constexpr bool may_reject = false;
template <class Word>
inline constexpr bool may_reject<Integers<Word>> = true;

}  // namespace weft::detail::variates
