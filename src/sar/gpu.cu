/// @file
/// Backprojection on the GPU: the small kernels, and the launches.
#include "kernels/gpu/launch.hpp"
#include "sar/gpu_tiles.hpp"

namespace weft::detail::sar {
namespace {

constexpr int block_threads = 256;

/// Intervals that one block of `fill_table` makes.
constexpr int block_intervals = 8 * block_threads;

/// Four blocks of this size share a recent multiprocessor.
constexpr std::size_t shared_budget = std::size_t{55} << 10U;

template <class Profiles>
struct ProfileLaunch {
  Batch batch;
  Profiles profiles;
  double units;
};

WEFT_DEVICE index_t first_item() { return static_cast<index_t>(blockIdx.x) * block_threads + threadIdx.x; }
WEFT_DEVICE index_t item_step() { return static_cast<index_t>(gridDim.x) * block_threads; }

Grid grid_for(index_t items) {
  return {lesser(ceil_div<index_t>(items, block_threads), max_launch_threads / block_threads), block_threads};
}

template <class Profiles>
WEFT_KERNEL(block_threads)
add_directly(const ProfileLaunch<Profiles> launch) {
  const Plan& plan = launch.batch.plan;
  for (index_t item = first_item(); item < plan.slices * plan.pixels(); item += item_step()) {
    launch.batch.add_directly(launch.profiles, item);
  }
}

WEFT_KERNEL(block_threads) merge_slices(const Merge merge) {
  for (index_t pixel = first_item(); pixel < merge.pixels; pixel += item_step()) merge(pixel);
}

template <class Real, class Profiles>
WEFT_KERNEL(block_threads)
fill_table(const ProfileLaunch<Profiles> launch) {
  const Batch& batch = launch.batch;
  const Scene& scene = batch.plan.scene;
  const auto blocks_per_row = static_cast<unsigned>(ceil_div(scene.table_width, int{block_intervals}));
  const index_t row = blockIdx.x / blocks_per_row;
  const auto first = static_cast<int>(blockIdx.x % blocks_per_row * block_intervals + threadIdx.x);
  const int last = lesser(first + block_intervals, scene.table_width);

  const index_t pulse = batch.first_pulse + row;
  const TabledPulse placed = scene.place(batch.track[pulse]);
  if (first == 0) batch.placed[row] = placed;
  for (int index = first; index < last; index += block_threads) {
    batch.row<Real>(row)[index] =
        make_interval<Real>(scene.swath, launch.units, launch.profiles, pulse, placed.first_interval, index);
  }
}

Machine machine(const Evaluation& evaluation) {
  const index_t multiprocessors = device_properties(evaluation).multiprocessors;
  return {tile_rows,          tile_columns, 2 * multiprocessors, 16 * multiprocessors, 2048 * multiprocessors,
          index_t{128} << 20, false};
}

std::size_t shared_bytes(const Plan& plan, int staged_pulses) {
  return fitted_pulses * sizeof(GridFit<FloatPhase>) +
         interval_bytes(plan.method) * 2 * staged_pulses * plan.scene.widest_window;
}

/// How many pulses' windows to stage together, or 0 if not even one fits or most of it would go unread.
int staged_pulses(const Evaluation& evaluation, const Plan& plan) {
  if (plan.scene.widest_window > tile_rows * tile_columns) return 0;
  const std::size_t budget = lesser<std::size_t>(device_properties(evaluation).shared_per_block, shared_budget);
  int pulses = 16;
  while (pulses > 0 && shared_bytes(plan, pulses) > budget) pulses /= 2;
  return pulses;
}

std::string describe_windows(const Evaluation& evaluation, const Plan& plan) {
  return staged_pulses(evaluation, plan) > 0 ? "staged windows" : "unstaged windows";
}

template <class Arithmetic>
void run_tiles(const Evaluation& evaluation, const Batch& batch, const RawTensor& tensor,
               const Arithmetic& arithmetic) {
  const Plan& plan = batch.plan;
  with_profiles(tensor, [&]<class Profiles>(const Profiles& profiles) {
    const Grid grid{batch.pulses * ceil_div(plan.scene.table_width, block_intervals), block_threads};
    launch(evaluation, fill_table<typename Arithmetic::Real, Profiles>, grid, {batch, profiles, arithmetic.units()});
  });

  constexpr index_t most_blocks = max_launch_threads / tile_threads;
  const int staged = staged_pulses(evaluation, plan);
  const auto kernel = staged > 0 ? form_tiles<Arithmetic, true> : form_tiles<Arithmetic, false>;
  const bool choose_lanes = staged > 0 && plan.method != Method::all_double && lanes_can_collide(plan.scene);
  const index_t blocks = plan.slices * plan.tiles();
  for (index_t first = 0; first < blocks; first += most_blocks) {
    const Grid grid{lesser(most_blocks, blocks - first), tile_threads, shared_bytes(plan, staged)};
    launch(evaluation, kernel, grid, {batch, arithmetic, first, staged, choose_lanes});
  }
}

void run_batch(const Evaluation& evaluation, const Batch& batch, const RawTensor& tensor) {
  const Plan& plan = batch.plan;
  if (plan.method == Method::direct) {
    with_profiles(tensor, [&]<class Profiles>(const Profiles& profiles) {
      launch(evaluation, add_directly<Profiles>, grid_for(plan.slices * plan.pixels()), {batch, profiles, 0});
    });
  } else {
    with_arithmetic(plan, [&](const auto& arithmetic) { run_tiles(evaluation, batch, tensor, arithmetic); });
  }
}

void run_merge(const Evaluation& evaluation, const Merge& merge) {
  launch(evaluation, merge_slices, grid_for(merge.pixels), merge);
}

}  // namespace

Backend gpu_backend() { return {machine, describe_windows, run_batch, run_merge}; }

}  // namespace weft::detail::sar
