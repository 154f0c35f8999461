/// @file
/// Functions of `float` and `double`, with NumPy's names and special values.
#pragma once

#include <math.h>

#include "kernels/math/complex.hpp"

namespace weft::detail {
template <class T>
concept Real = std::is_same_v<T, float> || std::is_same_v<T, double>;
template <class T>
inline constexpr T infinity = static_cast<T>(__builtin_huge_val());
template <class T>
inline constexpr T not_a_number = static_cast<T>(__builtin_nan(""));
template <class T>
inline constexpr T pi = static_cast<T>(3.14159265358979323846);
template <class T>
inline constexpr T ln2 = static_cast<T>(0.69314718055994530942);
template <class T>
inline constexpr T ln10 = static_cast<T>(2.30258509299404568402);
template <class T>
WEFT_INLINE constexpr T by_precision(float narrow, double wide) {
  return sizeof(T) == 4 ? static_cast<T>(narrow) : static_cast<T>(wide);
}
}  // namespace weft::detail

namespace weft::math {
template <detail::Real T>
WEFT_INLINE T abs(T x) {
  if constexpr (sizeof(T) == 4)
    return ::fabsf(x);
  else
    return ::fabs(x);
}
template <detail::Real T>
WEFT_INLINE T sqrt(T x) {
  if constexpr (sizeof(T) == 4)
    return ::sqrtf(x);
  else
    return ::sqrt(x);
}
template <detail::Real T>
WEFT_INLINE T cbrt(T x) {
  if constexpr (sizeof(T) == 4)
    return ::cbrtf(x);
  else
    return ::cbrt(x);
}
template <detail::Real T>
WEFT_INLINE T exp(T x) {
  if constexpr (sizeof(T) == 4)
    return ::expf(x);
  else
    return ::exp(x);
}
template <detail::Real T>
WEFT_INLINE T exp2(T x) {
  if constexpr (sizeof(T) == 4)
    return ::exp2f(x);
  else
    return ::exp2(x);
}
template <detail::Real T>
WEFT_INLINE T expm1(T x) {
  if constexpr (sizeof(T) == 4)
    return ::expm1f(x);
  else
    return ::expm1(x);
}
template <detail::Real T>
WEFT_INLINE T log(T x) {
  if constexpr (sizeof(T) == 4)
    return ::logf(x);
  else
    return ::log(x);
}
template <detail::Real T>
WEFT_INLINE T log2(T x) {
  if constexpr (sizeof(T) == 4)
    return ::log2f(x);
  else
    return ::log2(x);
}
template <detail::Real T>
WEFT_INLINE T log10(T x) {
  if constexpr (sizeof(T) == 4)
    return ::log10f(x);
  else
    return ::log10(x);
}
template <detail::Real T>
WEFT_INLINE T log1p(T x) {
  if constexpr (sizeof(T) == 4)
    return ::log1pf(x);
  else
    return ::log1p(x);
}
template <detail::Real T>
WEFT_INLINE T sin(T x) {
  if constexpr (sizeof(T) == 4)
    return ::sinf(x);
  else
    return ::sin(x);
}
template <detail::Real T>
WEFT_INLINE T cos(T x) {
  if constexpr (sizeof(T) == 4)
    return ::cosf(x);
  else
    return ::cos(x);
}
template <detail::Real T>
WEFT_INLINE T tan(T x) {
  if constexpr (sizeof(T) == 4)
    return ::tanf(x);
  else
    return ::tan(x);
}
template <detail::Real T>
WEFT_INLINE T arcsin(T x) {
  if constexpr (sizeof(T) == 4)
    return ::asinf(x);
  else
    return ::asin(x);
}
template <detail::Real T>
WEFT_INLINE T arccos(T x) {
  if constexpr (sizeof(T) == 4)
    return ::acosf(x);
  else
    return ::acos(x);
}
template <detail::Real T>
WEFT_INLINE T arctan(T x) {
  if constexpr (sizeof(T) == 4)
    return ::atanf(x);
  else
    return ::atan(x);
}
template <detail::Real T>
WEFT_INLINE T sinh(T x) {
  if constexpr (sizeof(T) == 4)
    return ::sinhf(x);
  else
    return ::sinh(x);
}
template <detail::Real T>
WEFT_INLINE T cosh(T x) {
  if constexpr (sizeof(T) == 4)
    return ::coshf(x);
  else
    return ::cosh(x);
}
template <detail::Real T>
WEFT_INLINE T tanh(T x) {
  if constexpr (sizeof(T) == 4)
    return ::tanhf(x);
  else
    return ::tanh(x);
}
template <detail::Real T>
WEFT_INLINE T arcsinh(T x) {
  if constexpr (sizeof(T) == 4)
    return ::asinhf(x);
  else
    return ::asinh(x);
}
template <detail::Real T>
WEFT_INLINE T arccosh(T x) {
  if constexpr (sizeof(T) == 4)
    return ::acoshf(x);
  else
    return ::acosh(x);
}
template <detail::Real T>
WEFT_INLINE T arctanh(T x) {
  if constexpr (sizeof(T) == 4)
    return ::atanhf(x);
  else
    return ::atanh(x);
}
template <detail::Real T>
WEFT_INLINE T erf(T x) {
  if constexpr (sizeof(T) == 4)
    return ::erff(x);
  else
    return ::erf(x);
}
template <detail::Real T>
WEFT_INLINE T erfc(T x) {
  if constexpr (sizeof(T) == 4)
    return ::erfcf(x);
  else
    return ::erfc(x);
}
template <detail::Real T>
WEFT_INLINE T floor(T x) {
  if constexpr (sizeof(T) == 4)
    return ::floorf(x);
  else
    return ::floor(x);
}
template <detail::Real T>
WEFT_INLINE T ceil(T x) {
  if constexpr (sizeof(T) == 4)
    return ::ceilf(x);
  else
    return ::ceil(x);
}
template <detail::Real T>
WEFT_INLINE T trunc(T x) {
  if constexpr (sizeof(T) == 4)
    return ::truncf(x);
  else
    return ::trunc(x);
}
template <detail::Real T>
WEFT_INLINE T rint(T x) {
  if constexpr (sizeof(T) == 4)
    return ::rintf(x);
  else
    return ::rint(x);
}
template <detail::Real T>
WEFT_INLINE T pow(T x, T y) {
  if constexpr (sizeof(T) == 4)
    return ::powf(x, y);
  else
    return ::pow(x, y);
}
template <detail::Real T>
WEFT_INLINE T arctan2(T x, T y) {
  if constexpr (sizeof(T) == 4)
    return ::atan2f(x, y);
  else
    return ::atan2(x, y);
}
template <detail::Real T>
WEFT_INLINE T hypot(T x, T y) {
  if constexpr (sizeof(T) == 4)
    return ::hypotf(x, y);
  else
    return ::hypot(x, y);
}
template <detail::Real T>
WEFT_INLINE T copysign(T x, T y) {
  if constexpr (sizeof(T) == 4)
    return ::copysignf(x, y);
  else
    return ::copysign(x, y);
}
template <detail::Real T>
WEFT_INLINE T fmod(T x, T y) {
  if constexpr (sizeof(T) == 4)
    return ::fmodf(x, y);
  else
    return ::fmod(x, y);
}
template <detail::Real T>
WEFT_INLINE T nextafter(T x, T y) {
  if constexpr (sizeof(T) == 4)
    return ::nextafterf(x, y);
  else
    return ::nextafter(x, y);
}
template <detail::Real T>
WEFT_INLINE bool isnan(T x) {
  return x != x;
}
template <detail::Real T>
WEFT_INLINE bool isinf(T x) {
  return abs(x) == detail::infinity<T>;
}
template <detail::Real T>
WEFT_INLINE bool isfinite(T x) {
  return abs(x) < detail::infinity<T>;
}
template <detail::Real T>
WEFT_INLINE bool signbit(T x) {
  return copysign(T{1}, x) < 0;
}
template <detail::Real T>
WEFT_INLINE T rsqrt(T x) {
  return 1 / sqrt(x);
}
template <detail::Real T>
WEFT_INLINE T normcdf(T x) {
  return erfc(x * static_cast<T>(-0.70710678118654752440)) / 2;
}
template <detail::Real T>
WEFT_INLINE T sinc(T x) {
  return x == 0 ? 1 : sin(detail::pi<T> * x) / (detail::pi<T> * x);
}
template <detail::Real T>
WEFT_INLINE T deg2rad(T x) {
  return x * (detail::pi<T> / 180);
}
template <detail::Real T>
WEFT_INLINE T rad2deg(T x) {
  return x * (180 / detail::pi<T>);
}
template <detail::Real T>
WEFT_INLINE T angle(T x) {
  return arctan2(T{0}, x);
}
template <detail::Real T>
WEFT_INLINE Complex<T> expj(T x) {
  return {cos(x), sin(x)};
}
template <detail::Real T>
WEFT_INLINE T logaddexp(T x, T y) {
  return x == y ? x + detail::ln2<T> : detail::greater(x, y) + log1p(exp(-abs(x - y)));
}
}  // namespace weft::math
