/// @file
/// How much room a GPU has left.
#pragma once

#include "dsl/executors.hpp"

namespace weft {
namespace detail {

index_t free_device_bytes(int device);

}  // namespace detail

/// The bytes of the executor's device that no process holds at this moment. What executors keep for their next
/// temporaries counts as held.
/// @ingroup executors
inline index_t free_memory(const Gpu& gpu) { return detail::free_device_bytes(gpu.device()); }

}  // namespace weft
