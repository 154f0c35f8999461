/// @file
/// What the planners assume of every GPU.
#pragma once

#include "kernels/core/config.hpp"

namespace weft::detail {

/// The bytes that memory moves at once.
inline constexpr index_t sector_bytes = 32;

/// The shared memory that a block gets without asking. It is little enough to keep several blocks resident.
inline constexpr int default_shared_bytes = 48 << 10;

}  // namespace weft::detail
