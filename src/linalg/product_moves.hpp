/// @file
/// Moving a block's tiles between global and shared memory, for the GPU's own matrix product.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "linalg/product_tiling.hpp"

namespace weft::detail::tiles {

/// `Count` elements that move in one access.
template <class T, int Count>
struct alignas(Count * sizeof(T)) Moved {
  T values[Count];
};

/// Splits off a number's lowest digit.
template <class Unsigned>
WEFT_DEVICE Unsigned take_digit(Unsigned& number, const Divider<Unsigned>& base) {
  const Unsigned whole = number;
  number = base.quotient(whole);
  return whole - number * base.divisor;
}

struct Load {
  template <class T, int Count>
  WEFT_DEVICE void operator()(Moved<T, Count>* staged, const Moved<T, Count>* stored) const {
    if constexpr (sizeof *staged == word_bytes) {
      start_copy_to_shared(staged, stored);
    } else if constexpr (sizeof *staged >= 4) {
      start_copy_of_number(staged, stored);
    } else {
      *staged = *stored;
    }
  }
};

struct Store {
  bool adds;

  template <class T, int Count>
  WEFT_DEVICE void operator()(const Moved<T, Count>* staged, Moved<T, Count>* stored) const {
    Moved<T, Count> results = *staged;
    if (adds) {
      const Moved<T, Count> before = *stored;
      WEFT_UNROLL
      for (int i = 0; i < Count; ++i) results.values[i] = T(before.values[i] + results.values[i]);
    }
    *stored = results;
  }
};

/// Where a block's tile starts along one axis, and how much of it lies inside the matrix.
struct Stretch {
  index_t first;
  int count;
};

WEFT_DEVICE Stretch stretch_from(index_t first, int tile, index_t end) {
  return {first, static_cast<int>(lesser<index_t>(tile, end - first))};
}

template <class T, class Move>
WEFT_DEVICE void move_span(const Panel& panel, Moved<T, 1>* stored, unsigned count, const Move& move) {
  constexpr unsigned word = word_bytes / sizeof(T);
  using Word = Moved<T, word>;
  Moved<T, 1>* const staged = shared_memory<Moved<T, 1>>() + panel.start;
  const unsigned words = reinterpret_cast<std::uintptr_t>(stored) % word_bytes == 0 ? count / word : 0;
  const unsigned threads = blockDim.x;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < words; i += threads) {
    move(reinterpret_cast<Word*>(staged) + (i + panel.words_per_gap.quotient(i)), reinterpret_cast<Word*>(stored) + i);
  }
  WEFT_NO_UNROLL
  for (unsigned i = words * word + threadIdx.x; i < count; i += threads) {
    move(staged + (i + panel.words_per_gap.quotient(i / word) * word), stored + i);
  }
}

/// `Count` elements at a time.
template <int Count, class T, class Move>
WEFT_DEVICE void move_lines(const Panel& panel, Moved<T, 1>* stored, index_t matrix_stride, unsigned matrices,
                            unsigned lines, unsigned length, const Move& move) {
  Moved<T, 1>* const staged = shared_memory<Moved<T, 1>>() + panel.start;
  const unsigned line_pitch = opaque(panel.by_rows ? panel.row_pitch : panel.column_pitch);
  const index_t line_stride = opaque(panel.by_rows ? panel.layout.row_stride : panel.layout.column_stride);
  const index_t stride = Count > 1 ? 1 : opaque(panel.by_rows ? panel.layout.column_stride : panel.layout.row_stride);
  WEFT_NO_UNROLL
  for (unsigned i = threadIdx.x; i < matrices * panel.moves_per_tile.divisor; i += blockDim.x) {
    unsigned matrix = i;
    unsigned line = take_digit(matrix, panel.moves_per_tile);
    const unsigned place = take_digit(line, panel.moves_per_line) * Count;
    if (line >= lines || place >= length) continue;
    move(reinterpret_cast<Moved<T, Count>*>(staged + (matrix * panel.tile_pitch + line * line_pitch + place)),
         reinterpret_cast<Moved<T, Count>*>(stored + (matrix * matrix_stride + line * line_stride + place * stride)));
  }
}

/// The matrices of one block.
struct Group {
  Batch::Offsets run;
  Stretch matrices;
};

/// Calls `move(staged, stored)`, with the whole block, for all of one tensor's tiles.
template <class T, class Move>
WEFT_DEVICE void move_tiles(const ProductTiling& tiling, int part, const Group& group, Stretch rows, Stretch columns,
                            const Move& move) {
  const Panel& panel = tiling.panels[part];
  const index_t stride = tiling.runs.strides.of[part];
  Moved<T, 1>* const stored = reinterpret_cast<Moved<T, 1>*>(panel.data) + group.run.of[part] +
                              group.matrices.first * stride + panel.layout.offset(rows.first, columns.first);
  const int lines = panel.by_rows ? rows.count : columns.count;
  const int length = panel.by_rows ? columns.count : rows.count;
  if (panel.moves == Panel::Moves::span) {
    move_span(panel, stored, group.matrices.count * lines * length, move);
  } else if (panel.moves == Panel::Moves::words) {
    move_lines<word_bytes / sizeof(T)>(panel, stored, stride, group.matrices.count, lines, length, move);
  } else {
    move_lines<1>(panel, stored, stride, group.matrices.count, lines, length, move);
  }
}

}  // namespace weft::detail::tiles
