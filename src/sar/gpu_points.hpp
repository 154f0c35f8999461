/// @file
/// The GPU kernel that forms tiles whose pixels may lie anywhere.
#pragma once

#include "sar/gpu_pulses.hpp"

namespace weft::detail::sar {

/// A thread keeps its pixels' offsets in registers, so these tiles are smaller than a grid's.
inline constexpr int point_tile_side = 32;
inline constexpr int thread_points = point_tile_side * point_tile_side / tile_threads;
inline constexpr index_t point_row_step = point_tile_side / thread_points;

/// The box around every thread's. The whole block calls it.
WEFT_DEVICE Box block_box(Box box) {
  Box* const boxes = shared_memory<Box>();
  WEFT_NO_UNROLL
  for (int distance = shuffle_threads / 2; distance > 0; distance /= 2) box.add(shuffle_down(box, distance));
  if (threadIdx.x % shuffle_threads == 0) boxes[threadIdx.x / shuffle_threads] = box;
  __syncthreads();
  WEFT_UNROLL
  for (int group = 0; group < tile_threads / shuffle_threads; ++group) box.add(boxes[group]);
  return box;
}

template <class Arithmetic, int Legs>
WEFT_KERNEL_RESIDENT(tile_threads, sizeof(typename Arithmetic::Real) == 4 ? 4 : 2)
form_point_tiles(const TileLaunch<Arithmetic> launch) {
  using Real = typename Arithmetic::Real;
  using Fit = PointFitOf<Arithmetic>;
  const Batch& batch = launch.batch;
  const Scene& scene = batch.plan.scene;
  const TileJob job = launch.job();

  // Neighbouring lanes take a patch of two rows, which spans few intervals.
  const index_t column = job.left + threadIdx.x / 2 % point_tile_side;
  const index_t first_row = job.top + (threadIdx.x % 2 + threadIdx.x / (2 * point_tile_side) * 2);
  Vec3 places[thread_points];
  Box box;
  unsigned finite = 0;
  WEFT_UNROLL
  for (int pixel = 0; pixel < thread_points; ++pixel) {
    places[pixel] = batch.nearest_pixel(first_row + point_row_step * pixel, column);
    box.add(places[pixel]);
    finite |= is_finite(places[pixel]) ? 1U << pixel : 0U;
  }
  box = block_box(box);
  PointTile tile(scene, box);

  if (!box.empty() && !tile.compact(scene)) {
    WEFT_NO_UNROLL
    for (index_t row = first_row; row < job.top + point_tile_side; row += point_row_step) {
      batch.add_alone(launch.arithmetic, job, row, column);
    }
    return;
  }

  ThreadSums<Arithmetic, thread_points> thread{launch.arithmetic};
  if (!box.empty()) {
    int widest_window = static_cast<int>(scene.swath.intervals_across(tile.radius));
    int group = pulses_to_stage(launch.capacity, widest_window);
    if (group == 0) {
      // The time then goes to scattered loads from the table, whatever the method.
      tile.limits = MethodLimits::never();
      widest_window = 0;
      group = fitted_pulses;
    }
    typename Fit::Point points[thread_points];
    typename Fit::ExactPoint exact_points[thread_points];
    WEFT_UNROLL
    for (int pixel = 0; pixel < thread_points; ++pixel) {
      points[pixel] = Fit::point(scene, tile, tile.offset_of(places[pixel]));
      exact_points[pixel] = Fit::exact_point(scene, tile.offset_of(places[pixel]));
    }
    const auto add = [&](const View& view, const Fit& fit, const Interval<Real>* window, const Interval<Real>* row) {
      fit.template visit<Legs>(view, [&]<class Curve>(const Curve& curve) {
        if constexpr (Curve::exact) {
          thread.add_exact(row, [&](int pixel) { return curve(exact_points[pixel]); });
        } else {
          WEFT_UNROLL
          for (int pixel = 0; pixel < thread_points; ++pixel) thread.add(pixel, window, curve(points[pixel]));
        }
      });
    };
    for_each_pulse<Real, Fit, true>(
        batch, job, tile.centre, group, widest_window, [&](const View& view) { return Fit(view, tile); }, add);
  }

  if (column >= scene.grid.columns) return;
  WEFT_UNROLL
  for (int pixel = 0; pixel < thread_points; ++pixel) {
    const index_t row = first_row + point_row_step * pixel;
    const cf64 sum = (finite >> pixel & 1U) != 0 ? cf64(thread.sums[pixel]) : cf64(0);
    if (row < scene.grid.rows) batch.sums.deposit(job.slice, row, column, sum);
  }
}

}  // namespace weft::detail::sar
