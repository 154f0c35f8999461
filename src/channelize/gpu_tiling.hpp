/// @file
/// Chooses the GPU channelizer's tiles, and what waits in shared memory, from their footprints and the device.
#pragma once

#include "kernels/channelize/gpu_plan.hpp"

namespace weft::detail {

/// How the fused kernel transforms a tile's rows. With `none`, a separate FFT is faster.
enum class TileDft : std::uint8_t { none, passes, convolution };

TileDft choose_tile_dft(const DeviceProperties& device, index_t channels, int real_size);

/// The columns that `most` threads take at once, so that all have about the same number.
inline int even_lanes(int columns, int most) { return ceil_div(columns, ceil_div(columns, most)); }

/// The shared memory of a block, if blocks of that many threads are to fill a multiprocessor.
std::size_t shared_bytes_for(const DeviceProperties& device, int threads);

/// The passes of a tile's DFTs, for a length that fits.
PreparedBlockFft prepare_tile_fft(const Evaluation& evaluation, index_t channels, std::size_t real_size);

/// Shares each of the passes over a tile of `rows` rows among a block's threads.
void share_tile(TileTransform& transform, int rows, int threads);

/// Completes a plan whose filter and transform are described, and whose tiling has its rows, signals and period.
void choose_channel_tiles(ChannelPlan& plan, const DeviceProperties& device, int sample_size, int real_size);

}  // namespace weft::detail
