/// @file
/// Naming one matrix of a batch in a message.
#pragma once

#include "kernels/core/error.hpp"

namespace weft::detail {

/// Such as " at batch index (1, 2)", for the matrix with this row-major number. It is empty without batch axes.
inline std::string at_batch_index(const Dims& batch, index_t matrix) {
  if (batch.rank() == 0) return {};
  if (batch.rank() == 1) return join({" at batch index ", matrix});
  Dims index = batch;
  for (int axis = batch.rank() - 1; axis >= 0; matrix /= batch[axis--]) index[axis] = matrix % batch[axis];
  return join({" at batch index ", index});
}

}  // namespace weft::detail
