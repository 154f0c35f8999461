/// @file
/// How the GPU's own matrix product divides its work.
///
/// A block takes one tile of the result for each of a group of neighbouring matrices, and a thread 4 by 4 of it. Small
/// matrices are one tile each, in a large group. The factors, and then the results, pass through shared memory, where
/// they keep the orientation that they have in global memory.
#pragma once

#include "kernels/gpu/launch.hpp"
#include "linalg/product.hpp"

namespace weft::detail {

inline constexpr int thread_side = 4;
inline constexpr int max_product_threads = 256;
inline constexpr int word_bytes = 16;

/// One tensor's tiles. A line is a row or a column, whichever lies closer together in global memory.
struct Panel {
  enum class Moves : std::uint8_t {
    elements,  ///< One at a time.
    words,     ///< Each line is whole, aligned words.
    span,      ///< A group's tiles are one run of memory, and are the same in shared memory.
  };

  char* data;
  MatrixLayout layout;
  bool by_rows;
  Moves moves;
  Divider<std::uint32_t> moves_per_tile;
  Divider<std::uint32_t> moves_per_line;

  // In elements of shared memory.
  int start;
  int tile_pitch;
  int line_pitch;

  WEFT_INLINE int row_pitch() const { return by_rows ? line_pitch : 1; }
  WEFT_INLINE int column_pitch() const { return by_rows ? 1 : line_pitch; }
};

struct ProductTiling {
  Batch batch;
  Panel panels[3] = {};

  int group = 0;  ///< Matrices for each block.
  int tile_rows = 0;
  int tile_columns = 0;
  int tile_depth = 0;
  index_t slice_depth = 0;  ///< Blocks share long sums of integers in slices, which they add to the result atomically.

  // The digits of a block's number, from the lowest. What is left counts groups.
  Divider<std::uint64_t> column_tiles{1};
  Divider<std::uint64_t> row_tiles{1};
  Divider<std::uint64_t> slices{1};
  index_t first_block = 0;

  // The same for a thread's. What is left counts matrices.
  Divider<std::uint32_t> threads_across{1};
  Divider<std::uint32_t> threads_down{1};

  int offsets_start = 0;  ///< The byte of shared memory at which the group's `Batch::Offsets` lie.
  bool accumulates = false;
  float a_sign = 1;  ///< -1 for a conjugate.
  float b_sign = 1;
  Grid grid = {};
};

ProductTiling plan_tiles(const MatrixProduct& product, const DeviceProperties& device);

}  // namespace weft::detail
