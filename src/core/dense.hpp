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

/// A dense, uninitialised tensor that owns its memory.
class Temporary : public RawTensor {
 public:
  Temporary() = default;
  Temporary(const Evaluation& evaluation, const Dims& shape, index_t size_of_element, const char* purpose)
      : owner_(evaluation.temporary(shape, size_of_element, purpose)) {
    const RawTensor dense{owner_->data(), size_of_element, dense_layout(evaluation.function(), shape), owner_.get()};
    RawTensor::operator=(dense);
  }

  const Handle<Buffer>& owner() const { return owner_; }

 private:
  Handle<Buffer> owner_;
};

/// A tensor's elements in row-major order without gaps: its own memory if that will do, and otherwise a temporary.
class Dense {
 public:
  /// A caller that takes any strides says whether a copy `pays`. If not, it gets the tensor as it is.
  Dense(const Evaluation& evaluation, const RawTensor& tensor, Access access, bool pays = true)
      : evaluation_(evaluation), tensor_(tensor) {
    if (!pays || tensor.layout.size() == 0 || is_dense(tensor.layout)) return;
    stage_ = Temporary(evaluation, tensor.layout.shape, tensor.element_size, "a dense copy");
    if (access == Access::read) evaluation.copy(stage_, tensor);
  }

  template <class T = char>
  T* data() const {
    return reinterpret_cast<T*>(tensor().first());
  }

  const RawTensor& tensor() const { return stage_.owner() ? static_cast<const RawTensor&>(stage_) : tensor_; }
  index_t size() const { return tensor_.layout.size(); }
  void clear() const { evaluation_.clear(tensor()); }

  /// Passes on to the tensor what has been written.
  void finish() const {
    if (stage_.owner()) evaluation_.copy(tensor_, stage_);
  }

 private:
  const Evaluation& evaluation_;
  RawTensor tensor_;
  Temporary stage_;
};

/// The tensor with an extent of 1 along the axes where it repeats.
inline RawTensor without_repeats(RawTensor tensor) {
  Layout& layout = tensor.layout;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] == 0) layout.shape[axis] = lesser<index_t>(layout.shape[axis], 1);
  }
  return tensor;
}

/// The tensor broadcast to the shape of `whole`.
inline RawTensor repeated_like(RawTensor tensor, const RawTensor& whole) {
  tensor.layout = broadcast_layout("broadcast_to", tensor.layout, whole.layout.shape);
  return tensor;
}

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
