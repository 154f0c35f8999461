/// @file
/// The GPU channelizer's one dispatch: which kernel runs, on which tiles, and where the samples and the taps are.
#pragma once

#include "kernels/channelize/gpu_filter.hpp"
#include "kernels/channelize/gpu_transform.hpp"
#include "kernels/channelize/problem.hpp"
#include "kernels/gpu/launch.hpp"

namespace weft::detail {

/// The most threads in a block, and on a multiprocessor: each has 128 registers.
inline constexpr int max_channel_threads = 512;

/// The rows of a run whose sums a thread holds. Short runs serve tiles of few rows; double has one length for both.
constexpr int long_run_rows(std::size_t real_size) { return real_size == sizeof(float) ? 16 : 8; }
constexpr int short_run_rows(std::size_t real_size) { return real_size == sizeof(float) ? 6 : 8; }

/// What a block asks the cache for on behalf of a later block, in bytes.
struct ChannelPrefetch {
  int piece = 0;  ///< For each group of threads. 0 for nothing.
  int ahead = 0;  ///< Of the block's own samples.
  int sample_size = 0;
  std::uintptr_t end = 0;  ///< Of the signals' memory.
};

/// What the kernels need besides their samples and their destination. Shared memory holds the tile, then the staged
/// samples, then the staged taps.
struct ChannelShape {
  ChannelTiling tiling;
  BranchFilter filter;
  TileTransform transform;
  int kept = 1;            ///< Channels in a row of the result.
  int staged_samples = 0;  ///< 0 if the filter reads them from global memory.
  int staged_from = 0;     ///< In bytes.
  int staged_taps = 0;     ///< Likewise, in real numbers.
  int taps_from = 0;
  int class_pitch = 0;  ///< In the tile, between consecutive rows of a class.
  int store_pitch = 0;  ///< And between the rows that one thread stores.
  ChannelPrefetch prefetch;
};

struct ChannelPlan {
  ChannelShape shape;
  bool fused = false;  ///< Otherwise one kernel filters into memory, and `run_fft` follows.
  bool short_runs = false;
  int threads = 0;
  std::size_t shared_bytes = 0;
  Handle<Buffer> twiddles;
  Handle<Buffer> chirp;
  Handle<Buffer> dense_taps;  ///< Null if the given ones are dense.
};

/// Whether the plan for this many channels is `fused`.
bool fuses_channels(const Evaluation& evaluation, index_t channels, int real_size);

/// For samples that are converted to `sample_size` bytes, in parts of `real_size`.
ChannelPlan plan_channels(const Evaluation& evaluation, const ChannelizeProblem& problem, int sample_size,
                          int real_size);

template <class T>
ChannelPlan plan_channels(const Evaluation& evaluation, const ChannelizeProblem& problem) {
  return plan_channels(evaluation, problem, sizeof(T), sizeof(real_t<T>));
}

/// Launches all the plan's blocks. `tiling` is the one within `arguments`.
void launch_channel_blocks(const Evaluation& evaluation, const ChannelPlan& plan, const void* kernel,
                           const void* arguments, ChannelTiling& tiling);

}  // namespace weft::detail
