/// @file
/// The constants and bit patterns of `float` and `double`.
#pragma once

#include <type_traits>

#include "kernels/core/config.hpp"

namespace weft::detail {

/// The two types that floating-point functions compute in.
template <class T>
concept Real = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// The unsigned integer as wide as `T`.
template <Real T>
using WordOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <Real T>
inline constexpr unsigned fraction_width = sizeof(T) == 4 ? 23 : 52;
template <Real T>
inline constexpr int exponent_bias = sizeof(T) == 4 ? 127 : 1023;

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

/// Whether the compiler may turn x + c - c into x, as it does under -ffast-math or in the x87's wide registers.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FLT_EVAL_METHOD__ > 0
constexpr bool may_reassociate = true;
#else
constexpr bool may_reassociate = false;
#endif

// Clang may reassociate with none of those macros defined.
#if defined(__clang__) && !defined(__NVCC__) && __clang_major__ >= 18
#define WEFT_AS_WRITTEN _Pragma("clang fp reassociate(off) reciprocal(off)")
#elif defined(__clang__) && !defined(__NVCC__)
#define WEFT_AS_WRITTEN _Pragma("clang fp reassociate(off)")
#else
/// Starts a function whose arithmetic is exact only as it is written.
#define WEFT_AS_WRITTEN
#endif

/// `narrow` if `T` is `float`, else `wide`.
template <Real T>
WEFT_INLINE constexpr T by_precision(float narrow, double wide) {
  return sizeof(T) == 4 ? static_cast<T>(narrow) : static_cast<T>(wide);
}

/// x without the lower half of its bits.
template <Real T>
WEFT_INLINE T high_half(T x) {
  return bit_cast<T>(bit_cast<WordOf<T>>(x) & ~WordOf<T>{0} << (sizeof(T) == 4 ? 12U : 27U));
}

/// A square as the sum of an exact part and a much smaller one.
template <Real T>
struct SplitSquare {
  T exact;
  T rest;
};

/// x^2 to half as many bits again as `T` holds, with or without fused multiply-add.
template <Real T>
WEFT_INLINE SplitSquare<T> split_square(T x) {
  const T high = high_half(x);
  return {high * high, (x - high) * (x + high)};
}

}  // namespace weft::detail
