/// @file
/// Functions of `float` and `double`, with NumPy's names and special values.
///
/// They avoid branches, so that the host's loops vectorise: both sides of a choice are computed before it is made.
#pragma once

#include "kernels/math/complex.hpp"
#include "kernels/math/fitted.hpp"

namespace weft::math {

/// The magnitude.
template <detail::Real T>
WEFT_INLINE T abs(T x) {
  return detail::libm::fabs(x);
}

/// The magnitude of x with the sign of y.
template <detail::Real T>
WEFT_INLINE T copysign(T x, T y) {
  return detail::libm::copysign(x, y);
}

/// Whether x is NaN.
template <detail::Real T>
WEFT_INLINE bool isnan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// Whether x is infinite.
template <detail::Real T>
WEFT_INLINE bool isinf(T x) {
  return abs(x) == detail::infinity<T>;
}

/// Whether x is neither infinite nor NaN.
template <detail::Real T>
WEFT_INLINE bool isfinite(T x) {
  return abs(x) < detail::infinity<T>;
}

/// Whether the sign bit is set, as it is in -0.
template <detail::Real T>
WEFT_INLINE bool signbit(T x) {
  if constexpr (sizeof(T) == 4) return detail::bit_cast<std::int32_t>(x) < 0;
  return copysign(T{1}, x) < 0;  // SSE2 cannot compare 8-byte integers
}

/// The nearest integer, with ties to even.
template <detail::Real T>
WEFT_INLINE T rint(T x) {
  return detail::libm::rint(x);
}

/// `rint` for use inside longer functions, which then stay vectorised with SSE2 alone.
template <detail::Real T>
WEFT_INLINE T nearest_whole(T x) {
  WEFT_AS_WRITTEN
  if constexpr (WEFT_DEVICE_PASS || detail::may_reassociate) return rint(x);
  // Numbers from `whole` up have no fraction.
  const T whole = detail::by_precision<T>(0x1p23F, 0x1p52);
  const T shift = abs(x) < whole ? whole : T{0};
  return copysign(abs(x) + shift - shift, x);
}

/// The greatest integer that is not above x.
template <detail::Real T>
WEFT_INLINE T floor(T x) {
  return detail::libm::floor(x);
}

/// The least integer that is not below x.
template <detail::Real T>
WEFT_INLINE T ceil(T x) {
  return detail::libm::ceil(x);
}

/// The integer part.
template <detail::Real T>
WEFT_INLINE T trunc(T x) {
  return detail::libm::trunc(x);
}

/// The remainder of x / y, with the sign of x.
template <detail::Real T>
WEFT_INLINE T fmod(T x, T y) {
  WEFT_AS_WRITTEN
  if constexpr (WEFT_DEVICE_PASS || detail::may_reassociate) return detail::libm::fmod(x, y);
  const double divisor = abs(y);
  double rest = abs(x);
  if constexpr (sizeof(T) == 8) {
    // A quotient of 24 bits times either half of the divisor is exact. The C library may find it a bit at a time.
    // Near the ends of the range, a product might overflow or be flushed to zero.
    const double quotient = nearest_whole(rest / divisor);
    if (!(quotient < 0x1p24 && rest < 0x1p1023 && divisor > 0x1p-960)) return detail::libm::fmod(x, y);
    const double high = detail::high_half(divisor);
    rest = (rest - quotient * high) - quotient * (divisor - high);
  } else {
    // Long division that vectorises. A digit of 28 bits times a float is exact in double, and ten span every quotient.
    double unit = divisor * 0x1p252;
    double per_unit = 1 / unit;
    for (int digit = 0; digit < 10; ++digit, unit *= 0x1p-28, per_unit *= 0x1p28)
      rest -= nearest_whole(rest * per_unit) * unit;
  }
  const T remainder = copysign(static_cast<T>(rest + (rest < 0 ? divisor : 0)), x);
  return abs(x) < abs(y) ? x : remainder;
}

/// The neighbour of x in the direction of y.
template <detail::Real T>
WEFT_INLINE T nextafter(T x, T y) {
  using Word = detail::WordOf<T>;
  const T origin = x == 0 ? copysign(x, y) : x;
  const bool outwards = copysign(T{1}, origin) * y > abs(x);
  const T neighbour = detail::bit_cast<T>(detail::bit_cast<Word>(origin) + (outwards ? Word{1} : ~Word{0}));
  const T unmoved = x == y ? y : x + y;
  return detail::lesser(x, y) < detail::greater(x, y) ? neighbour : unmoved;
}

/// The square root.
template <detail::Real T>
WEFT_INLINE T sqrt(T x) {
  return detail::libm::sqrt(x);
}

/// 1 / sqrt(x).
template <detail::Real T>
WEFT_INLINE T rsqrt(T x) {
#if WEFT_DEVICE_PASS
  if constexpr (sizeof(T) == 4) {
    return ::rsqrtf(x);
  } else {
    return ::rsqrt(x);
  }
#else
  return 1 / sqrt(x);
#endif
}

/// sqrt(x^2 + y^2), without overflow or underflow on the way. It is infinite if either is, even beside a NaN.
template <detail::Real T>
WEFT_INLINE T hypot(T x, T y) {
  // The exponent's top two bits pick a quarter of the range. Its middle is a unit in which the squares are safe.
  using Word = detail::WordOf<T>;
  constexpr int top = 8 * sizeof(T) - 4;
  const Word unit = (detail::bit_cast<Word>(abs(x) + abs(y)) & Word{6} << top) | Word{1} << top;
  const T scale = detail::bit_cast<T>(2 * detail::bit_cast<Word>(T{1}) - unit);
  const T length = sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) * detail::bit_cast<T>(unit);
  return isinf(x) || isinf(y) ? detail::infinity<T> : length;
}

#define WEFT_FITTED(name, c_name, condition) \
  template <detail::Real T>                  \
  WEFT_INLINE T name(T x) {                  \
    if constexpr (condition) {               \
      return detail::fitted::name(x);        \
    } else {                                 \
      return detail::libm::c_name(x);        \
    }                                        \
  }

/// @name Weft's own functions where they are faster, under NumPy's names
/// @{
WEFT_FITTED(exp, exp, sizeof(T) == 4 ? detail::fitted::used_in_any_order : detail::fitted::used_in_order)
WEFT_FITTED(log, log, sizeof(T) == 4 && detail::fitted::used_in_any_order)
WEFT_FITTED(erfc, erfc, sizeof(T) == 4 && detail::fitted::used_in_any_order)
WEFT_FITTED(log1p, log1p, sizeof(T) == 4 && detail::fitted::used_in_order)
WEFT_FITTED(arccosh, acosh, sizeof(T) == 4 && detail::fitted::used_in_order)
WEFT_FITTED(tanh, tanh, detail::fitted::used_in_order)
/// @}

#undef WEFT_FITTED

#define WEFT_FROM_LIBM(name, c_name) \
  template <detail::Real T>          \
  WEFT_INLINE T name(T x) {          \
    return detail::libm::c_name(x);  \
  }

/// @name The platform's functions under NumPy's names
/// @{
WEFT_FROM_LIBM(cbrt, cbrt)
WEFT_FROM_LIBM(erf, erf)
WEFT_FROM_LIBM(exp2, exp2)
WEFT_FROM_LIBM(expm1, expm1)
WEFT_FROM_LIBM(log2, log2)
WEFT_FROM_LIBM(log10, log10)
WEFT_FROM_LIBM(sin, sin)
WEFT_FROM_LIBM(cos, cos)
WEFT_FROM_LIBM(tan, tan)
WEFT_FROM_LIBM(arcsin, asin)
WEFT_FROM_LIBM(arccos, acos)
WEFT_FROM_LIBM(arctan, atan)
WEFT_FROM_LIBM(sinh, sinh)
WEFT_FROM_LIBM(cosh, cosh)
WEFT_FROM_LIBM(arcsinh, asinh)
WEFT_FROM_LIBM(arctanh, atanh)
/// @}

#undef WEFT_FROM_LIBM

/// x^y.
template <detail::Real T>
WEFT_INLINE T pow(T x, T y) {
  // The host's vector routine makes this test itself, since GCC vectorises no call under a condition.
  if (WEFT_DEVICE_PASS && y == 2) return x * x;
  return detail::libm::pow(x, y);
}

/// The angle of the point (x, y), in [-pi, pi].
template <detail::Real T>
WEFT_INLINE T arctan2(T y, T x) {
  return detail::libm::atan2(y, x);
}

/// The phase of a real number: pi if its sign bit is set, else 0.
template <detail::Real T>
WEFT_INLINE T angle(T x) {
  const T phase = signbit(x) ? detail::pi<T> : T{0};
  return isnan(x) ? x : phase;
}

/// cos(x) + i sin(x).
template <detail::Real T>
WEFT_INLINE Complex<T> expj(T x) {
#if WEFT_DEVICE_PASS
  Complex<T> unit;
  if constexpr (sizeof(T) == 4) {
    ::sincosf(x, &unit.im, &unit.re);
  } else {
    ::sincos(x, &unit.im, &unit.re);
  }
  return unit;
#else
  return {cos(x), sin(x)};
#endif
}

/// The standard normal distribution function, accurate in relative terms far into the lower tail.
template <detail::Real T>
WEFT_INLINE T normcdf(T x) {
  if constexpr (sizeof(T) == 4) {
    return detail::fitted::normcdf(x);
  } else {
#if WEFT_DEVICE_PASS
    return ::normcdf(x);
#else
    // The tail falls as e^(-t^2), so rounding t = x / sqrt(2) would cost up to 1500 ulp if its square were not
    // corrected.
    constexpr T root_half = 0.70710678118654752440;
    const T a = detail::lesser(detail::greater(-x, T{0}), T{40});
    const auto wanted = detail::split_square(a);
    const auto rounded = detail::split_square(a * root_half);
    return erfc(-x * root_half) * (0.5 - 0.5 * ((wanted.exact / 2 - rounded.exact) + (wanted.rest / 2 - rounded.rest)));
#endif
  }
}

/// sin(pi x) / (pi x), which is 1 at 0 and exactly 0 at the other integers.
template <detail::Real T>
WEFT_INLINE T sinc(T x) {
  const T a = detail::greater(abs(x), T{0x1p-40});
  const T turn = a - 2 * nearest_whole(a / 2);
  const T folded = copysign(detail::lesser(abs(turn), 1 - abs(turn)), turn);
  return sin(detail::pi<T> * folded) / (detail::pi<T> * a);
}

/// log(e^x + e^y), without overflow.
template <detail::Real T>
WEFT_INLINE T logaddexp(T x, T y) {
  const T gap = x == y ? T{0} : abs(x - y);  // equal infinities have no difference
  return detail::greater(x, y) + log1p(exp(-gap));
}

/// Degrees to radians.
template <detail::Real T>
WEFT_INLINE T deg2rad(T x) {
  return x * static_cast<T>(detail::pi<double> / 180);
}

/// Radians to degrees.
template <detail::Real T>
WEFT_INLINE T rad2deg(T x) {
  return x * static_cast<T>(180 / detail::pi<double>);
}

}  // namespace weft::math
