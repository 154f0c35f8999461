#include "fft/rows.hpp"

#include <algorithm>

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
  std::vector<int> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && axis != problem.axes[0] && axis != problem.axis()) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](int axis) { return std::abs(problem.out.layout.strides[axis]); });

  FftRows rows{{}, signal_of(problem, problem.out), signal_of(problem, problem.in)};
  FftBatch& batch = rows.batch;
  for (const int axis : axes) {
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
