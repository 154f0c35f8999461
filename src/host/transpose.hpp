/// @file
/// Turning a block round in vector registers.
#pragma once

#include <cstring>
#include <utility>

#include "host/block_copy.hpp"

namespace weft::detail {

/// Works in squares with sides of one cache line. Each line is then read or written in one go, so pitches that map
/// many lines to one set of the cache do no harm.
template <class Word>
class Transposer {
 public:
  static constexpr int side = 64 / sizeof(Word);

  /// `to[row * to_pitch + column] = from[column * from_pitch + row]`, for a block of at least one square.
  static void run(char* to, index_t to_pitch, const char* from, index_t from_pitch, BlockSize size) {
    constexpr index_t bytes = sizeof(Word);
    // The last square along each axis overlaps the one before, in place of a ragged edge.
    for (index_t left = 0; left < size.columns; left += side) {
      const index_t column = lesser(left, size.columns - side);
      const index_t ahead = lesser<index_t>(side, size.columns - side - column) * from_pitch * bytes;
      for (index_t top = 0; top < size.rows; top += side) {
        const index_t row = lesser(top, size.rows - side);
        square(to + (row * to_pitch + column) * bytes, to_pitch * bytes, from + (column * from_pitch + row) * bytes,
               from_pitch * bytes, ahead);
      }
    }
  }

 private:
  using Vector __attribute__((vector_size(16))) = Word;
  static constexpr int lanes = sizeof(Vector) / sizeof(Word);
  static constexpr int per_line = side / lanes;

  template <std::size_t Half, std::size_t... I>
  static WEFT_INLINE Vector zip(Vector a, Vector b, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (Half * lanes / 2 + I / 2 + I % 2 * lanes)...);
  }

  /// A perfect shuffle rotates the bits of an element's number by one, so log2(lanes) of them swap row and column.
  static WEFT_INLINE void turn(Vector (&vectors)[lanes]) {
#pragma GCC unroll 4
    for (int round = 1; round < lanes; round *= 2) {
      Vector zipped[lanes];
#pragma GCC unroll 8
      for (int i = 0; i < lanes / 2; ++i) {
        zipped[2 * i] = zip<0>(vectors[i], vectors[i + lanes / 2], std::make_index_sequence<lanes>{});
        zipped[2 * i + 1] = zip<1>(vectors[i], vectors[i + lanes / 2], std::make_index_sequence<lanes>{});
      }
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) vectors[i] = zipped[i];
    }
  }

  /// Pitches are in bytes. The processor cannot guess where the next lines are, so they are fetched from `ahead`.
  static WEFT_INLINE void square(char* to, index_t to_pitch, const char* from, index_t from_pitch, index_t ahead) {
    Vector turned[side][per_line];
    for (int across = 0; across < per_line; ++across, from += lanes * from_pitch) {
      for (int i = 0; i < lanes; ++i) __builtin_prefetch(from + i * from_pitch + ahead, 0, 2);
      for (int down = 0; down < per_line; ++down) {
        Vector vectors[lanes];
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i)
          std::memcpy(vectors + i, from + i * from_pitch + down * sizeof(Vector), sizeof(Vector));
        turn(vectors);
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i) turned[down * lanes + i][across] = vectors[i];
      }
    }
    for (int row = 0; row < side; ++row) std::memcpy(to + row * to_pitch, turned[row], sizeof(turned[row]));
  }
};

}  // namespace weft::detail
