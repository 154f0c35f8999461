#include "linalg/matrices.hpp"

#include <utility>

#include "linalg/vendors.hpp"

namespace weft::detail {

index_t MatrixLayout::row_pitch() const {
  if (columns > 1 && column_stride != 1) return 0;
  const index_t least = greater<index_t>(columns, 1);
  const index_t pitch = rows > 1 ? row_stride : least;
  return pitch >= least && pitch <= max_vendor_int ? pitch : 0;
}

MatrixLayout matrix_layout(const RawTensor& tensor) {
  const Layout& layout = tensor.layout;
  const int last = layout.rank() - 1;
  return {layout.shape[last - 1], layout.shape[last], layout.strides[last - 1], layout.strides[last]};
}

RawTensor transposed(RawTensor tensor) {
  const int last = tensor.layout.rank() - 1;
  std::swap(tensor.layout.shape[last - 1], tensor.layout.shape[last]);
  std::swap(tensor.layout.strides[last - 1], tensor.layout.strides[last]);
  return tensor;
}

Dims first_axes(const Dims& shape, int count) {
  Dims first;
  for (int axis = 0; axis < count; ++axis) first.push_back(shape[axis]);
  return first;
}

Dims matrices_shape(Dims batch, index_t rows, index_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Batch::Batch(std::span<const RawTensor> tensors) {
  const Dims shape = batch_shape(tensors[0].layout.shape);
  count = shape.product();
  if (count == 0) return;
  for (int from_end = 1; from_end <= shape.rank(); ++from_end) {
    index_t extent = shape[shape.rank() - from_end];
    if (extent == 1) continue;
    const index_t inner = rank > 0 ? static_cast<index_t>(extents[rank - 1].divisor) : 0;
    Offsets steps = {};
    bool continues = rank > 0;
    for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
      const Layout& layout = tensors[tensor].layout;
      const int axis = layout.rank() - 2 - from_end;
      if (axis >= 0 && layout.shape[axis] > 1) steps.of[tensor] = layout.strides[axis];
      continues = continues && steps.of[tensor] == inner * strides[rank - 1].of[tensor];
    }
    if (continues) {
      extent *= inner;
    } else {
      strides[rank++] = steps;
    }
    extents[rank - 1] = Divider<std::uint64_t>(extent);
  }
}

}  // namespace weft::detail
