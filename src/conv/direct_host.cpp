/// @file
/// Direct convolution on the host: its cost, and the tiles' division among threads.
#include <algorithm>
#include <utility>

#include "conv/host_tiles.hpp"
#include "core/context.hpp"
#include "host/parallel.hpp"

namespace weft::detail::convolution {
namespace {

/// Products that pay for waking a thread.
constexpr double products_per_thread = 4e5;

/// Vectors should follow memory. If the batch does, the signals run down the columns.
Planes following_memory(Planes planes) {
  const bool batch_is_inner = planes.rows.sample_step == 1 && planes.columns.sample_step != 1;
  if (batch_is_inner && planes.rows.outputs >= 8 && planes.own_taps_step == 0 && planes.columns.history == 0) {
    std::swap(planes.rows, planes.columns);
  }
  return planes;
}

}  // namespace

double direct_nanoseconds_on_host(const Planes& given, Types types) {
  const Planes planes = following_memory(given);
  const int parts = types.complex_signal ? 2 : 1;
  const int tap_parts = types.complex_taps ? 2 : 1;
  const HostTiling tiling(planes, parts * index_t{types.arithmetic == Arithmetic::float32 ? 4 : 8});
  const index_t lanes = SweepLoops<float>().lanes;
  const index_t vectors = ceil_div(planes.columns.outputs * parts, lanes) + (tiling.down ? 0 : 1);
  const auto rows = static_cast<double>(planes.count * planes.rows.outputs);
  const auto taps = static_cast<double>(planes.rows.taps * planes.columns.taps * tap_parts);
  // A few vectors are too few to hide the time that each sum takes.
  const bool few = (tiling.down ? planes.rows.outputs : vectors) < 16;
  // Down a batch of rows, each product has a misaligned load of its own.
  const double steady = tiling.down && planes.rows.taps == 1 ? (lanes > 8 ? 0.4 : 0.22) : 0.125;
  const double each =
      (few ? 0.4 : steady) * (types.arithmetic == Arithmetic::exact || host_isa() == Isa::baseline ? 1.5 : 1);
  const double grouping = planes.own_taps_step != 0 || planes.columns.taps > tiling.pass.columns ? 2 : 0;
  const auto tiles_in_row = static_cast<double>(ceil_div(planes.columns.outputs, tiling.tile.columns));
  return 400 + rows * (static_cast<double>(vectors) * (0.5 + each * taps) +
                       (tiling.down ? 0 : grouping * taps * tiles_in_row));
}

void run_direct_on_host(const Evaluation& evaluation, const Planes& given, Types types) {
  const Planes planes = following_memory(given);
  const Axis& rows = planes.rows;
  const Axis& columns = planes.columns;
  const double products = static_cast<double>(planes.count * rows.outputs * columns.outputs) *
                          static_cast<double>(rows.taps * columns.taps + 16);
  const auto threads =
      static_cast<int>(std::clamp<double>(products / products_per_thread, 1, evaluation.context().threads()));
  evaluation.note({"kernel: direct convolution, ", name_of(host_isa()), ", on ", threads, " threads"});
  if (evaluation.dry()) return;
  with_types(types, [&]<class Sample, class Tap>() {
    const HostTiling tiling(planes, sizeof(Sample));
    const BlockSize size = tiling.tile;
    const TileGrid grid(planes, size.rows, size.columns);
    parallel_ranges(threads, grid.count(), [&](index_t first, index_t last) {
      TileFilter<Sample, Tap> filter(planes, tiling);
      for (index_t number = first; number < last; ++number) {
        const TilePlace at = grid[number];
        filter.run({planes, at.plane}, {at.row, at.column, {at.columns, at.rows}});
      }
    });
  });
}

}  // namespace weft::detail::convolution
