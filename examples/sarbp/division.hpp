/// @file
/// How the work is cut up: the pulses among ranks and into blocks, and the image into tiles.
#pragma once

#include "dsl/mpi.hpp"
#include "sarbp/collection.hpp"
#include "sarbp/options.hpp"
#include "sarbp/schedule.hpp"

namespace app {

/// One rank's share, in parts that fit its device.
struct Division {
  index_t bins = 0;  ///< Of a range profile.
  index_t first_pulse = 0;
  index_t end_pulse = 0;
  Schedule::Limits limits{};
  index_t readers = 0;    ///< Blocks that are under way at once.
  index_t tile_rows = 0;  ///< The same on every rank. A tile is as wide as the image.
};

/// The length of a range profile: the first power of two that oversamples enough. Throws past the limit.
index_t profile_bins(const Sampling& sampling, double upsampling);

/// This rank's part of its machine's cores.
Host cpu_of(const Communicator& ranks);

/// The ranks of a machine take its GPUs in turn.
Gpu gpu_of(const Communicator& ranks);

/// All ranks call it together. `gpu` is null for one that computes on the CPU.
Division divide(const Collection& collection, const PixelGrid& grid, const ImagingOptions& options,
                const Communicator& ranks, const Gpu* gpu);

}  // namespace app
