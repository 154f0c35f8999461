/// @file
/// The GPU's side of `kernels/core/indices.hpp`.
#pragma once

#include "gpu/alarm.hpp"
#include "kernels/core/indices.hpp"
#include "kernels/core/walk.hpp"

namespace weft::detail {

/// Whether `index` is outside `[-extent, extent)`.
WEFT_INLINE bool is_stray(index_t index, index_t extent) { return index < -extent || index >= extent; }

/// A tensor of indices in row-major order.
struct IndexList {
  const void* data;
  bool wide;  ///< Whether they are `int64_t`, and not `int32_t`.
  index_t count;
  index_t extent;  ///< Of the axis that they index.
  Loops<index_t> loops;
  Steps<index_t> steps;

  IndexList(const RawTensor& indices, index_t axis_extent);

  WEFT_INLINE index_t offset_of(index_t position) const { return offsets_at<1>(loops, &steps, position)[0]; }

  WEFT_INLINE index_t operator[](index_t position) const {
    const index_t offset = offset_of(position);
    return wide ? static_cast<const index_t*>(data)[offset] : static_cast<const std::int32_t*>(data)[offset];
  }
};

/// Starts to look for a stray index, and to copy the indices to `copy` unless that is null.
void start_stray_search(const Evaluation& evaluation, const IndexList& indices, index_t* copy, const Alarm& alarm);

/// Settles `alarm` once the kernels before this have had their chance to raise it.
void settle_alarm(const Evaluation& evaluation, const Alarm& alarm);

/// The position of the first stray index, or their number if there is none. Then it waits for no later kernel.
index_t finish_stray_search(const Evaluation& evaluation, const IndexList& indices, const Alarm& alarm);

/// One block of threads takes this many indices.
inline constexpr int few_indices = 4096;

/// All of `keep_last_indices` for a few, in one kernel. Returns false, with `kept` unfinished, if one is stray.
bool keep_last_of_few_on_gpu(const Evaluation& evaluation, const IndexList& indices, const IndexLanes& lanes,
                             index_t* kept);

/// Strikes out each of `count` checked indices that a later one repeats. `seen` has a cleared bit for each of the
/// `slots`.
void drop_overwritten_on_gpu(const Evaluation& evaluation, index_t* indices, index_t count, const IndexLanes& lanes,
                             std::uint32_t* seen, index_t slots);

}  // namespace weft::detail
