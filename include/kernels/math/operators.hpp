/// @file
/// Arithmetic, comparisons and bit operations on scalars, with NumPy's results where C++ differs or is undefined.
#pragma once

#include <concepts>

#include "kernels/math/complex_functions.hpp"
#include "kernels/math/promotion.hpp"
#include "kernels/math/real.hpp"

namespace weft::detail {

template <class T>
concept Integer = kind_of<T> == Kind::integer;

template <class T>
concept Ordered = std::is_arithmetic_v<T>;

/// Integer arithmetic is done unsigned, where overflow wraps.
template <class T>
WEFT_INLINE auto wrapping(T x) {
  return static_cast<Either<(sizeof(T) > 4), std::uint64_t, std::uint32_t>>(x);
}

template <class T>
WEFT_INLINE bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) {
    return x < 0;
  } else {
    return false;
  }
}

/// The result of a bit operation. A GPU's compiler would test each byte of a `bool` for 0, at twice the cost.
template <class T, class Bits>
WEFT_INLINE T from_bits(Bits bits) {
  if constexpr (std::is_same_v<T, bool> && WEFT_DEVICE_PASS) {
    return bit_cast<bool>(static_cast<std::uint8_t>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

/// No built-in type holds both.
template <class A, class B>
concept MixedSigns = Integer<A> && Integer<B> && std::is_signed_v<A> != std::is_signed_v<B>;

}  // namespace weft::detail

namespace weft::math {

// clang-format off
template <class A, class B> WEFT_INLINE auto add(const A& a, const B& b) -> decltype(a + b) { return a + b; }
template <class A, class B> WEFT_INLINE auto multiply(const A& a, const B& b) -> decltype(a * b) { return a * b; }
template <class A, class B> WEFT_INLINE auto divide(const A& a, const B& b) -> decltype(a / b) { return a / b; }
template <class A, class B> requires(!detail::Whole<A>)
WEFT_INLINE auto subtract(const A& a, const B& b) -> decltype(a - b) { return a - b; }
template <class T> requires(!detail::Whole<T>) WEFT_INLINE auto negative(const T& x) -> decltype(-x) { return -x; }
template <class T> WEFT_INLINE T positive(const T& x) { return x; }

WEFT_INLINE bool add(bool a, bool b) { return a || b; }
WEFT_INLINE bool multiply(bool a, bool b) { return a && b; }
template <detail::Integer T> WEFT_INLINE T add(T a, T b) { return T(detail::wrapping(a) + detail::wrapping(b)); }
template <detail::Integer T> WEFT_INLINE T subtract(T a, T b) { return T(detail::wrapping(a) - detail::wrapping(b)); }
template <detail::Integer T> WEFT_INLINE T multiply(T a, T b) { return T(detail::wrapping(a) * detail::wrapping(b)); }
template <detail::Integer T> WEFT_INLINE T negative(T x) { return subtract(T{0}, x); }

template <detail::Whole T> WEFT_INLINE T bitwise_and(T a, T b) { return detail::from_bits<T>(a & b); }
template <detail::Whole T> WEFT_INLINE T bitwise_or(T a, T b) { return detail::from_bits<T>(a | b); }
template <detail::Whole T> WEFT_INLINE T bitwise_xor(T a, T b) { return detail::from_bits<T>(a ^ b); }
template <detail::Whole T> WEFT_INLINE T invert(T x) { return bitwise_xor(x, T(-1)); }
WEFT_INLINE bool logical_not(bool x) { return !x; }

template <detail::Number T> WEFT_INLINE T square(T x) { return multiply(x, x); }
template <detail::Number T> WEFT_INLINE T reciprocal(T x) { return detail::real_t<T>{1} / x; }
template <detail::Ordered T> WEFT_INLINE T real(T x) { return x; }
template <detail::Ordered T> WEFT_INLINE T imag(T /*x*/) { return T{0}; }
template <detail::Ordered T> WEFT_INLINE T conj(T x) { return x; }
template <detail::Ordered T> WEFT_INLINE T abs2(T x) { return square(x); }
template <class T> WEFT_INLINE T real(Complex<T> z) { return z.re; }
template <class T> WEFT_INLINE T imag(Complex<T> z) { return z.im; }
template <class T> WEFT_INLINE Complex<T> conj(Complex<T> z) { return {z.re, -z.im}; }
template <class T> WEFT_INLINE T abs2(Complex<T> z) { return z.re * z.re + z.im * z.im; }
template <std::floating_point T> WEFT_INLINE Complex<T> make_complex(T re, T im) { return {re, im}; }

template <detail::Whole T> WEFT_INLINE T floor(T x) { return x; }
template <detail::Whole T> WEFT_INLINE T ceil(T x) { return x; }
template <detail::Whole T> WEFT_INLINE T trunc(T x) { return x; }
template <detail::Whole T> WEFT_INLINE T rint(T x) { return x; }
template <detail::Whole T> WEFT_INLINE T abs(T x) { return detail::is_negative(x) ? T(0U - detail::wrapping(x)) : x; }
// clang-format on

template <class Format>
WEFT_INLINE Half<Format> abs(Half<Format> x) {
  x.bits &= 0x7FFFU;
  return x;
}

template <detail::Ordered T>
WEFT_INLINE T sign(T x) {
  return x > T{0} ? T{1} : detail::is_negative(x) ? T(-1) : x == T{0} ? T{0} : x;
}

template <class T>
WEFT_INLINE Complex<T> sign(Complex<T> z) {
  const T magnitude = abs(z);
  const T divisor = magnitude == 0 ? T{1} : magnitude;
  const T re = z.re / divisor;
  const T im = z.im / divisor;
  // An infinite part gives the direction. Two give none, since their quotients are NaN.
  const T far_re = isinf(z.im) ? re : copysign(T{1}, z.re);
  const T far_im = isinf(z.re) ? im : copysign(T{1}, z.im);
  return {isinf(z.re) ? far_re : re, isinf(z.im) ? far_im : im};
}

template <detail::Ordered T>
WEFT_INLINE bool is_unordered(T x) {
  if constexpr (detail::Whole<T>) {
    return false;
  } else {
    return isnan(x);
  }
}

// clang-format off
template <detail::Ordered T> WEFT_INLINE T minimum(T a, T b) { return a < b || is_unordered(a) ? a : b; }
template <detail::Ordered T> WEFT_INLINE T maximum(T a, T b) { return a > b || is_unordered(a) ? a : b; }
template <detail::Ordered T> WEFT_INLINE T fmin(T a, T b) { return a < b || is_unordered(b) ? a : b; }
template <detail::Ordered T> WEFT_INLINE T fmax(T a, T b) { return a > b || is_unordered(b) ? a : b; }
template <detail::Ordered T> WEFT_INLINE T clip(T x, T low, T high) { return minimum(maximum(x, low), high); }

template <class A, class B> requires(!detail::MixedSigns<A, B>)
WEFT_INLINE auto equal(const A& a, const B& b) -> decltype(a == b) { return a == b; }
template <class A, class B> requires(!detail::MixedSigns<A, B>)
WEFT_INLINE auto less(const A& a, const B& b) -> decltype(a < b) { return a < b; }
// clang-format on

template <class A, class B>
  requires detail::MixedSigns<A, B>
WEFT_INLINE bool equal(A a, B b) {
  using Wide = decltype(detail::wrapping(a + b));
  return detail::is_negative(a) == detail::is_negative(b) && static_cast<Wide>(a) == static_cast<Wide>(b);
}

template <class A, class B>
  requires detail::MixedSigns<A, B>
WEFT_INLINE bool less(A a, B b) {
  using Wide = decltype(detail::wrapping(a + b));
  return detail::is_negative(a) || (!detail::is_negative(b) && static_cast<Wide>(a) < static_cast<Wide>(b));
}

// clang-format off
template <class A, class B>
WEFT_INLINE auto not_equal(const A& a, const B& b) -> decltype(!equal(a, b)) { return !equal(a, b); }
template <class A, class B>
WEFT_INLINE auto greater(const A& a, const B& b) -> decltype(less(b, a)) { return less(b, a); }
template <class A, class B>
WEFT_INLINE auto less_equal(const A& a, const B& b) -> decltype(less(a, b)) { return less(a, b) || equal(a, b); }
template <class A, class B>
WEFT_INLINE auto greater_equal(const A& a, const B& b) -> decltype(less(b, a)) { return less_equal(b, a); }
// clang-format on

/// Shifting by the width or more, or by a negative count, shifts every bit out.
template <detail::Integer T>
WEFT_INLINE T left_shift(T x, T count) {
  return detail::wrapping(count) < 8 * sizeof(T) ? T(detail::wrapping(x) << count) : T{0};
}

template <detail::Integer T>
WEFT_INLINE T right_shift(T x, T count) {
  return detail::wrapping(count) < 8 * sizeof(T) ? T(x >> count) : detail::is_negative(x) ? T(-1) : T{0};
}

/// The quotient rounded toward zero. Dividing by 0 gives 0, and by -1 must not trap.
template <detail::Integer T>
WEFT_INLINE T truncated_quotient(T a, T b) {
  WEFT_AS_WRITTEN
  const bool negates = detail::is_negative(b) && b == T(-1);
  const T divisor = bitwise_or(b == 0, negates) ? T{1} : b;
  // A CPU has no vector instruction that divides integers, but they divide exactly enough at twice their width.
  using Wider = detail::Either<sizeof(T) <= 2, float, double>;
  using Divided = detail::Either<sizeof(T) <= 4 && !WEFT_DEVICE_PASS && !detail::may_reassociate, Wider, T>;
  const auto quotient = static_cast<T>(static_cast<Divided>(a) / static_cast<Divided>(divisor));
  return multiply(quotient, divisor == b ? T{1} : b);
}

/// The remainder with the dividend's sign. Dividing by 0 gives 0.
template <detail::Integer T>
WEFT_INLINE T fmod(T a, T b) {
  const T rest = subtract(a, multiply(truncated_quotient(a, b), b));
  return b == 0 ? T{0} : rest;
}

/// Whether truncating a quotient that leaves `rest` rounded it up.
template <detail::Ordered T>
WEFT_INLINE bool truncation_rounds_up(T rest, T divisor) {
  return bitwise_and(rest != 0, detail::is_negative(rest) != detail::is_negative(divisor));
}

/// The remainder with the divisor's sign.
template <detail::Ordered T>
WEFT_INLINE T mod(T a, T b) {
  const T rest = fmod(a, b);
  if constexpr (detail::Whole<T>) {
    // A choice would become a branch on the sign where the loop is scalar, as it is for 64 bits.
    return add(rest, bitwise_and(negative(T(truncation_rounds_up(rest, b))), b));
  } else {
    if (rest == 0) return copysign(T{0}, b);
    return truncation_rounds_up(rest, b) ? add(rest, b) : rest;
  }
}

template <detail::Integer T>
WEFT_INLINE T floor_divide(T a, T b) {
  return subtract(truncated_quotient(a, b), T(truncation_rounds_up(fmod(a, b), b)));
}

/// Not `floor(a / b)`, which is one too large when the quotient rounds up to a whole number.
template <std::floating_point T>
WEFT_INLINE T floor_divide(T a, T b) {
  const T rest = fmod(a, b);
  const T quotient = nearest_whole((a - rest) / b) - detail::convert<T>(truncation_rounds_up(rest, b));
  const T plain = a / b;
  const T whole = quotient == 0 ? copysign(T{0}, plain) : quotient;
  return b == 0 ? plain : whole;
}

/// A negative exponent gives the true power, truncated.
template <detail::Integer T>
WEFT_INLINE T pow(T base, T exponent) {
  if (detail::is_negative(exponent) && abs(base) != 1) return 0;
  T power = 1;
  // Four bits at a time, so that small exponents leave no branch to mispredict.
  for (auto bits = detail::wrapping(exponent); bits != 0;) {
    for (int bit = 0; bit < 4; ++bit, bits >>= 1U, base = square(base))
      power = multiply(power, add(T{1}, multiply(T(bits & 1U), subtract(base, T{1}))));
  }
  return power;
}

}  // namespace weft::math
