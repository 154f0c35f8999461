/// @file
/// The transposition of a square of numbers in vector registers.
#pragma once

#include "host/lanes.hpp"
#include "kernels/host/unroll.hpp"

namespace weft::detail {

/// As many vectors as each has lanes.
///
/// A shuffle of two vectors is one instruction if it stays within their 16-byte blocks, or moves whole blocks. So
/// squares of one block's width turn first, and then change places.
template <class Real, class V>
class LaneSquare {
 public:
  static constexpr int side = V::count;

  static WEFT_INLINE void transpose(V (&rows)[side]) {
    constexpr auto lanes = std::make_integer_sequence<int, side>{};
    V next[side];
    WEFT_UNROLL_FULLY
    for (int round = 1; round < block; round *= 2) {
      WEFT_UNROLL_FULLY
      for (int i = 0; i < side; i += 2) {
        const V* const pair = rows + (i / block * block + i % block / 2);
        next[i] = zip_in_blocks<0>(pair[0], pair[block / 2], lanes);
        next[i + 1] = zip_in_blocks<1>(pair[0], pair[block / 2], lanes);
      }
      copy(rows, next);
    }
    WEFT_UNROLL_FULLY
    for (int round = block; round < side; round *= 2) {
      WEFT_UNROLL_FULLY
      for (int i = 0; i < side / 2; ++i) {
        const V* const pair = rows + (i / block * 2 * block + i % block);
        next[i] = unzip_blocks<0>(pair[0], pair[block], lanes);
        next[i + side / 2] = unzip_blocks<1>(pair[0], pair[block], lanes);
      }
      copy(rows, next);
    }
  }

 private:
  static constexpr int block = 16 / sizeof(Real);

  static WEFT_INLINE void copy(V* to, const V* from) {
    WEFT_UNROLL_FULLY
    for (int i = 0; i < side; ++i) to[i] = from[i];
  }

  template <int Half, int... I>
  static WEFT_INLINE V zip_in_blocks(const V& a, const V& b, std::integer_sequence<int, I...> /*lanes*/) {
    return V(__builtin_shufflevector(a.vector, b.vector,
                                     (I / block * block + (Half * block + I % block) / 2 + I % 2 * side)...));
  }

  template <int Parity, int... I>
  static WEFT_INLINE V unzip_blocks(const V& a, const V& b, std::integer_sequence<int, I...> /*lanes*/) {
    return V(__builtin_shufflevector(a.vector, b.vector, ((I / block * 2 + Parity) * block + I % block)...));
  }
};

}  // namespace weft::detail
