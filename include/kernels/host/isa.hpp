/// @file
/// Compiles a loop for several instruction sets, and picks one at run time.
#pragma once

#include "kernels/core/config.hpp"

/// Declares that the next loop's iterations are independent.
#if WEFT_DEVICE_PASS
#define WEFT_SIMD
#elif defined(__clang__)
#define WEFT_SIMD _Pragma("clang loop vectorize(assume_safety)")
#else
#define WEFT_SIMD _Pragma("omp simd")
#endif

namespace weft::detail {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

/// The widest instruction set that this processor runs, capped by the environment variable `WEFT_ISA`.
Isa host_isa();

const char* name_of(Isa isa);

/// Copies of the function `Body`, with all that it calls inlined, for each instruction set.
template <auto Body>
struct Multiversioned;

template <class Result, class... Parameters, Result (*Body)(Parameters...)>
struct Multiversioned<Body> {
  __attribute__((flatten)) static Result baseline(Parameters... arguments) { return Body(arguments...); }

#if defined(__x86_64__) && !WEFT_DEVICE_PASS
  __attribute__((flatten, target("avx2,fma,f16c,bmi2"))) static Result avx2(Parameters... arguments) {
    return Body(arguments...);
  }

  __attribute__((flatten, target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c,bmi2"))) static Result avx512(
      Parameters... arguments) {
    return Body(arguments...);
  }
#endif

  /// The copy for this processor.
  static auto best() -> Result (*)(Parameters...) {
#if defined(__x86_64__) && !WEFT_DEVICE_PASS
    if (host_isa() == Isa::avx512) return avx512;
    if (host_isa() == Isa::avx2) return avx2;
#endif
    return baseline;
  }
};

}  // namespace weft::detail
