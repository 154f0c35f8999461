/// @file
/// Preparing the indices of a gather or a scatter. On a GPU, the host waits for the answer.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// Throws, naming the first, if any of the int32 or int64 `indices` is out of range for `axis` of `shape`.
/// Within `Evaluation::write_unseen`, a GPU only starts the check, and the error comes later.
void check_indices(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                   int axis);

void check_in_kernel(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                     int axis, void (*call)(const void*, volatile std::uint8_t*), const void* queue);

/// The same check on a GPU, by the kernels of `queue(alarm)`. They read every index, and set `*alarm` for a stray one.
template <class Queue>
void check_in_kernel(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                     int axis, const Queue& queue) {
  const auto call = [](const void* erased, volatile std::uint8_t* alarm) {
    (*static_cast<const Queue*>(erased))(alarm);
  };
  check_in_kernel(evaluation, function, indices, shape, axis, call, &queue);
}

/// Indices in row-major order as (lanes, `count`, `inner`). Those that differ only along the middle axis can name the
/// same element.
struct IndexLanes {
  index_t count;
  index_t inner;
  index_t extent;  ///< Of the axis that they index.

  /// A number for the element that `index` names at `position`.
  WEFT_INLINE index_t slot(index_t position, index_t index) const {
    const index_t lane = position < count * inner ? 0 : position / (count * inner);
    return (lane * extent + (index < 0 ? index + extent : index)) * inner + (inner == 1 ? 0 : position % inner);
  }
};

/// Checks a scatter's `indices` in the same way, and copies them to `kept` in row-major order, with `overwritten_index`
/// in place of each that a later one repeats.
void keep_last_indices(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                       int axis, const IndexLanes& lanes, index_t* kept);

}  // namespace weft::detail
