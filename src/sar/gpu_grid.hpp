/// @file
/// The GPU kernel that forms tiles of a flat grid from the table of intervals.
#pragma once

#include "sar/gpu_lanes.hpp"

namespace weft::detail::sar {

template <class Arithmetic, bool Staged>
WEFT_KERNEL_RESIDENT(tile_threads, resident_blocks<typename Arithmetic::Real>(true))
form_grid_tiles(const TileLaunch<Arithmetic> launch) {
  using Real = typename Arithmetic::Real;
  using Coordinate = typename Arithmetic::Coordinate;
  using Fit = GridFitOf<Arithmetic>;
  const Batch& batch = launch.batch;
  const Scene& scene = batch.plan.scene;
  const TileJob job = launch.job();
  const Vec3 centre = scene.tile_centre(job.top, job.left);

  const bool choose = launch.choose_lanes && job.first_pulse < job.last_pulse;
  const int seat =
      seat_of(threadIdx.x, choose ? best_lane_bits(batch, centre, job.first_pulse, job.last_pulse) : compact_lanes);
  const int first_row = seat % 2;
  const int column = seat / 2;
  // The middle of the thread's pixels, from the tile's centre.
  const Coordinate y = static_cast<Coordinate>(first_row) - Coordinate{0.5};
  const Coordinate x = static_cast<Coordinate>(column) - Coordinate{0.5 * (tile_columns - 1)};

  ThreadSums<Arithmetic, thread_pixels> thread{launch.arithmetic};
  const auto add = [&](RangeMethod method, const View& view, const Fit& fit, const Interval<Real>* window,
                       const Interval<Real>* row) {
    fit.visit(method, view, y, x, [&]<class Curve>(const Curve& curve) {
      if constexpr (Curve::exact) {
        thread.add_exact(row,
                         [&](int pixel) { return curve(static_cast<Coordinate>(2 * pixel - (thread_pixels - 1))); });
      } else {
        // Pixels at opposite offsets go together, since they share most of the polynomial.
        WEFT_UNROLL
        for (int pair = 0; pair < thread_pixels / 2; ++pair) {
          const auto offset = static_cast<Coordinate>(2 * pair + 1);
          thread.add(thread_pixels / 2 + pair, window, curve(offset));
          thread.add(thread_pixels / 2 - 1 - pair, window, curve(-offset));
        }
      }
    });
  };
  const int group = Staged ? pulses_to_stage(launch.capacity, scene.widest_window) : fitted_pulses(true);
  for_each_pulse<Real, Fit, true, Staged>(
      batch, job, centre, group, scene.widest_window, [](const View& view) { return Fit(view); }, add);

  thread.deposit(batch, job, job.top + first_row, 2, job.left + column);
}

}  // namespace weft::detail::sar
