#include "sarbp/division.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <thread>

#include "common/memory.hpp"
#include "common/text.hpp"
#include "dsl/free_memory.hpp"

namespace app {
namespace {

using detail::ceil_div;

constexpr index_t most_bins = index_t{1} << 27;
constexpr double mebibyte = 1 << 20;

struct DeviceLimits {
  index_t samples;          ///< Of a block. This and the next bound memory.
  index_t bins;             ///< Of a block's profiles.
  index_t backprojections;  ///< Of a block, which keeps the progress bar moving.
  index_t readers;
};

constexpr DeviceLimits cpu_limits{1 << 21, 1 << 21, index_t{1} << 29, 2};
constexpr DeviceLimits gpu_limits{1 << 23, 1 << 25, index_t{1} << 38, 4};

/// A block needs up to this many times its profiles' memory, for the readers' buffers, the profiles before it and the
/// temporaries of range compression.
constexpr double copies_of_a_block = 12;

/// For backprojection's tables, and the code that a GPU has yet to load.
constexpr double fixed_bytes = 512 * mebibyte;

double bytes_of(index_t values) { return static_cast<double>(values) * sizeof(cf32); }

/// The memory that this rank may fill with a tile and blocks.
double room_on(const Gpu* gpu, const PixelGrid& grid, const Communicator& ranks) {
  if (gpu != nullptr) return static_cast<double>(free_memory(*gpu)) / ceil_div(ranks.local_size(), Gpu::count());
  if (ranks.rank() == 0) return HUGE_VAL;  // its tiles lie in the image
  return std::max(memory_limit() - bytes_of(grid.rows * grid.columns), memory_limit() / 8) / ranks.local_size();
}

}  // namespace

index_t profile_bins(const Sampling& sampling, double upsampling) {
  if (sampling.domain == Domain::range || upsampling * sampling.spread == 1) return sampling.count;
  const double least = std::ceil(upsampling * sampling.spread * static_cast<double>(sampling.count));
  const auto bins = static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  if (bins > most_bins)
    refuse("--upsample ", upsampling, " gives profiles of ", bins, " bins; the limit is ", most_bins);
  return bins;
}

Host cpu_of(const Communicator& ranks) {
  if (ranks.local_size() == 1) return {};
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return Host(std::clamp(cores / ranks.local_size(), 1, Host{}.threads()));
}

Gpu gpu_of(const Communicator& ranks) { return Gpu(ranks.local_rank() % std::max(Gpu::count(), 1)); }

Division divide(const Collection& collection, const PixelGrid& grid, const ImagingOptions& options,
                const Communicator& ranks, const Gpu* gpu) {
  const DeviceLimits& device = gpu != nullptr ? gpu_limits : cpu_limits;
  const index_t bins = profile_bins(collection.sampling(), options.upsampling);
  const index_t first = collection.size() * ranks.rank() / ranks.size();
  const index_t end = collection.size() * (ranks.rank() + 1) / ranks.size();
  const double room = room_on(gpu, grid, ranks);

  constexpr index_t worth_a_pass_over_the_image = 64;
  const auto by_room = static_cast<index_t>(std::min(room / 3 / copies_of_a_block / bytes_of(bins), 1e9));
  const index_t by_time = std::max(device.backprojections / (grid.rows * grid.columns), worth_a_pass_over_the_image);
  const index_t block = std::max<index_t>(
      std::min({device.samples / collection.sampling().count, device.bins / bins, by_room, by_time, end - first}), 1);

  double tile_bytes = std::max(room - copies_of_a_block * bytes_of(block * bins) - fixed_bytes, room / 4);
  if (options.tile_mebibytes) tile_bytes = std::min(tile_bytes, *options.tile_mebibytes * mebibyte);
  auto rows =
      static_cast<index_t>(std::clamp(tile_bytes / bytes_of(grid.columns), 1.0, static_cast<double>(grid.rows)));
  // This also holds every rank back from allocating until all have seen what is free.
  ranks.all_reduce(view(&rows, {1}), Combine::min);

  // Enough to fill the device.
  const index_t patch_pixels = gpu != nullptr ? 1 << 21 : index_t{std::max(cpu_of(ranks).threads(), 2)} << 15;
  return {.bins = bins,
          .first_pulse = first,
          .end_pulse = end,
          .limits = {block, patch_pixels},
          .readers = std::min(device.readers, ceil_div(end - first, block) + 1),
          .tile_rows = ceil_div(grid.rows, ceil_div(grid.rows, rows))};
}

}  // namespace app
