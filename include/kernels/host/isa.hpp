/// @file
/// Compiles a loop for several instruction sets, and picks one at run time.
#pragma once

#include <type_traits>

#include "kernels/core/config.hpp"

/// Declares that the next loop's iterations are independent.
#if WEFT_DEVICE_PASS
#define WEFT_SIMD
#elif defined(__clang__)
#define WEFT_SIMD _Pragma("clang loop vectorize(assume_safety)")
#else
#define WEFT_SIMD _Pragma("GCC ivdep")
#endif

// Under GCC the copies below have options of their own, which change no result and leave the user's file alone:
//   O3                 vectorises in a file built with -O2 too
//   no-trapping-math   lets both sides of a choice be computed, since nobody reads the exception flags
//   no-tree-sink...    keep a call from being moved or copied into a branch, where it has no vector form
//   schedule-insns...  overlap independent chains of instructions
#ifdef __clang__
#define WEFT_COPY __attribute__((flatten))
#define WEFT_HOST_FLATTEN inline __attribute__((always_inline, flatten))
#define WEFT_FULL_WIDTH __attribute__((min_vector_width(512)))
#else
#ifdef __SANITIZE_ADDRESS__  // whose checks make those options slow to compile
#define WEFT_COPY __attribute__((flatten, noclone))
#else
#define WEFT_COPY                                                                                     \
  __attribute__((flatten, noclone,                                                                    \
                 optimize("O3", "no-trapping-math", "no-tree-sink", "no-thread-jumps", "no-tree-pre", \
                          "no-split-paths", "schedule-insns", "sched-pressure")))
#endif
#define WEFT_HOST_FLATTEN inline  // see WEFT_FLATTEN
#define WEFT_FULL_WIDTH __attribute__((target("prefer-vector-width=512")))
#endif

// A function with no floating-point value of its own adopts the floating-point options of what it inlines: hence
// `anchor`. And only `flatten` inlines across different options, provided that neither side has been cloned.
#if defined(__clang__) || WEFT_DEVICE_PASS
#define WEFT_RUN_BODY return Body(arguments...)
#else
#define WEFT_RUN_BODY                  \
  float anchor = 0;                    \
  __asm__ volatile("" : "=r"(anchor)); \
  return flattened(arguments...)
#endif

namespace weft::detail {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

/// The widest instruction set that this processor runs, capped by the environment variable `WEFT_ISA`.
Isa host_isa();

const char* name_of(Isa isa);

/// Calls `step(i)` for independent i below `count`, with two vectors of `Element` in flight.
///
/// A long formula is one chain of dependent instructions, too long for the processor to overlap with the next.
template <class Element, class Step>
WEFT_HOST_FLATTEN void for_each_paired(index_t count, Step step) {
#if WEFT_DEVICE_PASS
  for (index_t i = 0; i < count; ++i) step(i);
#elif defined(__clang__)
#pragma clang loop vectorize(assume_safety) interleave_count(2)
  for (index_t i = 0; i < count; ++i) step(i);
#else
  // GCC sizes an iteration by the loop's narrowest type, so this keeps a checksum half as wide as the elements.
  using Narrow = std::conditional_t<alignof(Element) >= 8, std::uint32_t, std::uint16_t>;
  Narrow checksum = 0;
  Narrow tick = 0;
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) {
    step(i);
    if constexpr (sizeof(Narrow) < sizeof(Element)) checksum ^= ++tick;
  }
  __asm__ volatile("" : : "r"(checksum));
#endif
}

/// Copies of the function `Body`, with all that it calls inlined, for each instruction set.
///
/// Clang's `flatten` goes one call deep, and GCC's may miss an ordinary function that a `WEFT_INLINE` one calls.
/// `WEFT_FLATTEN` on the caller solves both.
template <auto Body>
struct Multiversioned;

template <class Result, class... Parameters, Result (*Body)(Parameters...)>
struct Multiversioned<Body> {
  WEFT_COPY static Result baseline(Parameters... arguments) { WEFT_RUN_BODY; }

#if defined(__x86_64__) && !WEFT_DEVICE_PASS
  WEFT_COPY __attribute__((target("avx2,fma,f16c,bmi2"))) static Result avx2(Parameters... arguments) { WEFT_RUN_BODY; }

  WEFT_COPY WEFT_FULL_WIDTH __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c,bmi2"))) static Result
  avx512(Parameters... arguments) {
    WEFT_RUN_BODY;
  }
#endif

  /// The copy for `isa`.
  static auto copy_for([[maybe_unused]] Isa isa) -> Result (*)(Parameters...) {
#if defined(__x86_64__) && !WEFT_DEVICE_PASS
    if (isa == Isa::avx512) return avx512;
    if (isa == Isa::avx2) return avx2;
#endif
    return baseline;
  }

  /// The copy for this processor.
  static auto best() -> Result (*)(Parameters...) { return copy_for(host_isa()); }

#ifndef __clang__
 private:
  __attribute__((flatten, noclone, no_icf)) static Result flattened(Parameters... arguments) {
    return Body(arguments...);
  }
#endif
};

}  // namespace weft::detail

#undef WEFT_COPY
#undef WEFT_HOST_FLATTEN
#undef WEFT_FULL_WIDTH
#undef WEFT_RUN_BODY
