/// @file
/// The GPU kernel that forms tiles whose pixels may lie anywhere.
#pragma once

#include "sar/gpu_pulses.hpp"

namespace weft::detail::sar {

/// A thread keeps its pixels' offsets in registers, so these tiles are smaller than a grid's.
inline constexpr int thread_points = 8;
inline constexpr int point_tile_columns = 32;
inline constexpr int point_row_step = tile_threads / point_tile_columns;
inline constexpr int point_tile_rows = thread_points * point_row_step;

/// The box around every thread's. The whole block calls it.
WEFT_DEVICE Box block_box(Box box) {
  Box* const boxes = after_state<Box>();
  WEFT_NO_UNROLL
  for (int distance = shuffle_threads / 2; distance > 0; distance /= 2) box.add(shuffle_down(box, distance));
  if (threadIdx.x % shuffle_threads == 0) boxes[threadIdx.x / shuffle_threads] = box;
  __syncthreads();
  WEFT_UNROLL
  for (int group = 0; group < tile_threads / shuffle_threads; ++group) box.add(boxes[group]);
  return box;
}

template <class Arithmetic, int Legs>
WEFT_KERNEL_RESIDENT(tile_threads, resident_blocks<typename Arithmetic::Real>(false))
form_point_tiles(const TileLaunch<Arithmetic> launch) {
  using Real = typename Arithmetic::Real;
  using Fit = PointFitOf<Arithmetic>;
  const Batch& batch = launch.batch;
  const Scene& scene = batch.plan.scene;
  const TileJob job = launch.job();

  // Neighbouring lanes take a patch of two rows, which spans few intervals.
  const index_t column = job.left + threadIdx.x / 2 % point_tile_columns;
  const index_t first_row = job.top + (threadIdx.x % 2 + threadIdx.x / (2 * point_tile_columns) * 2);
  Vec3 places[thread_points];
  Box box;
  unsigned finite = 0;
  WEFT_UNROLL
  for (int pixel = 0; pixel < thread_points; ++pixel) {
    places[pixel] = batch.nearest_pixel(first_row + index_t{point_row_step} * pixel, column);
    box.add(places[pixel]);
    finite |= is_finite(places[pixel]) ? 1U << pixel : 0U;
  }
  box = block_box(box);

  // The tile is kept in shared memory, to spare registers. Votes tell the compiler that whole blocks take each branch.
  PointTile& tile = shared_memory<BlockState>()->tile;
  const auto window_width = [&] { return static_cast<int>(scene.swath.intervals_across(tile.radius)); };
  if (threadIdx.x == 0 && !box.empty()) {
    tile = PointTile(scene, box);
    // With no windows, the time goes to scattered loads from the table, whatever the method.
    if (pulses_to_stage(launch.capacity, window_width()) == 0) tile.limits = MethodLimits::never();
  }
  const bool any = __syncthreads_or(static_cast<int>(!box.empty())) != 0;
  if (__syncthreads_or(static_cast<int>(any && !tile.compact(scene))) != 0) {
    WEFT_NO_UNROLL
    for (index_t row = first_row; row < job.top + point_tile_rows; row += point_row_step) {
      batch.add_alone(launch.arithmetic, job, row, column);
    }
    return;
  }

  ThreadSums<Arithmetic, thread_points> thread{launch.arithmetic};
  if (any) {
    const int staged = pulses_to_stage(launch.capacity, window_width());
    const int group = staged > 0 ? staged : fitted_pulses(false);
    const int widest_window = staged > 0 ? window_width() : 0;
    typename Fit::Point points[thread_points];
    typename Fit::ExactPoint exact_points[thread_points];
    WEFT_UNROLL
    for (int pixel = 0; pixel < thread_points; ++pixel) {
      points[pixel] = Fit::point(scene, tile, tile.offset_of(places[pixel]));
      exact_points[pixel] = Fit::exact_point(scene, tile.offset_of(places[pixel]));
    }
    const auto add = [&](RangeMethod method, const View& view, const Fit& fit, const Interval<Real>* window,
                         const Interval<Real>* row) {
      fit.template visit<Legs>(method, view, [&]<class Curve>(const Curve& curve) {
        if constexpr (Curve::exact) {
          thread.add_exact(row, [&](int pixel) { return curve(exact_points[pixel]); });
        } else {
          WEFT_UNROLL
          for (int pixel = 0; pixel < thread_points; ++pixel) thread.add(pixel, window, curve(points[pixel]));
        }
      });
    };
    for_each_pulse<Real, Fit, false, true>(
        batch, job, tile.centre, group, widest_window, [&](const View& view) { return Fit(view, tile); }, add);
  }

  WEFT_UNROLL
  for (int pixel = 0; pixel < thread_points; ++pixel) {
    if ((finite >> pixel & 1U) == 0) thread.sums[pixel] = 0;
  }
  thread.deposit(batch, job, first_row, point_row_step, column);
}

}  // namespace weft::detail::sar
