/// @file
/// How a transform's kernel reads a tensor: a pointer and strides, copied into the kernel's arguments.
#pragma once

#include "kernels/core/buffer.hpp"

namespace weft::detail {

/// Indexes a tensor's elements without checks. With `UnitStride`, the last index is added without a multiplication.
template <class T, int Rank, bool UnitStride = false>
class Accessor {
 public:
  Accessor() = default;

  explicit Accessor(const RawTensor& tensor) : data_(reinterpret_cast<T*>(tensor.first())) {
    for (int axis = 0; axis < Rank; ++axis) strides_[axis] = tensor.layout.strides[axis];
  }

  template <class... Indices>
    requires(sizeof...(Indices) == Rank)
  WEFT_INLINE T& operator()(Indices... indices) const {
    const index_t index[] = {indices...};
    index_t offset = UnitStride ? index[Rank - 1] : index[Rank - 1] * strides_[Rank - 1];
    for (int axis = 0; axis + 1 < Rank; ++axis) offset += index[axis] * strides_[axis];
    return data_[offset];
  }

 private:
  T* data_ = nullptr;
  index_t strides_[Rank] = {};
};

/// Whether neighbours along the last axis are neighbours in memory.
inline bool has_unit_stride(const RawTensor& tensor) {
  const int last = tensor.layout.rank() - 1;
  return tensor.layout.shape[last] <= 1 || tensor.layout.strides[last] == 1;
}

/// What `explain` calls the accessor that `with_accessor` picks.
inline const char* accessor_name(const RawTensor& tensor) {
  return has_unit_stride(tensor) ? "unit-stride accessor" : "general accessor";
}

/// Calls `body` with the fastest accessor that fits `tensor`.
template <class T, int Rank, class Body>
void with_accessor(const RawTensor& tensor, const Body& body) {
  if (has_unit_stride(tensor)) {
    body(Accessor<T, Rank, true>(tensor));
  } else {
    body(Accessor<T, Rank, false>(tensor));
  }
}

}  // namespace weft::detail
