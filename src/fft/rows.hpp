/// @file
/// A transform's batch axes, merged and numbered as rows.
#pragma once

#include <cstdlib>

#include "fft/steps.hpp"

namespace weft::detail {

/// The extents of the merged batch axes, fastest first. There is at least one.
struct FftBatch {
  int rank = 1;
  index_t extents[max_rank] = {1};
  index_t rows = 1;
};

/// Rows that are evenly spaced. Strides are in bytes.
struct SpacedRows {
  char* data;
  index_t row_stride;
  index_t stride;
  index_t count;  ///< As in `FftSignal`.
  bool real;

  char* row(index_t number) const { return data + number * row_stride; }
};

/// Where one side's rows are. Strides are in bytes.
struct FftSignal {
  char* data = nullptr;
  index_t count = 0;  ///< The values in a row. Those past it are read as zero, or not written.
  index_t stride = 0;
  index_t row_strides[max_rank] = {};
  bool real = false;

  WEFT_INLINE char* row(const FftBatch& batch, index_t number) const {
    index_t offset = 0;
    WEFT_NO_UNROLL
    for (int axis = 0; axis < batch.rank - 1; ++axis) {
      const index_t slower = number / batch.extents[axis];
      offset += (number - slower * batch.extents[axis]) * row_strides[axis];
      number = slower;
    }
    return data + (offset + number * row_strides[batch.rank - 1]);
  }

  /// The rows from `number` to the end of the batch's fastest axis.
  SpacedRows from_row(const FftBatch& batch, index_t number) const {
    return {row(batch, number), row_strides[0], stride, count, real};
  }

  /// Whether neighbouring rows are closer than the values of one row, as the columns of a matrix are.
  bool across() const { return row_strides[0] != 0 && std::abs(row_strides[0]) < std::abs(stride); }
};

struct FftRows {
  FftBatch batch;
  FftSignal out;
  FftSignal in;
};

/// The rows along the problem's last axis, in the order of the output's memory. The other axis of a 2-D problem is
/// not counted.
FftRows rows_of(const FftProblem& problem);

}  // namespace weft::detail
