/// @file
/// Tensors seen as batches of strided matrices: the last two axes are a matrix, and the others count matrices.
#pragma once

#include <initializer_list>
#include <span>

#include "kernels/core/buffer.hpp"
#include "kernels/core/divider.hpp"

namespace weft::detail {

/// The extents of one matrix, and its strides in elements.
struct MatrixLayout {
  index_t rows = 0;
  index_t columns = 0;
  index_t row_stride = 0;
  index_t column_stride = 0;

  WEFT_INLINE index_t offset(index_t row, index_t column) const { return row * row_stride + column * column_stride; }
  MatrixLayout transposed() const { return {columns, rows, column_stride, row_stride}; }

  /// The distance between rows that a BLAS is told if it can take the matrix as row-major, and otherwise 0.
  index_t row_pitch() const;
  /// The same for column-major.
  index_t column_pitch() const { return transposed().row_pitch(); }
};

MatrixLayout matrix_layout(const RawTensor& tensor);

/// The tensor with its last two axes exchanged.
RawTensor transposed(RawTensor tensor);

Dims first_axes(const Dims& shape, int count);

/// All but the last two extents.
inline Dims batch_shape(const Dims& shape) { return first_axes(shape, shape.rank() - 2); }

/// `batch` followed by the two extents of a matrix.
Dims matrices_shape(Dims batch, index_t rows, index_t columns);

/// Where the matrices of up to three tensors lie, in row-major order of their common batch axes.
/// Axes of extent 1 are dropped and neighbours merged, so most batches have rank 0 or 1. Kernels take it by value.
struct Batch {
  static constexpr int max_tensors = 3;

  struct Offsets {
    index_t of[max_tensors];  ///< Elements from each tensor's first.
  };

  index_t count = 1;
  int rank = 0;
  Divider<std::uint64_t> extents[max_rank - 2] = {};  ///< Innermost first.
  Offsets strides[max_rank - 2] = {};                 ///< 0 where a tensor is broadcast.

  /// The first tensor gives the batch axes, and those of the others must broadcast to them.
  explicit Batch(std::span<const RawTensor> tensors);
  Batch(std::initializer_list<RawTensor> tensors) : Batch(std::span(tensors.begin(), tensors.size())) {}

  WEFT_INLINE Offsets offsets(index_t matrix) const {
    Offsets sum = {};
    auto rest = static_cast<std::uint64_t>(matrix);
    WEFT_NO_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      const std::uint64_t outer = axis + 1 < rank ? extents[axis].quotient(rest) : 0;
      const auto index = static_cast<index_t>(rest - outer * extents[axis].divisor);
      for (int tensor = 0; tensor < max_tensors; ++tensor) sum.of[tensor] += index * strides[axis].of[tensor];
      rest = outer;
    }
    return sum;
  }
};

}  // namespace weft::detail
