/// @file
/// Direct convolution on the GPU: the shape of the tiles, and the launches.
#include <bit>
#include <cmath>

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

/// The runs across a tile: as many as there can be, unless that leaves slivers at the ends of the rows.
int runs_across(const Planes& planes, int run) {
  const auto runs_in_row = ceil_div<index_t>(planes.columns.outputs, run);
  const auto tiles_with = [&](index_t runs) {
    return ceil_div(runs_in_row, runs) * ceil_div(planes.rows.outputs, tile_threads / runs);
  };
  const bool tall = planes.rows.taps > 1 || planes.samples_run_down() || planes.outputs_run_down();
  const int fewest = greater(tile_threads >> lesser(bits_for(planes.rows.outputs), tile_thread_bits), tall_runs);
  index_t best = lesser<index_t>(runs_in_row, tall ? fewest : tile_threads);
  for (index_t runs = best / 2; runs >= fewest; runs /= 2) {
    if (tiles_with(runs) * 17 < tiles_with(best) * 16) best = runs;
  }
  return static_cast<int>(best);
}

TileLaunch plan_tiles(const Planes& planes, Sizes sizes) {
  const int runs = runs_across(planes, sizes.run);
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

/// A kernel, and how it would be launched.
struct Candidate {
  void (*kernel)(TileLaunch);
  TileLaunch launch;
  double nanoseconds;
};

/// Fitted to an H100, in float. A job takes as long as its instructions take to issue, or else as one thread takes.
double estimate(const Evaluation& evaluation, const TileLaunch& launch, Sizes sizes, Types types) {
  const Planes& planes = launch.planes;
  const int parts = types.complex_signal ? 2 : 1;
  const int per_product = types.arithmetic == Arithmetic::exact ? 5 : parts * (types.complex_taps ? 2 : 1);
  const TilePlace tile = launch.grid[0];
  const auto taps_met = [](const Axis& axis, int count) {
    return static_cast<double>(lesser(axis.taps, axis.samples + axis.history + count));
  };
  const double taps = taps_met(planes.rows, tile.rows) * taps_met(planes.columns, tile.columns);
  const double passes = std::ceil(taps / (launch.pass_rows * launch.pass_columns));
  const double instructions = taps * (sizes.run * per_product + 3) + passes * (150 + 12 * sizes.run * parts);
  // A block with few warps at work hides less latency, which the half stands for.
  const double warps = ceil_div(tile.rows * static_cast<int>(launch.runs.divisor), 32) + 0.5;
  const double issued = static_cast<double>(launch.grid.count()) * (warps * instructions + 800 * passes);
  const double schedulers = 4.0 * device_properties(evaluation).multiprocessors;
  return 3500 + greater(0.5 * issued / schedulers, 0.7 * instructions + 700 * passes);
}

template <class Sample, class Tap, bool LongRuns>
Candidate candidate(const Evaluation& evaluation, const Planes& planes, Types types) {
  const Sizes sizes{sizeof(Sample), sizeof(Tap), sizeof(product_t<Sample, Tap>),
                    RunSums<Sample, Tap, LongRuns>::length};
  const TileLaunch launch = plan_tiles(planes, sizes);
  return {convolve_tiles<Sample, Tap, LongRuns>, launch, estimate(evaluation, launch, sizes, types)};
}

Candidate quickest(const Evaluation& evaluation, const Planes& planes, Types types) {
  Candidate best{};
  with_types(types, [&]<class Sample, class Tap>() {
    best = candidate<Sample, Tap, true>(evaluation, planes, types);
    const Candidate other = candidate<Sample, Tap, false>(evaluation, planes, types);
    if (other.nanoseconds < best.nanoseconds) best = other;
  });
  return best;
}

}  // namespace

double direct_nanoseconds_on_gpu(const Evaluation& evaluation, const Planes& planes, Types types) {
  return quickest(evaluation, planes, types).nanoseconds;
}

void run_direct_on_gpu(const Evaluation& evaluation, const Planes& planes, Types types) {
  Candidate chosen = quickest(evaluation, planes, types);
  TileLaunch& arguments = chosen.launch;
  const index_t tiles = arguments.grid.count();
  const TilePlace tile = arguments.grid[0];
  evaluation.note({"kernel: direct convolution, ", tile.rows, " x ", tile.columns, " tiles"});
  constexpr index_t most_blocks = max_launch_threads / tile_threads;
  for (; arguments.first_tile < tiles; arguments.first_tile += most_blocks) {
    const Grid grid{lesser(tiles - arguments.first_tile, most_blocks), tile_threads, arguments.pass_at + sizeof(Pass)};
    launch(evaluation, chosen.kernel, grid, arguments);
  }
}

}  // namespace weft::detail::convolution
