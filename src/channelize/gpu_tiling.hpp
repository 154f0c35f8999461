/// @file
/// Chooses the GPU channelizer's tiles, and what waits in shared memory, from their footprints and the device.
#pragma once

#include "kernels/channelize/gpu_plan.hpp"

namespace weft::detail {

/// The columns that `most` threads take at once, so that all have about the same number.
inline int even_lanes(int columns, int most) { return ceil_div(columns, ceil_div(columns, most)); }

/// Completes a plan whose filter and transform are described, and whose tiling has its rows, signals and period.
void choose_channel_tiles(ChannelPlan& plan, const DeviceProperties& device, int sample_size, int real_size);

}  // namespace weft::detail
