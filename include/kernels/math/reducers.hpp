/// @file
/// The operations that reductions and scans fold with.
///
/// A reducer has a state, `value_type`, with an `identity()`, an associative and commutative `combine(a, b)`, and
/// `finish(state)` for the result. Elements become states by conversion, unless it has a `summarize` for them.
#pragma once

#include "kernels/math/operators.hpp"

namespace weft::detail {

/// Where some elements are in the row-major order of the reduced axes: `first`, `first + step`, ... The step is
/// positive.
struct Places {
  index_t first = 0;
  index_t step = 0;
};

template <class Reducer, class In>
concept Summarizes =
    requires(const Reducer& reducer, const In* in) { reducer.template summarize<1>(in, 1, 1, Places{}); };

/// Whether `summarize` looks at its `Places`, which otherwise need not be worked out.
template <class Reducer, class In>
concept NeedsPlaces = Summarizes<Reducer, In> && Reducer::needs_places;

/// The state of a batch of `count` elements, from 1 to `N`, that lie `stride` apart.
template <int N, class Reducer, class In>
WEFT_FLATTEN auto summarize(const Reducer& reducer, const In* in, index_t stride, int count, Places places) {
  using State = typename Reducer::value_type;
  if constexpr (Summarizes<Reducer, In>) {
    return reducer.template summarize<N>(in, stride, count, places);
  } else {
    State total = convert<State>(in[0]);
    WEFT_UNROLL
    for (int i = 1; i < N; ++i) {
      if (i < count) total = reducer.combine(total, convert<State>(in[i * stride]));
    }
    return total;
  }
}

/// Makes a user's operator without `WEFT_FN` an error in a kernel; see the overloads for formulas.
template <class Reducer>
concept HasUserOperator = requires(const Reducer& reducer) { reducer.user_operator; };

template <class T>
struct PlainReducer {
  using value_type = T;
  static WEFT_INLINE T finish(const T& total) { return total; }
};

template <class T>
struct SumReducer : PlainReducer<T> {
  static WEFT_INLINE T identity() { return T{}; }
  static WEFT_INLINE T combine(const T& a, const T& b) { return math::add(a, b); }

  /// A batch of short integers fits 32 bits, which are quicker to add.
  template <int N, Whole In>
    requires(sizeof(In) <= 2 && Ordered<T> && sizeof(T) == 8)
  static WEFT_INLINE T summarize(const In* in, index_t stride, int count, Places /*places*/) {
    int total = 0;
    WEFT_UNROLL
    for (int i = 0; i < N; ++i) total += i < count ? in[i * stride] : 0;
    return static_cast<T>(total);
  }
};

template <class T>
struct MeanReducer : SumReducer<T> {
  real_t<T> count;
  WEFT_INLINE T finish(const T& total) const { return total / count; }
};

/// For elements that are already squared.
template <class T>
struct RootSumReducer : SumReducer<T> {
  static WEFT_INLINE T finish(T total) { return math::sqrt(total); }
};

template <class T>
struct ProductReducer : PlainReducer<T> {
  static WEFT_INLINE T identity() { return convert<T>(1); }
  static WEFT_INLINE T combine(const T& a, const T& b) { return math::multiply(a, b); }
};

/// Multiplies so that every copy of the code gives the same bits.
///
/// GCC's vectoriser may compute a complex product twice, and fuse different multiply-adds each time. A `Scaled` would
/// then take its fraction from one copy and its exponent from the other, and be off by 2 where they straddle a power
/// of 2.
template <class T>
struct RepeatableProduct {
  static WEFT_INLINE T combine(const T& a, const T& b) {
    if constexpr (is_complex<T> && Real<real_t<T>> && !WEFT_DEVICE_PASS) {
      return {unfused(a.re, b.re) - unfused(a.im, b.im), unfused(a.re, b.im) + unfused(a.im, b.re)};
    } else {
      return a * b;
    }
  }

 private:
  /// Giving a product the sign that it already has keeps it apart from the next sum, whatever the compiler's flags.
  template <Real Part>
  static WEFT_INLINE Part unfused(Part a, Part b) {
    return math::copysign(a * b, bit_cast<Part>(bit_cast<WordOf<Part>>(a) ^ bit_cast<WordOf<Part>>(b)));
  }
};

/// `fraction * 2^exponent`, with the fraction kept near 1 unless it is 0, infinite or NaN.
template <class T>
struct alignas(lesser<std::size_t>(16, 2 * sizeof(T))) Scaled {
  using Real = real_t<T>;
  using Word = Either<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  T fraction;
  Word exponent;

  Scaled() = default;

  WEFT_INLINE Scaled(T value, Word power) {
    constexpr Word limit = highest_integer<Word> / 4;
    const Real larger = greater(math::abs(math::real(value)), math::abs(math::imag(value)));
    const Word excess = within((bit_cast<Word>(larger) >> fraction_bits) - bias, bias - 1);
    fraction = value * power_of_two(-excess);
    exponent = within(power + excess, limit);
  }

  template <Number In>
  WEFT_INLINE explicit Scaled(const In& x) : Scaled(convert<T>(x), 0) {}

  /// Leaves the fraction to drift. Even that of a subnormal number stays in range for this many factors more.
  static constexpr int loose_factors = 4;
  WEFT_INLINE void multiply_loosely(const Scaled& factor) {
    fraction = RepeatableProduct<T>::combine(fraction, factor.fraction);
    exponent += factor.exponent;
  }

  template <Number Out>
  WEFT_INLINE explicit operator Out() const {
    const Word power = within(exponent, 2 * (bias - 1));
    return convert<Out>(fraction * power_of_two(power / 2) * power_of_two(power - power / 2));
  }

 private:
  static constexpr int fraction_bits = sizeof(Real) == 4 ? 23 : 52;
  static constexpr Word bias = sizeof(Real) == 4 ? 127 : 1023;

  static WEFT_INLINE Word within(Word n, Word limit) { return lesser(greater(n, -limit), limit); }
  static WEFT_INLINE Real power_of_two(Word power) { return bit_cast<Real>((power + bias) << fraction_bits); }
};

/// Scaling changes no digit of a product that stays in range, as nearly all do.
template <class T>
struct UnscaledProduct {
  T value;
  real_t<T> least;  ///< The least size that it had on the way. An overflow lasts, and so needs no record.

  WEFT_INLINE real_t<T> size() const {
    if constexpr (is_complex<T>) {
      return math::abs(value.re) + math::abs(value.im);
    } else {
      return math::abs(value);
    }
  }

  WEFT_INLINE void multiply(const T& factor) {
    value *= factor;
#if WEFT_DEVICE_PASS
    least = ::fmin(least, size());
#else
    least = lesser(least, size());
#endif
  }

  WEFT_INLINE bool stayed_in_range() const {
    return least >= by_precision<real_t<T>>(__FLT_MIN__, __DBL_MIN__) && size() < infinity<real_t<T>>;
  }
};

template <int N, class T, Number In>
WEFT_INLINE UnscaledProduct<T> unscaled_product(const In* in, index_t stride, int count) {
  UnscaledProduct<T> product{convert<T>(in[0]), 0};
  product.least = product.size();
  WEFT_UNROLL
  for (int i = 1; i < N; ++i) {
    if (i < count) product.multiply(convert<T>(in[i * stride]));
  }
  return product;
}

/// Factors meet out of order, so a part of the product must not overflow or vanish where the whole does not.
template <class T>
  requires std::floating_point<real_t<T>>
struct ProductReducer<T> {
  using value_type = Scaled<T>;
  static WEFT_INLINE value_type identity() { return {T{1}, 0}; }
  static WEFT_INLINE value_type combine(const value_type& a, const value_type& b) {
    return {RepeatableProduct<T>::combine(a.fraction, b.fraction), a.exponent + b.exponent};
  }

  template <int N, Number In>
  static WEFT_INLINE value_type summarize(const In* in, index_t stride, int count, Places /*places*/) {
    // On the host, this test would stop the loop around it from being vectorised.
    if constexpr (WEFT_DEVICE_PASS && Real<T>) {
      const UnscaledProduct<T> plain = unscaled_product<N, T>(in, stride, count);
      if (plain.stayed_in_range()) return {plain.value, 0};
    }
    value_type product(in[0]);
    WEFT_UNROLL
    for (int i = 1; i < N; ++i) {
      if (i % value_type::loose_factors == 0) product = {product.fraction, product.exponent};
      if (i < count) product.multiply_loosely(value_type(in[i * stride]));
    }
    return {product.fraction, product.exponent};
  }

  static WEFT_INLINE T finish(const value_type& product) { return static_cast<T>(product); }
};

/// The maximum, or with `Sign` -1 the minimum.
template <class T, int Sign>
struct ExtremeReducer : PlainReducer<T> {
  static WEFT_INLINE T identity() {
    if constexpr (std::is_same_v<T, bool>) {
      return Sign < 0;
    } else if constexpr (Whole<T>) {
      return Sign < 0 ? highest_integer<T> : lowest_integer<T>;
    } else {
      return static_cast<T>(-Sign * __builtin_huge_val());
    }
  }

  static WEFT_INLINE T combine(T a, T b) {
    if constexpr (std::is_same_v<T, bool>) {
      return Sign > 0 ? math::bitwise_or(a, b) : math::bitwise_and(a, b);
    } else {
      return Sign > 0 ? math::maximum(a, b) : math::minimum(a, b);
    }
  }
};

/// For magnitudes, so that no elements give 0.
template <class T>
struct PeakReducer : ExtremeReducer<T, +1> {
  static WEFT_INLINE T identity() { return 0; }
};

template <class T, class Operator>
struct UserReducer : PlainReducer<T> {
  Operator user_operator;
  T neutral;

  WEFT_INLINE T identity() const { return neutral; }

  WEFT_MAY_CALL_HOST_CODE
  WEFT_FLATTEN T combine(const T& a, const T& b) const { return user_operator(a, b); }
};

template <class T>
struct Candidate {
  T value;
  index_t place;
};

/// The first place of the extreme. A NaN beats every number.
template <class T, int Sign>
struct ArgReducer {
  using value_type = Candidate<T>;
  static constexpr bool needs_places = true;

  static WEFT_INLINE bool beats(T a, T b) { return !(Sign > 0 ? a <= b : a >= b) && !math::is_unordered(b); }

  static WEFT_INLINE value_type identity() { return {ExtremeReducer<T, Sign>::identity(), highest_integer<index_t>}; }

  static WEFT_INLINE value_type combine(const value_type& a, const value_type& b) {
    const bool second = b.place < a.place ? !beats(a.value, b.value) : beats(b.value, a.value);
    return {second ? b.value : a.value, second ? b.place : a.place};
  }

  template <int N, Number In>
  static WEFT_INLINE value_type summarize(const In* in, index_t stride, int count, Places places) {
    T best = convert<T>(in[0]);
    int winner = 0;
    WEFT_UNROLL
    for (int i = 1; i < N; ++i) {
      const T value = convert<T>(in[i * stride]);
      const bool wins = i < count && beats(value, best);
      best = wins ? value : best;
      winner = wins ? i : winner;
    }
    return {best, places.first + winner * places.step};
  }

  static WEFT_INLINE index_t finish(const value_type& best) { return best.place; }
};

/// The mean is `pivot + offset`, with the pivot among the data, so a large mean costs the differences no digits.
template <class T>
struct Moments {
  T pivot;
  T offset;
  real_t<T> count;
  real_t<T> squares;  ///< The sum of squared distances from the mean.
};

/// The variance or its root, by the pairwise update of Chan, Golub and LeVeque.
template <class T>
struct VarianceReducer {
  using value_type = Moments<T>;
  using Real = real_t<T>;
  Real divisor;
  bool takes_root;

  static WEFT_INLINE value_type identity() { return {T{}, T{}, 0, 0}; }

  static WEFT_INLINE value_type combine(const value_type& a, const value_type& b) {
    const Real count = a.count + b.count;
    const T pivot = a.count == 0 ? b.pivot : a.pivot;
    const T distance = (b.pivot - pivot) + (b.offset - a.offset);
    const T shift = distance * (b.count / greater(count, Real{1}));
    // The count comes first, so that an empty `a` adds 0 even where the distance's square overflows.
    const T weighted = shift * a.count;
    const Real product = math::real(weighted) * math::real(distance) + math::imag(weighted) * math::imag(distance);
    return {pivot, a.offset + shift, count, a.squares + b.squares + product};
  }

  template <int N, Number In>
  static WEFT_INLINE value_type summarize(const In* in, index_t stride, int count, Places /*places*/) {
    const T pivot = convert<T>(in[0]);
    T sum{};
    WEFT_UNROLL
    for (int i = 1; i < N; ++i) {
      if (i < count) sum += convert<T>(in[i * stride]) - pivot;
    }
    const T offset = sum / static_cast<Real>(count);
    Real squares = 0;
    WEFT_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i < count) squares += math::abs2(convert<T>(in[i * stride]) - pivot - offset);
    }
    return {pivot, offset, static_cast<Real>(count), squares};
  }

  WEFT_INLINE Real finish(const value_type& moments) const {
    const Real variance = moments.squares / divisor;
    return takes_root ? math::sqrt(variance) : variance;
  }
};

/// A sum of exponentials, as `exp(peak) * sum`.
template <class T>
struct alignas(2 * sizeof(T)) Exponentials {
  T peak;
  T sum;
};

/// The denominator of a softmax. The peak is never minus infinity or NaN, so a NaN travels in the sum.
template <class T>
struct ExponentialsReducer : PlainReducer<Exponentials<T>> {
  static WEFT_INLINE Exponentials<T> identity() {
    return {static_cast<T>(sizeof(T) == 4 ? -__FLT_MAX__ : -__DBL_MAX__), 0};
  }

  static WEFT_INLINE Exponentials<T> combine(const Exponentials<T>& a, const Exponentials<T>& b) {
    const bool second = a.peak < b.peak;
    const T scale = math::exp(-math::abs(a.peak - b.peak));
    return {second ? b.peak : a.peak, (second ? a.sum : b.sum) * scale + (second ? b.sum : a.sum)};
  }

  template <int N, Number In>
  static WEFT_INLINE Exponentials<T> summarize(const In* in, index_t stride, int count, Places /*places*/) {
    Exponentials<T> total = identity();
    WEFT_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i < count) total.peak = greater(total.peak, convert<T>(in[i * stride]));
    }
    WEFT_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i < count) total.sum += math::exp(convert<T>(in[i * stride]) - total.peak);
    }
    return total;
  }
};

}  // namespace weft::detail
