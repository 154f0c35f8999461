#include "fft/rows.hpp"

#include <utility>

namespace weft::detail {
namespace {

index_t byte_stride(const RawTensor& tensor, int axis) { return tensor.layout.strides[axis] * tensor.element_size; }

FftSignal signal_of(const FftProblem& problem, const RawTensor& tensor) {
  const index_t count = tensor.layout.shape[problem.axis()];
  return {.data = tensor.first(),
          .count = count,
          .stride = count > 1 ? byte_stride(tensor, problem.axis()) : tensor.element_size,
          .real = tensor.element_size != problem.complex_size()};
}

}  // namespace

FftRows rows_of(const FftProblem& problem) {
  const Dims& shape = problem.out.layout.shape;
  const auto distance = [&](index_t axis) { return std::abs(problem.out.layout.strides[static_cast<int>(axis)]); };
  Dims axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] <= 1 || axis == problem.axes[0] || axis == problem.axis()) continue;
    axes.push_back(axis);
    for (int k = axes.rank() - 1; k > 0 && distance(axes[k]) < distance(axes[k - 1]); --k)
      std::swap(axes[k], axes[k - 1]);
  }

  FftRows rows{{}, signal_of(problem, problem.out), signal_of(problem, problem.in)};
  FftBatch& batch = rows.batch;
  for (const index_t sorted : axes) {
    const auto axis = static_cast<int>(sorted);
    const auto continues = [&](const FftSignal& signal, const RawTensor& tensor) {
      return signal.row_strides[batch.rank - 1] * batch.extents[batch.rank - 1] == byte_stride(tensor, axis);
    };
    if (continues(rows.out, problem.out) && continues(rows.in, problem.in)) {
      batch.extents[batch.rank - 1] *= shape[axis];
    } else {
      const int slot = batch.rows == 1 ? 0 : batch.rank++;
      batch.extents[slot] = shape[axis];
      rows.out.row_strides[slot] = byte_stride(problem.out, axis);
      rows.in.row_strides[slot] = byte_stride(problem.in, axis);
    }
    batch.rows *= shape[axis];
  }
  return rows;
}

}  // namespace weft::detail
