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
    span,      ///< A group's tiles are one run of global memory.
    words,     ///< Each line is whole, aligned words.
    elements,  ///< One at a time.
  };

  char* data;
  MatrixLayout layout;
  bool by_rows;
  Moves moves;
  Divider<std::uint32_t> moves_per_tile;
  Divider<std::uint32_t> moves_per_line;
  Divider<std::uint32_t> words_per_gap;  ///< In shared memory, a span skips one word after this many.

  // In elements of shared memory.
  int start;
  int tile_pitch;
  int row_pitch;
  int column_pitch;
};

struct ProductTiling {
  BatchRuns runs;
  Panel panels[3] = {};

  int group = 0;  ///< Matrices for each block, all in one run.
  int tile_rows = 0;
  int tile_columns = 0;
  int tile_depth = 0;

  // The digits of a block's number, from the lowest. What is left counts runs.
  Divider<std::uint64_t> column_tiles{1};
  Divider<std::uint64_t> row_tiles{1};
  Divider<std::uint64_t> groups{1};
  index_t first_block = 0;

  // The same for a thread's. What is left counts matrices.
  Divider<std::uint32_t> threads_across{1};
  Divider<std::uint32_t> threads_down{1};

  bool accumulates = false;
  // A conjugate of `a` is moved to the other two, since conj(a) b = conj(a conj(b)).
  bool conjugates_b = false;
  bool conjugates_out = false;
  Grid grid = {};
};

ProductTiling plan_tiles(const MatrixProduct& product);

/// Long sums with too few results to fill a GPU are cut into slices of this depth. It is the whole depth for others.
index_t slice_depth(const MatrixProduct& product, const DeviceProperties& device);

/// The product over `count` terms of each sum, from `first` on.
MatrixProduct part_of_sums(MatrixProduct product, index_t first, index_t count);

/// The products of `slices` slices, each `depth` deep, as one more batch axis in front. `partial` takes the results.
MatrixProduct sliced_product(const MatrixProduct& product, index_t slices, index_t depth, const RawTensor& partial);

}  // namespace weft::detail
