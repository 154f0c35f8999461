/// @file
/// The direct kernel. A block stages a tile's samples in shared memory, for as many taps at a time as fit.
#pragma once

#include "conv/gpu_rectangle.hpp"
#include "conv/gpu_runs.hpp"

namespace weft::detail::convolution {

struct TileLaunch {
  Planes planes;
  TileGrid grid;
  index_t first_tile;
  Divider<std::uint32_t> runs;  ///< In a row of the tile.
  int pass_rows;                ///< The most taps that are staged at a time.
  int pass_columns;
  int pitch;      ///< Of the staged samples, and then of the results.
  int tap_pitch;  ///< Of the staged taps.
  int taps_at;    ///< The samples come first in shared memory. This and the next are in bytes.
  int pass_at;
  CopyTeams loads;
  CopyTeams tap_loads;
  CopyTeams stores;
};

/// Where a block is. One thread works it out for all, since that takes hundreds of instructions.
///
/// It holds offsets, because a pointer that passes through shared memory is no longer known to be global.
struct Pass {
  TilePlace tile;
  index_t out;
  index_t down;  ///< The last tap of the pass, which is staged first.
  index_t across;
  index_t taps;
  int tap_rows;
  int tap_columns;
  bool is_last;
  index_t top;  ///< Of the window of samples.
  index_t left;
  bool has_border;  ///< Whether part of the window lies outside the block of samples.
  index_t inside;
  int inside_at;  ///< In shared memory.
  int inside_rows;
  int inside_columns;
};

template <class Sample, class Tap>
WEFT_DEVICE void plan_pass(const TileLaunch& launch, Pass& shared, bool is_first) {
  const Axis& rows = launch.planes.rows;
  const Axis& columns = launch.planes.columns;
  Pass pass;
  const TilePlace tile = pass.tile = launch.grid[launch.first_tile + blockIdx.x];
  const Plane<Sample, Tap> plane(launch.planes, tile.plane);
  const Interval downs = rows.taps_for(tile.row, tile.rows);
  const Interval acrosses = columns.taps_for(tile.column, tile.columns);
  const bool goes_on = !is_first && shared.across - launch.pass_columns >= acrosses.begin;
  pass.down = is_first ? downs.end - 1 : shared.down - (goes_on ? 0 : launch.pass_rows);
  pass.across = goes_on ? shared.across - launch.pass_columns : acrosses.end - 1;
  pass.out = plane.out_offset(tile.row, tile.column);
  pass.taps = plane.tap_offset(tile.row, pass.down, pass.across);
  pass.tap_rows = static_cast<int>(lesser<index_t>(launch.pass_rows, pass.down + 1 - downs.begin));
  pass.tap_columns = static_cast<int>(lesser<index_t>(launch.pass_columns, pass.across + 1 - acrosses.begin));
  pass.is_last = pass.down - pass.tap_rows < downs.begin && pass.across - pass.tap_columns < acrosses.begin;

  pass.top = rows.first + tile.row - pass.down;
  pass.left = columns.first + tile.column - pass.across;
  const int height = tile.rows + pass.tap_rows - 1;
  const int width = tile.columns + pass.tap_columns - 1;
  const index_t row = greater<index_t>(pass.top, 0);
  const index_t column = greater<index_t>(pass.left, 0);
  pass.inside = plane.sample_offset(row, column);
  pass.inside_at = static_cast<int>((row - pass.top) * launch.pitch + (column - pass.left));
  pass.inside_rows = static_cast<int>(lesser(pass.top + height, rows.samples) - row);
  pass.inside_columns = static_cast<int>(greater<index_t>(lesser(pass.left + width, columns.samples) - column, 0));
  pass.has_border = pass.inside_rows != height || pass.inside_columns != width;
  shared = pass;
}

template <class Sample, class Tap>
WEFT_DEVICE void stage_border(const TileLaunch& launch, const Pass& pass) {
  const auto thread = static_cast<int>(threadIdx.x);
  for (int k = thread; k < launch.taps_at / pack_bytes; k += tile_threads) shared_memory<Packed<int>>()[k] = {};
  __syncthreads();
  if (launch.planes.columns.history == 0 || pass.left >= 0) return;
  const Plane<Sample, Tap> plane(launch.planes, pass.tile.plane);
  const index_t begin = greater(pass.left, -launch.planes.columns.history);
  const index_t end = lesser<index_t>(pass.left + pass.tile.columns + pass.tap_columns - 1, 0);
  const Rectangle<const Sample, Sample> earlier{plane.samples(pass.top).history_end + begin,
                                                launch.planes.history_row_step,
                                                1,
                                                shared_memory<Sample>() + (begin - pass.left),
                                                launch.pitch,
                                                pass.tile.rows,
                                                static_cast<int>(end - begin)};
  earlier.template walk<1>(launch.loads, 1, [](const Sample* from, Sample* to) { start_copy_of_number(to, from); });
}

template <class Stored, class Sample>
WEFT_DEVICE void stage_inside(const TileLaunch& launch, const Pass& pass) {
  const Rectangle<const Stored, Sample> inside{reinterpret_cast<const Stored*>(launch.planes.block) + pass.inside,
                                               launch.planes.rows.sample_step,
                                               launch.planes.columns.sample_step,
                                               shared_memory<Sample>() + pass.inside_at,
                                               launch.pitch,
                                               pass.inside_rows,
                                               pass.inside_columns};
  if constexpr (std::is_same_v<Stored, Sample>) {
    inside.walk_quickly(launch.loads, [](const Sample* from, Sample* to) { start_copy_of_number(to, from); });
  } else {
    inside.convert_to_shared(launch.loads);
  }
}

/// Stages a pass's taps in reverse, and says whether those that this thread met are finite.
template <class Tap>
WEFT_DEVICE bool stage_taps(const TileLaunch& launch, const Pass& pass, Tap* staged) {
  const Planes& planes = launch.planes;
  const bool own = planes.own_taps_step != 0;
  const Rectangle<const Tap, Tap> taps{static_cast<const Tap*>(planes.taps) + pass.taps,
                                       own ? planes.own_taps_step : -planes.rows.tap_step,
                                       -planes.columns.tap_step,
                                       staged,
                                       launch.tap_pitch,
                                       own ? pass.tile.rows : pass.tap_rows,
                                       pass.tap_columns};
  bool finite = true;
  taps.template walk<1>(launch.tap_loads, taps.step, [&](const Tap* from, Tap* to) {
    const Tap tap = load_aligned(from);
    *to = tap;
    finite = finite && is_finite(tap);
  });
  return finite;
}

template <class Sample, class Tap, bool LongRuns>
WEFT_KERNEL_RESIDENT(tile_threads, LongRuns ? 5 : 8)
convolve_tiles(const TileLaunch launch) {
  using Sums = RunSums<Sample, Tap, LongRuns>;
  using Out = typename Sums::Out;
  const Planes& planes = launch.planes;
  Pass& pass = *reinterpret_cast<Pass*>(shared_memory<char>() + launch.pass_at);
  Tap* const taps = reinterpret_cast<Tap*>(shared_memory<char>() + launch.taps_at);
  const auto row = static_cast<int>(launch.runs.quotient(threadIdx.x));
  const int column = static_cast<int>(threadIdx.x - row * launch.runs.divisor) * Sums::length;

  Sums sums;
  bool works = false;
  bool spoiled = false;
  for (bool is_first = true, is_last = false; !is_last; is_first = false) {
    if (threadIdx.x == 0) plan_pass<Sample, Tap>(launch, pass, is_first);
    __syncthreads();
    if (pass.has_border) stage_border<Sample, Tap>(launch, pass);
    if (planes.format == SampleFormat::computed) {
      stage_inside<Sample, Sample>(launch, pass);
    } else if (planes.format == SampleFormat::int16) {
      stage_inside<typename Samples<Sample>::template With<std::int16_t>, Sample>(launch, pass);
    } else {
      stage_inside<typename Samples<Sample>::template With<std::int8_t>, Sample>(launch, pass);
    }
    const bool finite = stage_taps(launch, pass, taps);
    finish_copies_to_shared();
    spoiled = __syncthreads_or(static_cast<int>(!finite)) != 0 || spoiled;
    is_last = pass.is_last;
    works = row < pass.tile.rows && column < pass.tile.columns;
    const Sample* samples = shared_memory<Sample>() + (row * launch.pitch + column);
    const Tap* weights = taps + (planes.own_taps_step != 0 ? row * launch.tap_pitch : 0);
    const int count = pass.tap_columns;
    WEFT_NO_UNROLL
    for (int left = works ? pass.tap_rows : 0; left > 0; --left, samples += launch.pitch, weights += launch.tap_pitch) {
      sums.add(samples, weights, count);
    }
    __syncthreads();
  }

  const TilePlace& tile = pass.tile;
  Out* const results = shared_memory<Out>() + (row * launch.pitch + column);
  if (works) sums.store(results);
  if (works && spoiled) {
    const Plane<Sample, Tap> plane(planes, tile.plane);
    plane.redo_edges(tile.row + row, tile.column + column, lesser(int{Sums::length}, tile.columns - column), results,
                     1);
  }
  __syncthreads();
  const Rectangle<Out, Out> outputs{static_cast<Out*>(planes.out) + pass.out,
                                    planes.rows.out_step,
                                    planes.columns.out_step,
                                    shared_memory<Out>(),
                                    launch.pitch,
                                    tile.rows,
                                    tile.columns};
  outputs.walk_quickly(launch.stores, [](Out* to, Out* from) { MemorySource<Out>{to}.store(0, load_aligned(from)); });
}

}  // namespace weft::detail::convolution
