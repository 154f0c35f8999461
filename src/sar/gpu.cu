/// @file
/// Backprojection on the GPU: the small kernels, and the launches.
#include "gpu/for_each.hpp"
#include "kernels/gpu/launch.hpp"
#include "sar/gpu_grid.hpp"
#include "sar/gpu_points.hpp"

namespace weft::detail::sar {
namespace {

constexpr int block_threads = 256;

/// Intervals that one block of `fill_table` makes.
constexpr int block_intervals = 8 * block_threads;

/// The shared memory that a block takes, at the cost of fewer resident blocks, before it goes without windows.
constexpr std::size_t greedy_bytes = std::size_t{55} << 10U;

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

template <class Real, class Profiles>
WEFT_KERNEL(block_threads)
fill_table(const ProfileLaunch<Profiles> launch) {
  const Batch& batch = launch.batch;
  const Scene& scene = batch.plan.scene;
  const auto blocks_per_row = static_cast<unsigned>(ceil_div(scene.table_width, int{block_intervals}));
  const index_t row = blockIdx.x / blocks_per_row;
  const auto first = static_cast<int>(blockIdx.x % blocks_per_row * block_intervals + threadIdx.x);

  const index_t pulse = batch.first_pulse + row;
  const TabledPulse placed = scene.place(batch.track[pulse]);
  if (first == 0) batch.placed[row] = placed;
  const auto [lowest, end] = batch.reached(placed);
  for (int index = first; index < lesser(first + block_intervals, end); index += block_threads) {
    if (index < lowest) continue;
    batch.row<Real>(row)[index] =
        make_interval<Real>(scene.swath, launch.units, launch.profiles, pulse, placed.first_interval, index);
  }
}

/// Each block finds the box around its share of the pixels.
WEFT_KERNEL(tile_threads) bound_pixels(const Bounding bounding) {
  const index_t first = index_t{blockIdx.x} * tile_threads + threadIdx.x;
  const Box box = block_box(bounding.around(first, bounding.count(), index_t{gridDim.x} * tile_threads));
  if (threadIdx.x == 0) bounding.boxes[blockIdx.x] = box;
}

Machine machine(const Evaluation& evaluation, Placement placement) {
  const DeviceProperties& device = device_properties(evaluation);
  const index_t multiprocessors = device.multiprocessors;
  const bool flat = placement == Placement::grid;
  return {.tile_rows = flat ? tile_rows : point_tile_rows,
          .tile_columns = flat ? tile_columns : point_tile_columns,
          .near_tiles = 2 * multiprocessors,
          .busy_tiles = resident_blocks<float>(flat) * multiprocessors,
          .busy_pixels = 2048 * multiprocessors,
          .table_bytes = index_t{128} << 20,
          .slow_double = device.double_ratio > 4};
}

/// The intervals of shared memory for a block's windows. 0 if a grid's would not fit, or would mostly go unread.
int window_capacity(const Evaluation& evaluation, const Plan& plan) {
  const bool flat = plan.placement == Placement::grid;
  const int blocks = plan.method == Method::all_double ? resident_blocks<double>(flat) : resident_blocks<float>(flat);
  const auto intervals_in = [&](std::size_t bytes) {
    return static_cast<int>((greater(bytes, bytes_before_windows(flat)) - bytes_before_windows(flat)) /
                            interval_bytes(plan.method));
  };
  // One block may have a whole multiprocessor's memory, and the system keeps 1 KiB for each.
  const std::size_t whole = device_properties(evaluation).shared_per_block;
  const int share = intervals_in(whole / blocks - 1024);
  const int most = greater(share, intervals_in(lesser(whole, greedy_bytes)));
  if (!flat) return greater(share, most / 2);
  const int widest = plan.scene.widest_window;
  if (widest > tile_rows * tile_columns || 2 * widest > most) return 0;
  return 2 * greater(pulses_to_stage(share, widest), 1) * widest;
}

std::string describe_windows(const Evaluation& evaluation, const Plan& plan) {
  return window_capacity(evaluation, plan) > 0 ? "staged windows" : "unstaged windows";
}

template <class Arithmetic>
auto tile_kernel(const Plan& plan, bool staged) {
  if (plan.placement == Placement::grid)
    return staged ? form_grid_tiles<Arithmetic, true> : form_grid_tiles<Arithmetic, false>;
  return plan.scene.legs == 1 ? form_point_tiles<Arithmetic, 1> : form_point_tiles<Arithmetic, 2>;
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
  const int capacity = window_capacity(evaluation, plan);
  const std::size_t shared_bytes =
      bytes_before_windows(plan.placement == Placement::grid) + capacity * interval_bytes(plan.method);
  const auto kernel = tile_kernel<Arithmetic>(plan, capacity > 0);
  const bool choose_lanes = capacity > 0 && plan.method != Method::all_double && lanes_can_collide(plan.scene);
  const index_t blocks = plan.slices * plan.tiles();
  for (index_t first = 0; first < blocks; first += most_blocks) {
    const Grid grid{lesser(most_blocks, blocks - first), tile_threads, shared_bytes};
    launch(evaluation, kernel, grid, {batch, arithmetic, first, capacity, choose_lanes});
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

void run_bounding(const Evaluation& evaluation, const Bounding& bounding) {
  launch(evaluation, bound_pixels, {bounding.parts, tile_threads, bytes_before_windows(false)}, bounding);
}

void run_merge(const Evaluation& evaluation, const Merge& merge) { launch_each_index(evaluation, merge.pixels, merge); }

}  // namespace

Backend gpu_backend() { return {machine, describe_windows, run_bounding, run_batch, run_merge}; }

}  // namespace weft::detail::sar
