/// @file
/// A dense temporary that stands in for an operand of any strides.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail::convolution {

struct Dense {
  Handle<Buffer> owner;
  RawTensor distinct;  ///< With an extent of 1 along the axes where the operand repeats.
  RawTensor whole;     ///< With the operand's shape.

  /// Uninitialised.
  Dense(const Evaluation& evaluation, const RawTensor& like, index_t element_size, const char* purpose) {
    Dims shape = like.layout.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (like.layout.strides[axis] == 0) shape[axis] = lesser<index_t>(shape[axis], 1);
    }
    owner = evaluation.temporary(shape, element_size, purpose);
    distinct = whole = {owner->data(), element_size, dense_layout(evaluation.function(), shape), owner.get()};
    whole.layout = broadcast_layout(evaluation.function(), distinct.layout, like.layout.shape);
  }

  static Dense copy_of(const Evaluation& evaluation, RawTensor operand, const char* purpose) {
    Dense dense(evaluation, operand, operand.element_size, purpose);
    operand.layout.shape = dense.distinct.layout.shape;
    evaluation.copy(dense.distinct, operand);
    return dense;
  }

  template <class T>
  T* as() const {
    return static_cast<T*>(distinct.data);
  }

  index_t size() const { return distinct.layout.size(); }
};

}  // namespace weft::detail::convolution
