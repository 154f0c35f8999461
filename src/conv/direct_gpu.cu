/// @file
/// Direct convolution on the GPU: the shape of the tiles, and the launches.
#include <bit>

#ifndef RUN
#define RUN 7
#endif
#ifndef RESIDENT
#define RESIDENT 6
#endif
#ifndef TBITS
#define TBITS 7
#endif
#ifndef UNROLL
#define UNROLL 8
#endif
#ifndef HASH
#define HASH 1
#endif
#include "conv/gpu_tiles.hpp"
#include "kernels/gpu/launch.hpp"

namespace weft::detail::convolution {
int knob_threads = 0, knob_runs = 0, knob_lanes = 0;
namespace {

/// Every GPU has this much for a block, and several such blocks share a multiprocessor.
constexpr int shared_budget = 48 << 10;

struct Sizes {
  int sample;
  int tap;
  int out;
};

int bits_for(index_t count) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1))); }

CopyTeams teams_for(int rows, int columns, bool down) {
  if (down) return {tile_thread_bits - lesser(bits_for(rows), 5), true};
  const bool wide = columns >= 4 * tile_threads || rows == 1;
  return {wide ? tile_thread_bits : narrow_lane_bits, false};
}

/// Fills in the launch for tiles of at most `threads` runs, and gives its grid.
Grid plan_tiles(TileLaunch& launch, Sizes sizes) {
  constexpr int threads = tile_threads;
  const Planes& planes = launch.planes;
  const int per_pack = pack_bytes / sizes.sample;
  const int run = run_packs * per_pack;
  const index_t runs_in_row = ceil_div<index_t>(planes.columns.outputs, run);
  const bool tall = planes.rows.taps > 1 || planes.samples_run_down() || planes.outputs_run_down();
  const int most_runs = tall ? threads >> lesser(bits_for(planes.rows.outputs), bits_for(threads / (knob_runs ? knob_runs : 8))) : threads;
  const auto runs = static_cast<int>(lesser<index_t>(runs_in_row, most_runs));
  const auto rows = static_cast<int>(lesser<index_t>(planes.rows.outputs, threads / runs));
  launch.grid = TileGrid(planes, rows, index_t{runs} * run);
  launch.runs = Divider<std::uint32_t>(runs);
  launch.pass_rows = static_cast<int>(lesser<index_t>(planes.rows.taps, 32));
  launch.pass_columns = static_cast<int>(lesser<index_t>(planes.columns.taps, 1024));
  while (true) {
    const int padded_taps = ceil_div(launch.pass_columns, 4) * 4;
    const int halo_packs = ceil_div(padded_taps, per_pack);
    // With a halo of whole rounds of the banks, the runs of a short row go on into the next.
    launch.pitch = runs * run + per_pack * (runs % 8 == 0 ? halo_packs | 1 : ceil_div(halo_packs, 8) * 8);
    launch.tap_pitch = (padded_taps * sizes.tap / pack_bytes | 1) * pack_bytes / sizes.tap;
    launch.taps_at = (rows + launch.pass_rows - 1) * launch.pitch * sizes.sample;
    const int tap_rows = planes.own_taps_step != 0 ? rows : launch.pass_rows;
    const int tap_bytes = tap_rows * launch.tap_pitch * sizes.tap;
    if (launch.taps_at + tap_bytes <= shared_budget || launch.pass_rows * launch.pass_columns == 1) {
      launch.loads = teams_for(rows, runs * run, planes.samples_run_down());
      launch.stores = teams_for(rows, runs * run, planes.outputs_run_down());
      launch.tap_loads = teams_for(tap_rows, launch.pass_columns, false);
      launch.pass_at = greater(launch.taps_at + tap_bytes, rows * launch.pitch * sizes.out);
      return {launch.grid.count(), threads, launch.pass_at + sizeof(Pass)};
    }
    int& longer = launch.pass_columns > 4 * launch.pass_rows || launch.pass_rows == 1 ? launch.pass_columns : launch.pass_rows;
    longer = ceil_div(longer, 2);
  }
}

}  // namespace

void run_direct_on_gpu(const Evaluation& evaluation, const Planes& planes, Types types) {
  void (*kernel)(TileLaunch) = nullptr;
  Sizes sizes{};
  with_types(types, [&]<class Sample, class Tap>() {
#ifdef ONLY_FLOAT
    if constexpr (sizeof(real_t<Tap>) == 4 && is_complex<Sample> >= is_complex<Tap>)
#endif
    kernel = convolve_tiles<Sample, Tap>;
    sizes = {sizeof(Sample), sizeof(Tap), sizeof(product_t<Sample, Tap>)};
  });
  TileLaunch arguments{};
  arguments.planes = planes;
  Grid grid = plan_tiles(arguments, sizes);
  evaluation.note({"kernel: direct convolution, ", grid.blocks, " tiles"});
  const index_t tiles = grid.blocks;
  for (; arguments.first_tile < tiles; arguments.first_tile += grid.blocks) {
    grid.blocks = lesser(tiles - arguments.first_tile, max_launch_threads / grid.threads);
    launch(evaluation, kernel, grid, arguments);
  }
}

}  // namespace weft::detail::convolution
