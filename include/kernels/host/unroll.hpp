/// @file
/// Unrolling for the host's hand-vectorised kernels, and for code that they share with a GPU.
#pragma once

#include "kernels/core/config.hpp"

/// Unrolls the next loop on both sides, which keeps a short array in registers. A sanitizer keeps arrays in memory
/// anyway, and takes minutes to instrument the copies.
#if WEFT_GPU_COMPILER || defined(__SANITIZE_ADDRESS__)
#define WEFT_UNROLL_FULLY WEFT_UNROLL
#else
#define WEFT_UNROLL_FULLY _Pragma("GCC unroll 32")
#endif
