/// @file
/// Narrows the results of 4-byte comparisons to `bool`, for a loop that GCC compiles for AVX2.
///
/// GCC halves the lanes twice, and masks and permutes them each time. Merging four vectors at once takes half the work.
#pragma once

#include "kernels/host/parted.hpp"

#if WEFT_AVX2_BLOCKS

namespace weft::detail {

/// A block of results of any other type is written in place.
template <class T>
struct Narrowed {
  T* first;

  void set(index_t i, const T& value) { first[i] = value; }
  void finish() const {}
};

template <>
struct Narrowed<bool> {
  bool* first;
  alignas(32) std::int32_t masks[avx2_block];

  explicit Narrowed(bool* to) : first(to) {}

  void set(index_t i, bool value) { masks[i] = value ? -1 : 0; }

  void finish() const {
    using Words __attribute__((vector_size(32))) = std::int32_t;
    using Bytes __attribute__((vector_size(32))) = std::int8_t;
    for (int i = 0; i < avx2_block; i += 32) {
      Words four[4];
      __builtin_memcpy(four, masks + i, sizeof(four));
      // Each vector gives one byte of every word. The two shuffles put the bytes in order.
      const Words merged = (four[0] & 1) | (four[1] & 1 << 8) | (four[2] & 1 << 16) | (four[3] & 1 << 24);
      const Bytes turned = __builtin_shuffle(reinterpret_cast<Bytes>(merged),
                                             Bytes{0,  4,  8,  12, 1,  5,  9,  13, 2,  6,  10, 14, 3,  7,  11, 15,
                                                   16, 20, 24, 28, 17, 21, 25, 29, 18, 22, 26, 30, 19, 23, 27, 31});
      const Words in_order = __builtin_shuffle(reinterpret_cast<Words>(turned), Words{0, 4, 1, 5, 2, 6, 3, 7});
      __builtin_memcpy(first + i, &in_order, sizeof(in_order));
    }
  }
};

}  // namespace weft::detail

#endif
