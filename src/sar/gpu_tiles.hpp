/// @file
/// The GPU kernel that forms tiles of the image from the table of intervals.
#pragma once

#include "sar/gpu_lanes.hpp"

namespace weft::detail::sar {

/// Pulses that a block fits at once, one on each of its first threads.
inline constexpr int fitted_pulses = 64;

template <class Arithmetic>
struct TileLaunch {
  Batch batch;
  Arithmetic arithmetic;
  index_t first_block;
  int staged_pulses;  ///< Windows in each of the two buffers in shared memory. A power of two.
  bool choose_lanes;  ///< Whether `best_lane_bits` is worth its time.
};

/// One thread's pixels and their sums.
template <class Arithmetic>
class ThreadColumn {
 public:
  using Real = typename Arithmetic::Real;

  WEFT_DEVICE ThreadColumn(const Arithmetic& arithmetic, int seat)
      : arithmetic_(arithmetic), row_(seat % 2), column_(seat / 2) {}

  /// `window` holds the fit's intervals, and `row` the pulse's whole row of the table.
  WEFT_DEVICE void add_pulse(const View& view, const GridFit<Arithmetic>& fit, const Interval<Real>* window,
                             const Interval<Real>* row) {
    fit.visit(view, y_, x_, [&]<class Curve>(const Curve& curve) {
      if constexpr (Curve::exact) {
        // Unrolling the long formula would only slow the compiler.
        double encoded[thread_pixels];
        WEFT_NO_UNROLL
        for (int pair = 0; pair < thread_pixels / 2; ++pair) {
          encoded[thread_pixels / 2 + pair] = curve(2 * pair + 1);
          encoded[thread_pixels / 2 - 1 - pair] = curve(-2 * pair - 1);
        }
        WEFT_UNROLL
        for (int pixel = 0; pixel < thread_pixels; ++pixel) {
          if (in_swath(encoded[pixel])) add(sums_[pixel], row, encoded[pixel]);
        }
      } else {
        // Pixels at opposite offsets go together, since they share most of the polynomial.
        WEFT_UNROLL
        for (int pair = 0; pair < thread_pixels / 2; ++pair) {
          add(sums_[thread_pixels / 2 + pair], window, curve(2 * pair + 1));
          add(sums_[thread_pixels / 2 - 1 - pair], window, curve(-2 * pair - 1));
        }
      }
    });
  }

  WEFT_DEVICE void deposit(const Batch& batch, index_t slice, index_t top, index_t left) const {
    const PixelGrid& grid = batch.plan.scene.grid;
    if (left + column_ >= grid.columns) return;
    WEFT_UNROLL
    for (int pixel = 0; pixel < thread_pixels; ++pixel) {
      const index_t row = top + (row_ + 2 * pixel);
      if (row < grid.rows) batch.sums.deposit(slice, row, left + column_, cf64(sums_[pixel]));
    }
  }

 private:
  WEFT_DEVICE void add(Complex<Real>& sum, const Interval<Real>* intervals, double encoded) const {
    const Interval<Real> interval = *interval_at(intervals, Arithmetic::byte(encoded));
    sum = add_term(sum, interval, arithmetic_.tap(encoded));
  }

  Arithmetic arithmetic_;
  int row_;  ///< Of the first pixel, within the tile.
  int column_;
  double y_ = row_ - 0.5;  ///< Of the pixels' middle, from the tile's centre.
  double x_ = column_ - 0.5 * (tile_columns - 1);
  Complex<Real> sums_[thread_pixels] = {};
};

/// With `Staged`, the windows of the next few pulses are copied to shared memory while those before them are in use.
/// Without it, pixels read the table through the cache.
template <class Arithmetic, bool Staged>
WEFT_KERNEL_RESIDENT(tile_threads, sizeof(typename Arithmetic::Real) == 4 ? 4 : 2)
form_tiles(const TileLaunch<Arithmetic> launch) {
  using Real = typename Arithmetic::Real;
  const Batch& batch = launch.batch;
  const Plan& plan = batch.plan;
  const Scene& scene = plan.scene;
  const auto thread = static_cast<int>(threadIdx.x);

  const index_t block = launch.first_block + blockIdx.x;
  const index_t slice = block / plan.tiles();
  const auto tile = plan.order(block % plan.tiles());
  const index_t top = tile.row * tile_rows;
  const index_t left = tile.column * tile_columns;

  auto* const fits = shared_memory<GridFit<Arithmetic>>();
  auto* const windows = reinterpret_cast<Interval<Real>*>(fits + fitted_pulses);
  const int group = Staged ? launch.staged_pulses : fitted_pulses;
  const auto window_start = [&](int pulse) { return (pulse & (2 * group - 1)) * scene.widest_window; };
  const int copiers = tile_threads / group;
  const int copied_pulse = thread / copiers;
  const int first_copied = thread % copiers;

  auto first = static_cast<int>(batch.slice_start(slice));
  const auto last = static_cast<int>(batch.slice_start(slice + 1));
  const Vec3 centre = scene.tile_centre(top, left);
  const unsigned lane_bits =
      launch.choose_lanes && first < last ? best_lane_bits(batch, centre, first, last) : compact_lanes;
  ThreadColumn<Arithmetic> column(launch.arithmetic, seat_of(thread, lane_bits));
  for (; first < last; first += fitted_pulses) {
    const int count = lesser(last - first, int{fitted_pulses});
    const auto stage = [&](int pulse) {
      if (!Staged || pulse >= count) return;
      const Interval<Real>* from = batch.row<Real>(first + pulse) + (fits[pulse].window.first + first_copied);
      Interval<Real>* to = windows + (window_start(pulse) + first_copied);
      WEFT_NO_UNROLL
      for (int rest = fits[pulse].window.width - first_copied; rest > 0;
           rest -= copiers, to += copiers, from += copiers) {
        start_copy_to_shared(to, from);
      }
    };

    __syncthreads();
    if (thread < count) {
      GridFit<Arithmetic> fit(View{scene, batch.placed[first + thread], centre});
      fit.start_at(Staged ? window_start(thread) : fit.window.first);
      fits[thread] = fit;
    }
    __syncthreads();
    stage(copied_pulse);

    for (int start = 0; start < count; start += group) {
      if (Staged) {
        finish_copies_to_shared();
        __syncthreads();
        stage(start + group + copied_pulse);
      }
      const int end = lesser(start + group, count);
      WEFT_NO_UNROLL
      for (int pulse = start; pulse < end; ++pulse) {
        const Interval<Real>* const row = batch.row<Real>(first + pulse);
        const View view{scene, batch.placed[first + pulse], centre};
        column.add_pulse(view, fits[pulse], Staged ? windows : row, row);
      }
    }
  }
  column.deposit(batch, slice, top, left);
}

}  // namespace weft::detail::sar
