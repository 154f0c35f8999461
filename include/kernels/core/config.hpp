/// @file
/// The macros and basic types that let one source serve the host, CUDA and HIP.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define WEFT_GPU_COMPILER 1
#define WEFT_FN __host__ __device__
#else
/// 1 in a file that is compiled as CUDA or HIP.
#define WEFT_GPU_COMPILER 0
/// Marks a functor's call operator, or a lambda, as callable on the host and on the GPU.
#define WEFT_FN
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define WEFT_DEVICE_PASS 1
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_NO_UNROLL _Pragma("unroll 1")
#else
/// 1 while the compiler generates GPU code.
#define WEFT_DEVICE_PASS 0
/// Unrolls the next loop in GPU code, which keeps the arrays that it indexes in registers.
#define WEFT_UNROLL
/// Keeps the next loop rolled in GPU code.
#define WEFT_NO_UNROLL
#endif

// A loop of ours that cannot be vectorised or unrolled around a user's formula is not the user's mistake. Clang reports
// it where the loop is, so this cannot be scoped.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#ifdef __NVCC__
#define WEFT_MAY_CALL_HOST_CODE _Pragma("nv_exec_check_disable")
#else
/// Lets the next template, which is for both sides, call a host-only function when only the host uses it.
#define WEFT_MAY_CALL_HOST_CODE
#endif

/// A function for both sides that is always inlined, as the body of a vectorised loop must be.
#define WEFT_INLINE WEFT_FN inline __attribute__((always_inline))

/// `WEFT_INLINE` for a function that calls a user's functor, which it inlines too. Under GCC it must not be
/// `always_inline`: the ordinary callees of such a function are compiled too late for `flatten` to reach them.
#if defined(__clang__) || WEFT_DEVICE_PASS
#define WEFT_FLATTEN WEFT_INLINE __attribute__((flatten))
#else
#define WEFT_FLATTEN WEFT_FN inline __attribute__((flatten))
#endif

namespace weft {

/// Every extent, index and stride.
/// @ingroup tensors
using index_t = std::int64_t;

/// The most axes that a tensor or an expression can have.
/// @ingroup tensors
inline constexpr int max_rank = 8;

namespace detail {

#ifdef WEFT_HAS_GPU
inline constexpr bool has_gpu_backend = true;
#else
inline constexpr bool has_gpu_backend = false;
#endif

/// Delays a `static_assert` until its template is used.
template <class...>
inline constexpr bool never = false;

template <class T>
WEFT_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WEFT_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
WEFT_INLINE constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

template <class To, class From>
WEFT_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
#if WEFT_DEVICE_PASS
  To to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return to;
#else
  return __builtin_bit_cast(To, from);
#endif
}

}  // namespace detail
}  // namespace weft
