/// @file
/// The platform's maths library, declared so that loops over its functions vectorise where they can.
#pragma once

#include "kernels/math/floating.hpp"

// glibc's libmvec holds vector forms of these functions, but <math.h> announces them only under -ffast-math. A second
// name for each symbol announces them to GCC for our calls alone. libm's linker script brings in libmvec.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__UCLIBC__) && __GLIBC_MINOR__ >= 22
#define WEFT_HAS_LIBMVEC 1
#else
/// Whether the C library has libmvec.
#define WEFT_HAS_LIBMVEC 0
#endif
#if WEFT_HAS_LIBMVEC && !defined(__clang__)
#define WEFT_LIBMVEC __GLIBC_MINOR__
#else
#define WEFT_LIBMVEC 0
#endif

#if WEFT_DEVICE_PASS
#define WEFT_LIBM_NAME(name) ::name
#else
#define WEFT_LIBM_NAME(name) __builtin_##name
#endif

#define WEFT_LIBM_PLAIN_1(name)                                          \
  WEFT_INLINE float name(float x) { return WEFT_LIBM_NAME(name##f)(x); } \
  WEFT_INLINE double name(double x) { return WEFT_LIBM_NAME(name)(x); }

#define WEFT_LIBM_PLAIN_2(name)                                                      \
  WEFT_INLINE float name(float x, float y) { return WEFT_LIBM_NAME(name##f)(x, y); } \
  WEFT_INLINE double name(double x, double y) { return WEFT_LIBM_NAME(name)(x, y); }

#define WEFT_LIBM_ALIAS(T, symbol, ...) \
  extern "C" __attribute__((simd("notinbranch"), const)) T weft_vector_##symbol(__VA_ARGS__) noexcept __asm__(#symbol);

#define WEFT_LIBM_VECTOR_1(name)                                       \
  WEFT_LIBM_ALIAS(float, name##f, float)                               \
  WEFT_LIBM_ALIAS(double, name, double)                                \
  WEFT_INLINE float name(float x) { return weft_vector_##name##f(x); } \
  WEFT_INLINE double name(double x) { return weft_vector_##name(x); }

#define WEFT_LIBM_VECTOR_2(name)                                                   \
  WEFT_LIBM_ALIAS(float, name##f, float, float)                                    \
  WEFT_LIBM_ALIAS(double, name, double, double)                                    \
  WEFT_INLINE float name(float x, float y) { return weft_vector_##name##f(x, y); } \
  WEFT_INLINE double name(double x, double y) { return weft_vector_##name(x, y); }

// By the release of glibc 2 that added the vector form.
#if WEFT_LIBMVEC >= 22 && !WEFT_DEVICE_PASS
#define WEFT_LIBM_SINCE_22(arity, name) WEFT_LIBM_VECTOR_##arity(name)
#else
#define WEFT_LIBM_SINCE_22(arity, name) WEFT_LIBM_PLAIN_##arity(name)
#endif
#if WEFT_LIBMVEC >= 35 && !WEFT_DEVICE_PASS
#define WEFT_LIBM_SINCE_35(arity, name) WEFT_LIBM_VECTOR_##arity(name)
#else
#define WEFT_LIBM_SINCE_35(arity, name) WEFT_LIBM_PLAIN_##arity(name)
#endif

namespace weft::detail::libm {

WEFT_LIBM_SINCE_22(1, cos)
WEFT_LIBM_SINCE_22(1, exp)
WEFT_LIBM_SINCE_22(1, log)
WEFT_LIBM_SINCE_22(1, sin)
WEFT_LIBM_SINCE_35(1, acos)
WEFT_LIBM_SINCE_35(1, acosh)
WEFT_LIBM_SINCE_35(1, asin)
WEFT_LIBM_SINCE_35(1, asinh)
WEFT_LIBM_SINCE_35(1, atan)
WEFT_LIBM_SINCE_35(1, atanh)
WEFT_LIBM_SINCE_35(1, cbrt)
WEFT_LIBM_SINCE_35(1, cosh)
WEFT_LIBM_SINCE_35(1, erf)
WEFT_LIBM_SINCE_35(1, erfc)
WEFT_LIBM_SINCE_35(1, exp2)
WEFT_LIBM_SINCE_35(1, expm1)
WEFT_LIBM_SINCE_35(1, log10)
WEFT_LIBM_SINCE_35(1, log1p)
WEFT_LIBM_SINCE_35(1, log2)
WEFT_LIBM_SINCE_35(1, sinh)
WEFT_LIBM_SINCE_35(1, tan)
WEFT_LIBM_SINCE_35(1, tanh)
WEFT_LIBM_SINCE_35(2, atan2)
WEFT_LIBM_PLAIN_1(fabs)
WEFT_LIBM_PLAIN_1(ceil)
WEFT_LIBM_PLAIN_1(floor)
WEFT_LIBM_PLAIN_1(rint)
WEFT_LIBM_PLAIN_1(trunc)
WEFT_LIBM_PLAIN_2(copysign)
WEFT_LIBM_PLAIN_2(fmod)

#if WEFT_LIBMVEC && !WEFT_DEVICE_PASS
// Its vector forms are in src/host/vector_pow.cpp.
WEFT_LIBM_ALIAS(float, weft_powf, float, float)
WEFT_LIBM_ALIAS(double, weft_pow, double, double)
WEFT_INLINE float pow(float x, float y) { return weft_vector_weft_powf(x, y); }
WEFT_INLINE double pow(double x, double y) { return weft_vector_weft_pow(x, y); }
#else
WEFT_LIBM_PLAIN_2(pow)
#endif

// The duty to set errno keeps a square root scalar, and no function attribute lifts it.
#if WEFT_DEVICE_PASS
WEFT_LIBM_PLAIN_1(sqrt)
#elif defined(__clang__)
#if __has_builtin(__builtin_elementwise_sqrt)
template <Real T>
WEFT_INLINE T sqrt(T x) {
  return __builtin_elementwise_sqrt(x);
}
#else
WEFT_LIBM_PLAIN_1(sqrt)
#endif
#else
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1835  // nvcc does not know this use of the attribute, but hands it on to GCC
#endif
// A call through such a pointer is declared to have no side effects, and still becomes the instruction.
typedef float (*PureFloatFunction)(float) __attribute__((const));     // NOLINT(modernize-use-using)
typedef double (*PureDoubleFunction)(double) __attribute__((const));  // NOLINT(modernize-use-using)
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

WEFT_INLINE float sqrt(float x) {
  auto root = reinterpret_cast<PureFloatFunction>(&__builtin_sqrtf);
  return root(x);
}

WEFT_INLINE double sqrt(double x) {
  auto root = reinterpret_cast<PureDoubleFunction>(&__builtin_sqrt);
  return root(x);
}
#endif

}  // namespace weft::detail::libm

#undef WEFT_LIBM_NAME
#undef WEFT_LIBM_PLAIN_1
#undef WEFT_LIBM_PLAIN_2
#undef WEFT_LIBM_ALIAS
#undef WEFT_LIBM_VECTOR_1
#undef WEFT_LIBM_VECTOR_2
#undef WEFT_LIBM_SINCE_22
#undef WEFT_LIBM_SINCE_35
#undef WEFT_LIBMVEC
