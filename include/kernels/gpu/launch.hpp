/// @file
/// Starting kernels, and asking the device what it can do. No CUDA or HIP header is needed for either.
#pragma once

#include "kernels/core/evaluation.hpp"

// NOLINTBEGIN(readability-identifier-naming): the vendors' names
struct CUstream_st;
struct ihipStream_t;
// NOLINTEND(readability-identifier-naming)

namespace weft {

/// `cudaStream_t` or `hipStream_t`, as Weft was built.
/// @ingroup executors
#ifdef __HIP_PLATFORM_AMD__
using NativeStream = ihipStream_t*;
#else
using NativeStream = CUstream_st*;
#endif

}  // namespace weft

namespace weft::detail {

/// The facts about a GPU that kernels are chosen by.
struct DeviceProperties {
  std::string name;
  int lanes = 0;                     ///< Threads in a warp or wavefront.
  int multiprocessors = 0;           ///< Streaming multiprocessors or compute units.
  std::size_t shared_per_block = 0;  ///< The most shared memory that one block can ask for.
  std::size_t cache_bytes = 0;       ///< The last-level cache.
  std::size_t memory_bytes = 0;
  int double_ratio = 0;  ///< How many times faster float arithmetic is than double.
};

const DeviceProperties& device_properties(const Evaluation& evaluation);

/// The most threads in one launch, which is HIP's limit.
inline constexpr index_t max_launch_threads = 0xFFFFFFFF;

/// A one-dimensional grid of one-dimensional blocks.
struct Grid {
  index_t blocks = 0;
  int threads = 0;
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory, up to `DeviceProperties::shared_per_block`.
  bool starts_early = false;

  /// For a kernel that calls `await_earlier_kernels`, and so may start while the one before it winds down.
  Grid early() const { return {blocks, threads, shared_bytes, true}; }
};

void launch_erased(const Evaluation& evaluation, const void* kernel, const Grid& grid, const void* arguments);

/// Queues a kernel that takes one struct on the executor's stream, and throws if it cannot start.
/// A dry run and an empty grid launch nothing.
template <class Arguments>
void launch(const Evaluation& evaluation, void (*kernel)(Arguments), const Grid& grid, const Arguments& arguments) {
  launch_erased(evaluation, reinterpret_cast<const void*>(kernel), grid, static_cast<const void*>(&arguments));
}

}  // namespace weft::detail
