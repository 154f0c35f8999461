/// @file
/// Moving a small two-dimensional block between any strides.
#pragma once

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Strides in elements.
struct BlockSteps {
  index_t column = 1;
  index_t row = 0;
};

struct BlockSize {
  index_t columns = 0;
  index_t rows = 1;

  friend bool operator==(const BlockSize&, const BlockSize&) = default;
};

void copy_block(char* to, BlockSteps to_steps, const char* from, BlockSteps from_steps, BlockSize size,
                index_t element_size);

/// Blocks of up to this many elements cost less to copy than to plan for one by one.
inline constexpr index_t max_tiny_block = 255;

/// Evenly spaced blocks. The distance between them is in elements.
struct BlockRun {
  BlockSteps steps;
  index_t distance;
};

/// Copies `count` tiny blocks, whose elements have 1, 2, 4, 8 or 16 bytes.
void copy_tiny_blocks(char* to, BlockRun to_run, const char* from, BlockRun from_run, BlockSize size, index_t count,
                      index_t element_size);

}  // namespace weft::detail
