/// @file
/// Everything in device code that differs between CUDA and HIP. `src/gpu/vendor.hpp` starts the host's side.
#pragma once

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Shuffles stay within groups of this many neighbouring threads. It divides every warp and wavefront, so a kernel
/// behaves alike on 32 lanes and on 64.
inline constexpr int shuffle_threads = 32;

}  // namespace weft::detail

#if WEFT_GPU_COMPILER

/// A function that only kernels call.
#define WEFT_DEVICE __device__ inline __attribute__((always_inline))

/// Declares a kernel whose blocks have at most `threads` threads.
#define WEFT_KERNEL(threads) __global__ void __launch_bounds__(threads)

/// The same, with registers limited so that `blocks` blocks fit on a multiprocessor.
#ifdef __HIP__
// HIP counts wavefronts per SIMD unit, of which a compute unit has four.
#define WEFT_KERNEL_RESIDENT(threads, blocks) \
  __global__ void __launch_bounds__(threads, ((threads) * (blocks) + 255) / 256)
#else
#define WEFT_KERNEL_RESIDENT(threads, blocks) __global__ void __launch_bounds__(threads, blocks)
#endif

namespace weft::detail {

/// Threads in a warp or wavefront of the code being generated. Host code asks `DeviceProperties::lanes`.
WEFT_DEVICE int lane_count() { return warpSize; }

/// Returns once the stream's earlier kernels have finished and their writes can be seen. In a `Grid` that starts
/// `early`, a thread must call it before it touches global memory.
WEFT_DEVICE void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// `value` with `change` applied to each of its 32-bit words.
template <class T, class Change>
WEFT_DEVICE T by_words(T value, const Change& change) {
  constexpr int word_count = (sizeof(T) + 3) / 4;
  unsigned words[word_count] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  WEFT_UNROLL
  for (unsigned& word : words) word = change(word);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

/// The value of the thread `distance` above this one in its group, or else its own. The whole group must call it.
template <class T>
WEFT_DEVICE T shuffle_down(T value, int distance) {
#ifdef __HIP__
  return by_words(value, [&](unsigned word) { return __shfl_down(word, distance, shuffle_threads); });
#else
  return by_words(value, [&](unsigned word) { return __shfl_down_sync(~0U, word, distance, shuffle_threads); });
#endif
}

/// The value of thread `member` in this one's team of `team` neighbours, which is a power of two. The whole group must
/// call it.
template <class T>
WEFT_DEVICE T shuffle_from(T value, int member, int team = shuffle_threads) {
#ifdef __HIP__
  return by_words(value, [&](unsigned word) { return __shfl(word, member, team); });
#else
  return by_words(value, [&](unsigned word) { return __shfl_sync(~0U, word, member, team); });
#endif
}

/// A bit for each lane whose `vote` is true. Every lane of the warp must call it.
WEFT_DEVICE std::uint64_t ballot(bool vote) {
#ifdef __HIP__
  return __ballot(static_cast<int>(vote));
#else
  return __ballot_sync(~0U, static_cast<int>(vote));
#endif
}

/// The block's dynamic shared memory, aligned to 16 bytes.
template <class T>
WEFT_DEVICE T* shared_memory() {
  extern __shared__ uint4 weft_shared_memory[];
  return reinterpret_cast<T*>(weft_shared_memory);
}

/// A byte of that memory as a number, which is cheaper to step than a pointer.
WEFT_DEVICE unsigned shared_address(int byte) {
#ifdef __CUDA_ARCH__
  return static_cast<unsigned>(__cvta_generic_to_shared(shared_memory<char>())) + byte;
#else
  return byte;
#endif
}

template <class T>
WEFT_DEVICE T& at_shared_address(unsigned address) {
#ifdef __CUDA_ARCH__
  return *static_cast<T*>(__cvta_shared_to_generic(address));
#else
  return *reinterpret_cast<T*>(shared_memory<char>() + address);
#endif
}

/// Starts copying an object of whole, aligned 16-byte words from global to shared memory, past the registers if it can.
template <class T>
WEFT_DEVICE void start_copy_to_shared(T* to, const T* from) {
  static_assert(alignof(T) % 16 == 0);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  WEFT_UNROLL
  for (unsigned byte = 0; byte < sizeof(T); byte += 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address + byte),
                 "l"(reinterpret_cast<const char*>(from) + byte)
                 : "memory");
  }
#else
  *to = *from;
#endif
}

/// The same for one number, which is aligned to its size of 4, 8 or 16 bytes.
template <class T>
WEFT_DEVICE void start_copy_of_number(T* to, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from), "n"(sizeof(T))
               : "memory");
#else
  *to = *from;
#endif
}

/// Asks for whole, aligned 16-byte words to be brought into the last-level cache, where the device can do so in bulk.
WEFT_DEVICE void prefetch_words([[maybe_unused]] std::uintptr_t first, [[maybe_unused]] unsigned bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
}

/// Waits for the copies that this thread started. A barrier then shows them to the block.
WEFT_DEVICE void finish_copies_to_shared() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Returns an integer or a pointer, and hides from the optimiser where it came from. Nothing is then computed from it
/// ahead of a loop, and a running address stays one addition.
template <class Word>
WEFT_INLINE Word opaque(Word value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof value == 8) {
    asm("" : "+l"(value));
  } else {
    asm("" : "+r"(value));
  }
#endif
  return value;
}

/// The value of an IEEE half's bits.
WEFT_DEVICE float half_to_float(std::uint16_t bits) {
#ifdef __HIP__
  return static_cast<float>(bit_cast<_Float16>(bits));
#else
  float value = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#endif
}

/// The bits of the nearest IEEE half.
WEFT_DEVICE std::uint16_t float_to_half(float value) {
#ifdef __HIP__
  return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
#else
  std::uint16_t bits = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#endif
}

/// Sine and cosine from the special-function unit: within about 1e-6 on [-pi, pi], and worse in proportion beyond.
WEFT_DEVICE void fast_sincos(float radians, float& sine, float& cosine) {
  sine = __sinf(radians);
  cosine = __cosf(radians);
}

}  // namespace weft::detail

#endif
