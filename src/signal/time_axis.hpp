/// @file
/// Putting the axis that a filter runs along where its kernels expect it.
#pragma once

#include <utility>

#include "kernels/core/buffer.hpp"

namespace weft::detail {

/// `tensor` with `axis` and the last one exchanged.
inline RawTensor with_time_last(RawTensor tensor, int axis) {
  Layout& layout = tensor.layout;
  std::swap(layout.shape[axis], layout.shape[layout.rank() - 1]);
  std::swap(layout.strides[axis], layout.strides[layout.rank() - 1]);
  return tensor;
}

}  // namespace weft::detail
