/// @file
/// The GPU's side of `kernels/core/indices.hpp`.
#pragma once

#include "kernels/core/indices.hpp"

namespace weft::detail {

/// Whether `index` is outside `[-extent, extent)`.
WEFT_INLINE bool is_stray(index_t index, index_t extent) { return index < -extent || index >= extent; }

/// The position of the first stray index, or their number if there is none.
index_t find_stray_on_gpu(const Evaluation& evaluation, const RawTensor& indices, index_t extent);

/// `seen` has a cleared bit for each of the `slots`.
void drop_overwritten_on_gpu(const Evaluation& evaluation, const RawTensor& indices, const IndexLanes& lanes,
                             std::uint32_t* seen, index_t slots);

}  // namespace weft::detail
