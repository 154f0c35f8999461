/// @file
/// Parts pairs of 4-byte words, such as complex floats, into two halves for a loop that GCC compiles for AVX2.
///
/// GCC does that with two permutations across the whole vector for each half, which some processors run
/// slowly. One shuffle within the vector's halves and one of 64-bit words do the same.
#pragma once

#include "kernels/math/complex.hpp"

#if defined(__x86_64__) && !defined(__clang__) && !WEFT_DEVICE_PASS
#define WEFT_AVX2_BLOCKS 1

namespace weft::detail {

/// Copies the first or the second word of each of eight pairs of 4-byte words.
template <int Part>
void copy_eight_parts(void* to, const void* pairs) {
  using Floats __attribute__((vector_size(32))) = float;
  using Picks __attribute__((vector_size(32))) = std::int32_t;
  using Pairs __attribute__((vector_size(32))) = std::int64_t;
  Floats low;
  Floats high;
  __builtin_memcpy(&low, pairs, sizeof(low));
  __builtin_memcpy(&high, static_cast<const char*>(pairs) + sizeof(low), sizeof(high));
  const Floats picked = __builtin_shuffle(low, high, Picks{0, 2, 8, 10, 4, 6, 12, 14} + Part);
  const Pairs in_order = __builtin_shuffle(reinterpret_cast<Pairs>(picked), Pairs{0, 2, 1, 3});
  __builtin_memcpy(to, &in_order, sizeof(in_order));
}

/// GCC unrolls a loop over a shorter block completely, and then fails to vectorise it.
inline constexpr int avx2_block = 64;

/// A block of any other type is read in place.
template <class T>
struct Parted {
  const T* first;

  const T& operator[](index_t i) const { return first[i]; }
};

template <>
struct Parted<Complex<float>> {
  alignas(32) float parts[2][avx2_block];

  explicit Parted(const Complex<float>* first) {
    for (int i = 0; i < avx2_block; i += 8) {
      copy_eight_parts<0>(parts[0] + i, first + i);
      copy_eight_parts<1>(parts[1] + i, first + i);
    }
  }

  Complex<float> operator[](index_t i) const { return {parts[0][i], parts[1][i]}; }
};

}  // namespace weft::detail

#else
/// Whether `Parted`, `Narrowed` and `copy_eight_parts` exist.
#define WEFT_AVX2_BLOCKS 0
#endif
