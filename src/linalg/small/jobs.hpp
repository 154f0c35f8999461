/// @file
/// Factorisations and least squares for batches of small matrices, each in one pass: what the kernels are told.
#pragma once

#include "linalg/failures.hpp"
#include "linalg/stack.hpp"

namespace weft::detail::solvers {

enum class Task : std::uint8_t { cholesky, lu, qr, eigh, svd, least_squares };

/// Matrices that follow each other without gaps.
struct DenseMatrices {
  void* data = nullptr;  ///< Null if they are not wanted.
  MatrixLayout layout;

  DenseMatrices transposed() const { return {data, layout.transposed()}; }
  WEFT_INLINE index_t offset(index_t matrix, index_t row, index_t column) const {
    return matrix * layout.rows * layout.columns + layout.offset(row, column);
  }
};

/// A column-major part of a job's working memory. Its pitch is odd, so that a row lies in different banks or sets.
struct Room {
  int rows = 0;
  int columns = 0;

  WEFT_INLINE int pitch() const { return rows | 1; }
  WEFT_INLINE int entries() const { return pitch() * columns; }
};

/// A job is one matrix, or for least squares one matrix with a group of its right-hand sides.
struct SmallJobs {
  static constexpr int notes_per_column = 4;
  /// Of `cf64`, these fit any GPU's shared memory.
  static constexpr int max_entries = 4000;

  Task task;
  const void* a;
  Batch batch;
  MatrixLayout layout;  ///< Tall or square, for the SVD and least squares.
  bool conjugated = false;
  bool widened = false;  ///< The tensors are in single precision, and the work is in double.

  /// The matrix, and below it the rotations that it has been through.
  Room main = {};
  /// Q, sorted columns or right-hand sides.
  Room side = {};

  DenseMatrices left = {};    ///< Or the solutions.
  DenseMatrices right = {};   ///< Or the right-hand sides, which if absent are the identity.
  void* values = nullptr;     ///< Real numbers, or for LU the rows' `index_t`s.
  FailureReport report = {};  ///< For Cholesky.

  /// In double, a squared entry or column below this is not rotated. It is far beneath the matrix's rounding, and would
  /// shrink until it underflowed.
  double negligible = 0x1p-170;

  // For least squares.
  Divider<std::uint64_t> groups{1};
  double rcond = 0;
  double max_condition = 0;  ///< Below which no singular value is near the cut.

  WEFT_INLINE index_t count() const { return batch.count * static_cast<index_t>(groups.divisor); }
  WEFT_INLINE Room notes() const { return {static_cast<int>(greater(layout.rows, layout.columns)), notes_per_column}; }
  WEFT_INLINE int entries() const { return main.entries() + side.entries() + notes().entries(); }
};

void run_on_host(const Evaluation& evaluation, const SmallJobs& jobs, Element element);
void run_on_gpu(const Evaluation& evaluation, const SmallJobs& jobs, Element element);

}  // namespace weft::detail::solvers
