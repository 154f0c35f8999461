#include "host/wide_transpose.hpp"

#include "host/lane_square.hpp"

namespace weft::detail {
namespace {

template <class Real, class V>
struct TransposeKernel {
  static constexpr int side = V::count;

  /// Replaces `Count` vectors with their perfect shuffle, which rotates the bits of an element's number left by one.
  template <int Count>
  static WEFT_INLINE void shuffle(V (&vectors)[Count]) {
    V zipped[Count];
#pragma GCC unroll 8
    for (int i = 0; i < Count / 2; ++i) {
      zipped[2 * i] = V::template zip<0>(vectors[i], vectors[i + Count / 2]);
      zipped[2 * i + 1] = V::template zip<1>(vectors[i], vectors[i + Count / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) vectors[i] = zipped[i];
  }

  /// Transposes a block of `Rows` rows that fills `Count` vectors.
  template <int Count, int Rows>
  static WEFT_INLINE void turn(Real* to, index_t to_step, const Real* from, index_t from_step) {
    V vectors[Count];
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) vectors[i] = V::load(from + i * from_step);
    if constexpr (Count == side) {
      LaneSquare<Real, V>::transpose(vectors);
    } else {
#pragma GCC unroll 4
      for (int round = 1; round < Rows; round *= 2) shuffle(vectors);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) vectors[i].store(to + i * to_step);
  }

  /// A short side that is a power of two, and has no gaps on the side where it is contiguous.
  template <int Short>
  static WEFT_INLINE bool narrow(Real* to, index_t to_pitch, const Real* from, index_t from_pitch, BlockSize size) {
    if constexpr (Short >= side) {
      return false;
    } else if (size.columns == Short && from_pitch == Short && size.rows >= side) {
      for (index_t top = 0; top < size.rows; top += side) {
        const index_t row = lesser(top, size.rows - side);
        turn<Short, side>(to + row, to_pitch, from + row * Short, side);
      }
      return true;
    } else if (size.rows == Short && to_pitch == Short && size.columns >= side) {
      for (index_t left = 0; left < size.columns; left += side) {
        const index_t column = lesser(left, size.columns - side);
        turn<Short, Short>(to + column * Short, side, from + column, from_pitch);
      }
      return true;
    } else {
      return narrow<2 * Short>(to, to_pitch, from, from_pitch, size);
    }
  }

  /// The last square along each axis overlaps the one before, in place of a ragged edge.
  __attribute__((flatten)) static bool run(Real* to, index_t to_pitch, const Real* from, index_t from_pitch,
                                           BlockSize size) {
    if (lesser(size.columns, size.rows) < side) return narrow<2>(to, to_pitch, from, from_pitch, size);
    for (index_t top = 0; top < size.rows; top += side) {
      const index_t row = lesser(top, size.rows - side);
      for (index_t left = 0; left < size.columns; left += side) {
        const index_t column = lesser(left, size.columns - side);
        turn<side, side>(to + column * to_pitch + row, to_pitch, from + row * from_pitch + column, from_pitch);
      }
    }
    return true;
  }
};

}  // namespace

template <class Real>
void transpose_into(Real* to, index_t to_pitch, const Real* from, index_t from_pitch, BlockSize size) {
  if (with_widest_lanes<TransposeKernel, Real>()(to, to_pitch, from, from_pitch, size)) return;
  copy_block(reinterpret_cast<char*>(to), {1, to_pitch}, reinterpret_cast<const char*>(from), {from_pitch, 1},
             {size.rows, size.columns}, sizeof(Real));
}

template void transpose_into(float*, index_t, const float*, index_t, BlockSize);
template void transpose_into(double*, index_t, const double*, index_t, BlockSize);

}  // namespace weft::detail
