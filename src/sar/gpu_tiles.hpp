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

  template <RangeMethod Method>
  WEFT_DEVICE void add_fitted(const TileFit& fit, const Interval<Real>* intervals) {
    const auto curve = fit.column<Method>(y_, x_);
    // Pixels at opposite offsets go together, since they share most of the polynomial.
    WEFT_UNROLL
    for (int pair = 0; pair < thread_pixels / 2; ++pair) {
      const double offset = 2 * pair + 1;
      add(sums_[thread_pixels / 2 + pair], intervals, curve(offset));
      add(sums_[thread_pixels / 2 - 1 - pair], intervals, curve(-offset));
    }
  }

  WEFT_DEVICE void add_exact(const Scene& scene, const TileFit& fit, const Interval<Real>* intervals) {
    const Vec3 sight = advance(advance(fit.sight, x_, scene.grid.column_step), y_, scene.grid.row_step);
    WEFT_UNROLL
    for (int pixel = 0; pixel < thread_pixels; ++pixel) {
      const double offset = 2 * pixel - (thread_pixels - 1);
      const double range = length(advance(sight, offset, scene.grid.row_step)) - fit.reference_range;
      if (scene.swath.holds(range)) {
        add(sums_[pixel], intervals, Arithmetic::bias + Arithmetic::scale * fit.clamped_position(scene, range));
      }
    }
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

  auto* const fits = shared_memory<TileFit>();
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
      const Interval<Real>* from = batch.row<Real>(first + pulse) + (fits[pulse].first + first_copied);
      Interval<Real>* to = windows + (window_start(pulse) + first_copied);
      WEFT_NO_UNROLL
      for (int rest = fits[pulse].width - first_copied; rest > 0; rest -= copiers, to += copiers, from += copiers) {
        start_copy_to_shared(to, from);
      }
    };

    __syncthreads();
    if (thread < count) {
      TileFit fit = fit_tile(scene, batch.placed[first + thread], centre);
      // The polynomial then counts from the start of the memory that pixels read.
      if (Staged) fit.constant += window_start(thread) - fit.first;
      fit.encode(Arithmetic::bias, Arithmetic::scale);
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
        const TileFit& fit = fits[pulse];
        const Interval<Real>* const row = batch.row<Real>(first + pulse);
        if (fit.method == RangeMethod::quadratic) {
          column.template add_fitted<RangeMethod::quadratic>(fit, Staged ? windows : row);
        } else if (fit.method == RangeMethod::cubic) {
          column.template add_fitted<RangeMethod::cubic>(fit, Staged ? windows : row);
        } else if (fit.method == RangeMethod::series) {
          column.template add_fitted<RangeMethod::series>(fit, Staged ? windows : row);
        } else if (fit.method == RangeMethod::exact) {
          column.add_exact(scene, fit, row);
        }
      }
    }
  }
  column.deposit(batch, slice, top, left);
}

}  // namespace weft::detail::sar
