/// @file
/// What the GPU's tile kernels share: a block's loop over its pulses, and a thread's sums.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "sar/plan.hpp"

namespace weft::detail::sar {

inline constexpr int tile_threads = 128;

/// Pulses that a block fits at once, one on each of its first threads.
inline constexpr int fitted_pulses = 64;

/// How many pulses' windows go in each of two buffers that share `capacity` intervals: a power of two, or 0.
WEFT_INLINE int pulses_to_stage(index_t capacity, index_t widest_window) {
  int pulses = 16;
  while (pulses > 0 && 2 * widest_window * pulses > capacity) pulses /= 2;
  return pulses;
}

template <class Arithmetic>
struct TileLaunch {
  Batch batch;
  Arithmetic arithmetic;
  index_t first_block;
  int capacity;       ///< Intervals that shared memory holds after the fits.
  bool choose_lanes;  ///< Whether `best_lane_bits` is worth its time.

  WEFT_DEVICE TileJob job() const { return batch.job(first_block + blockIdx.x); }
};

template <class Arithmetic, int Pixels>
struct ThreadSums {
  using Real = typename Arithmetic::Real;
  using Position = typename Arithmetic::Position;
  Arithmetic arithmetic;
  Complex<Real> sums[Pixels] = {};

  WEFT_DEVICE void add(int pixel, const Interval<Real>* intervals, Position position) {
    const Interval<Real> interval = *interval_at(intervals, Arithmetic::byte(position));
    sums[pixel] = add_term(sums[pixel], interval, arithmetic.tap(position));
  }

  /// Adds to each pixel whose `position_of` is in the swath. That formula is too long to unroll.
  template <class Formula>
  WEFT_DEVICE void add_exact(const Interval<Real>* row, const Formula& position_of) {
    Position positions[Pixels];
    WEFT_NO_UNROLL
    for (int pixel = 0; pixel < Pixels; pixel += 2) {
      positions[pixel] = position_of(pixel);
      positions[pixel + 1] = position_of(pixel + 1);
    }
    WEFT_UNROLL
    for (int pixel = 0; pixel < Pixels; ++pixel) {
      if (in_swath(positions[pixel])) add(pixel, row, positions[pixel]);
    }
  }
};

/// Calls `add(view, fit, window, row)` for each pulse of a job, where `make_fit(view)` gave the fit, `window` is the
/// memory that its curves index, and `row` is the pulse's row of the table. The whole block calls it.
///
/// With `Staged`, the windows of the next `group` pulses are copied to shared memory while those before them are in
/// use. Without it, pixels read the table through the cache.
template <class Real, class Fit, bool Staged, class MakeFit, class Add>
WEFT_DEVICE void for_each_pulse(const Batch& batch, const TileJob& job, Vec3 centre, int group, int widest_window,
                                const MakeFit& make_fit, const Add& add) {
  const Scene& scene = batch.plan.scene;
  const auto thread = static_cast<int>(threadIdx.x);
  auto* const fits = shared_memory<Fit>();
  auto* const windows = reinterpret_cast<Interval<Real>*>(fits + fitted_pulses);
  const auto window_start = [&](int pulse) { return (pulse & (2 * group - 1)) * widest_window; };
  const int copiers = tile_threads / group;
  const int copied_pulse = thread / copiers;
  const int first_copied = thread % copiers;

  for (int first = job.first_pulse; first < job.last_pulse; first += fitted_pulses) {
    const int count = lesser(job.last_pulse - first, int{fitted_pulses});
    const auto stage = [&](int pulse) {
      if (!Staged || pulse >= count) return;
      const Window window = fits[pulse].window;
      const Interval<Real>* from = batch.row<Real>(first + pulse) + (window.first + first_copied);
      Interval<Real>* to = windows + (window_start(pulse) + first_copied);
      WEFT_NO_UNROLL
      for (int rest = window.width - first_copied; rest > 0; rest -= copiers, to += copiers, from += copiers) {
        start_copy_to_shared(to, from);
      }
    };

    __syncthreads();
    if (thread < count) {
      const View view{scene, batch.placed[first + thread], centre};
      Fit fit = make_fit(view);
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
        add(view, fits[pulse], Staged ? windows : row, row);
      }
    }
  }
}

}  // namespace weft::detail::sar
