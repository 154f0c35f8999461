/// @file
/// Direct convolution on the GPU: the shape of the tiles, and the launches.
#include <bit>

#include "conv/gpu_tiles.hpp"
#include "kernels/gpu/launch.hpp"

namespace weft::detail::convolution {
namespace {

/// Every GPU has this much for a block, and several such blocks share a multiprocessor.
constexpr int shared_budget = 48 << 10;

/// The runs across a tile that should be tall. Fewer would collide in the banks.
constexpr int tall_runs = 8;

struct Sizes {
  int sample;
  int tap;
  int out;
  int run;  ///< In samples.
};

int bits_for(index_t count) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1))); }

CopyTeams teams_for(int rows, int columns, bool down) {
  if (down) return {tile_thread_bits - lesser(bits_for(rows), 5), true};
  const bool wide = columns >= 4 * tile_threads || rows == 1;
  return {wide ? tile_thread_bits : narrow_lane_bits, false};
}

/// Lays out shared memory for the launch's passes, and gives the bytes that come before the `Pass`.
int lay_out(TileLaunch& launch, Sizes sizes, int rows) {
  const auto runs = static_cast<int>(launch.runs.divisor);
  const int padded_taps = ceil_div(launch.pass_columns, 4) * 4;
  const int halo_packs = padded_taps * sizes.sample / pack_bytes;
  // Rows start in different banks. With a halo of whole rounds of the banks, a short row's runs go on into the next.
  const int spread_packs = runs % 8 == 0 ? halo_packs | 1 : ceil_div(halo_packs, 8) * 8;
  launch.pitch = runs * sizes.run + spread_packs * pack_bytes / sizes.sample;
  launch.tap_pitch = (padded_taps * sizes.tap / pack_bytes | 1) * pack_bytes / sizes.tap;
  launch.taps_at = (rows + launch.pass_rows - 1) * launch.pitch * sizes.sample;
  const int tap_rows = launch.planes.own_taps_step != 0 ? rows : launch.pass_rows;
  launch.tap_loads = teams_for(tap_rows, launch.pass_columns, false);
  launch.pass_at = greater(launch.taps_at + tap_rows * launch.tap_pitch * sizes.tap, rows * launch.pitch * sizes.out);
  return launch.pass_at;
}

TileLaunch plan_tiles(const Planes& planes, Sizes sizes) {
  const bool tall = planes.rows.taps > 1 || planes.samples_run_down() || planes.outputs_run_down();
  const int most_runs =
      tall ? greater(tile_threads >> lesser(bits_for(planes.rows.outputs), tile_thread_bits), tall_runs) : tile_threads;
  const auto runs_in_row = ceil_div<index_t>(planes.columns.outputs, sizes.run);
  const auto runs = static_cast<int>(lesser<index_t>(runs_in_row, most_runs));
  const auto rows = static_cast<int>(lesser<index_t>(planes.rows.outputs, tile_threads / runs));
  TileLaunch launch{};
  launch.planes = planes;
  launch.grid = TileGrid(planes, rows, index_t{runs} * sizes.run);
  launch.runs = Divider<std::uint32_t>(runs);
  launch.loads = teams_for(rows, runs * sizes.run, planes.samples_run_down());
  launch.stores = teams_for(rows, runs * sizes.run, planes.outputs_run_down());
  launch.pass_rows = static_cast<int>(lesser<index_t>(planes.rows.taps, 32));
  launch.pass_columns = static_cast<int>(lesser<index_t>(planes.columns.taps, 1024));
  while (lay_out(launch, sizes, rows) > shared_budget && (launch.pass_rows > 1 || launch.pass_columns > 8)) {
    const bool narrow = launch.pass_columns > 4 * launch.pass_rows && launch.pass_columns > 8;
    int& taps = narrow ? launch.pass_columns : launch.pass_rows;
    taps = ceil_div(taps, 2);
  }
  return launch;
}

}  // namespace

void run_direct_on_gpu(const Evaluation& evaluation, const Planes& planes, Types types) {
  void (*kernel)(TileLaunch) = nullptr;
  Sizes sizes{};
  with_types(types, [&]<class Sample, class Tap>() {
    kernel = convolve_tiles<Sample, Tap>;
    sizes = {sizeof(Sample), sizeof(Tap), sizeof(product_t<Sample, Tap>), RunSums<Sample, Tap>::length};
  });
  TileLaunch arguments = plan_tiles(planes, sizes);
  const index_t tiles = arguments.grid.count();
  evaluation.note({"kernel: direct convolution, ", tiles, " tiles"});
  constexpr index_t most_blocks = max_launch_threads / tile_threads;
  for (; arguments.first_tile < tiles; arguments.first_tile += most_blocks) {
    const Grid grid{lesser(tiles - arguments.first_tile, most_blocks), tile_threads, arguments.pass_at + sizeof(Pass)};
    launch(evaluation, kernel, grid, arguments);
  }
}

}  // namespace weft::detail::convolution
