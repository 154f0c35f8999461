/// @file
/// How the GPU cuts a channelizer's output into tiles, and a tile into the items that threads take.
///
/// Rows that are `period = M / gcd(M, D)` apart form a class: they meet the taps at the same rotation, so they can
/// share samples. An item is one column of a run of rows of one class. With a period of 2 and runs of 3 rows:
///
///     row     0 1 2 3 4 5 6 7 8 9 10 11
///     class   0 1 0 1 0 1 0 1 0 1  0  1
///     run     0 0 0 0 0 0 1 1 1 1  1  1
#pragma once

#include "kernels/fft/plan.hpp"
#include "kernels/signal/segment.hpp"

namespace weft::detail {

/// A place among a block's threads, or among the blocks.
struct ChannelPlace {
  int column;
  int row_class;
  int run;
  int signal;
};

/// Numbers places, with the column fastest.
struct ChannelGrid {
  Count columns;
  Count classes;
  Count runs;
  int signals = 1;

  WEFT_INLINE ChannelPlace operator[](int number) const {
    const int row = columns.quotient(number);
    const int run = classes.quotient(row);
    const int signal = runs.quotient(run);
    return {number - row * columns.value, row - run * classes.value, run - signal * runs.value, signal};
  }

  index_t size() const { return index_t{columns.value} * classes.value * runs.value * signals; }
};

/// A thread's part in each of its block's tiles.
struct ChannelShare {
  ChannelPlace place;
  bool idle;             ///< Whether it has no signal or no class.
  int column;            ///< Its first.
  index_t first_signal;  ///< Of the block.
  index_t block_row;     ///< The first row of the block's first tile.
};

/// A block takes one tile, or consecutive tiles of the same signals and classes.
struct ChannelTiling {
  ChannelGrid blocks;
  ChannelGrid threads;
  int first_block = 0;  ///< Of this launch.
  int run_rows = 1;
  int period = 1;
  int tiles_per_block = 1;
  int tile_rows = 1;      ///< Of all signals and classes.
  index_t tile_step = 1;  ///< Rows from one tile to the next.
  index_t rows = 0;       ///< Of one signal.
  index_t signals = 0;

  WEFT_INLINE ChannelShare share(int block_number, int thread) const {
    const ChannelPlace block = blocks[first_block + block_number];
    const ChannelPlace place = threads[thread];
    const int first_class = block.row_class * threads.classes.value;
    const index_t first_signal = index_t{block.signal} * threads.signals;
    const bool idle = place.signal >= threads.signals || first_signal + place.signal >= signals ||
                      first_class + place.row_class >= period;
    return {place, idle, block.column * threads.columns.value + place.column, first_signal,
            block.run * tile_step * tiles_per_block + first_class};
  }

  /// How far the `index`th row of a thread's class is from the tile's first row.
  WEFT_INLINE index_t row_offset(const ChannelPlace& place, int index) const {
    return index_t{index} * period + place.row_class;
  }

  /// The same row's number within the tile.
  WEFT_INLINE int tile_row(const ChannelPlace& place, int index) const {
    return (place.signal * threads.runs.value * run_rows + index) * threads.classes.value + place.row_class;
  }

  /// Between the rows that one thread stores.
  WEFT_INLINE index_t store_step() const { return index_t{threads.runs.value} * period; }

  /// How many of `run_rows` rows exist, if they are `step` apart from `first` on.
  WEFT_INLINE int rows_from(index_t first, index_t step) const {
    int count = run_rows;
    WEFT_NO_UNROLL
    for (index_t last = first + (count - 1) * step; last >= rows && count > 0; last -= step) --count;
    return count;
  }
};

}  // namespace weft::detail
