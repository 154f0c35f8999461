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

}  // namespace weft::detail
