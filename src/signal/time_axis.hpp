/// @file
/// The axis that a filter runs along, as its kernels expect it.
#pragma once

#include <utility>

#include "kernels/signal/segment.hpp"

namespace weft::detail {

/// `tensor` with `axis` and the last one exchanged.
inline RawTensor with_time_last(RawTensor tensor, int axis) {
  Layout& layout = tensor.layout;
  std::swap(layout.shape[axis], layout.shape[layout.rank() - 1]);
  std::swap(layout.strides[axis], layout.strides[layout.rank() - 1]);
  return tensor;
}

/// `segment` without the history from before its stream's start, which is no sample even to a tap that is not finite.
inline Segment since_start(Segment segment) {
  const index_t unfilled = segment.history_length() - segment.position;
  if (unfilled <= 0) return segment;
  Layout& history = segment.history.layout;
  history.offset += unfilled;
  history.shape[history.rank() - 1] -= unfilled;
  return segment;
}

}  // namespace weft::detail
