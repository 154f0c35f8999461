/// @file
/// Dense arrays, for kernels that take plain pointers.
#pragma once

#include "kernels/core/evaluation.hpp"
#include "kernels/core/view_layouts.hpp"

namespace weft::detail {

/// A temporary array.
template <class T>
class Work {
 public:
  Work(const Evaluation& evaluation, index_t count, const char* purpose)
      : buffer_(count > 0 ? evaluation.temporary(Shape<1>{count}, sizeof(T), purpose) : Handle<Buffer>()) {}

  /// Null for an empty array, and in a dry run.
  T* data() const { return buffer_ ? static_cast<T*>(buffer_->data()) : nullptr; }

 private:
  Handle<Buffer> buffer_;
};

/// A tensor's elements in row-major order without gaps: its own memory if that will do, and otherwise a temporary.
class Dense {
 public:
  Dense(const Evaluation& evaluation, const RawTensor& tensor, Access access)
      : evaluation_(evaluation), tensor_(tensor), dense_(tensor) {
    if (tensor.layout.size() == 0 || is_dense(tensor.layout)) return;
    const Dims& shape = tensor.layout.shape;
    stage_ = evaluation.temporary(shape, tensor.element_size, "a dense copy");
    dense_ = {stage_->data(), tensor.element_size, dense_layout(evaluation.function(), shape), stage_.get()};
    if (access == Access::read) evaluation.copy(dense_, tensor);
  }

  template <class T = char>
  T* data() const {
    return reinterpret_cast<T*>(dense_.first());
  }

  const RawTensor& tensor() const { return dense_; }
  index_t size() const { return dense_.layout.size(); }
  void clear() const { evaluation_.clear(dense_); }

  /// Passes on to the tensor what has been written.
  void finish() const {
    if (stage_) evaluation_.copy(tensor_, dense_);
  }

 private:
  const Evaluation& evaluation_;
  RawTensor tensor_;
  RawTensor dense_;
  Handle<Buffer> stage_;
};

/// The real (0) or the imaginary (1) parts of a tensor, or the tensor itself if it is real.
inline RawTensor component(RawTensor tensor, index_t real_size, int part) {
  const index_t parts = tensor.element_size / real_size;
  for (int axis = 0; axis < tensor.layout.rank(); ++axis) tensor.layout.strides[axis] *= parts;
  tensor.layout.offset = tensor.data != nullptr ? tensor.layout.offset * parts + part : 0;
  tensor.element_size = real_size;
  return tensor;
}

/// The tensor with the axes whose bits are set moved to the end.
inline RawTensor with_axes_last(RawTensor tensor, unsigned axes) {
  Dims order;
  for (const unsigned chosen : {0U, 1U}) {
    for (int axis = 0; axis < tensor.layout.rank(); ++axis) {
      if ((axes >> axis & 1U) == chosen) order.push_back(axis);
    }
  }
  tensor.layout = permuted("permute", tensor.layout, order);
  return tensor;
}

}  // namespace weft::detail
