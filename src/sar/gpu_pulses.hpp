/// @file
/// What the GPU's tile kernels share: a block's loop over its pulses, and a thread's sums.
#pragma once

#include "sar/gpu_copies.hpp"
#include "sar/plan.hpp"

namespace weft::detail::sar {

inline constexpr int tile_threads = 128;

/// How many blocks share a multiprocessor. Each needs spare registers to have several terms in flight, and pixels that
/// may lie anywhere keep their offsets in registers too.
template <class Real>
constexpr int resident_blocks(bool flat) {
  return sizeof(Real) == sizeof(double) ? 2 : flat ? 4 : 3;
}

/// Pulses that a block fits at once, one on each of its first threads. A grid's wider windows leave less room.
WEFT_INLINE constexpr int fitted_pulses(bool flat) { return flat ? tile_threads / 2 : tile_threads; }

/// The start of a block's shared memory. The fits follow it, and then the windows.
struct alignas(16) BlockState {
  std::uint64_t copies;
  PointTile tile;
};

/// The most room that a fit takes.
inline constexpr std::size_t fit_bytes = 144;

WEFT_INLINE constexpr std::size_t bytes_before_windows(bool flat) {
  return sizeof(BlockState) + fitted_pulses(flat) * fit_bytes;
}

/// The room of the fits, which is free for other uses before the loop over pulses.
template <class T>
WEFT_DEVICE T* after_state() {
  return reinterpret_cast<T*>(shared_memory<BlockState>() + 1);
}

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

  /// The pixels lie `step` rows apart in one column, and may pass the image's end.
  WEFT_DEVICE void deposit(const Batch& batch, const TileJob& job, index_t row, int step, index_t column) const {
    const PixelGrid& grid = batch.plan.scene.grid;
    if (column >= grid.columns) return;
    const Sums& target = batch.sums;
    const int count = ceil_div(static_cast<int>(lesser(grid.rows - row, index_t{Pixels} * step)), step);
    const index_t first = target.offset(job.slice, row, column);
    if (target.in_double) {
      store(static_cast<cf64*>(target.data) + first, step * target.row_stride, count, target.add);
    } else {
      store(static_cast<cf32*>(target.data) + first, step * target.row_stride, count, target.add);
    }
  }

 private:
  /// Several loads go ahead of their stores, which the compiler cannot know to be safe.
  template <class Pixel>
  WEFT_DEVICE void store(Pixel* to, index_t stride, int count, bool add) const {
    using Wider = std::conditional_t<sizeof(Real) == 8, cf64, Pixel>;
    constexpr int together = 8;
    static_assert(Pixels % together == 0);
    WEFT_UNROLL
    for (int first = 0; first < Pixels; first += together) {
      Pixel before[together];
      WEFT_UNROLL
      for (int i = 0; i < together; ++i) before[i] = add && first + i < count ? to[(first + i) * stride] : Pixel(0);
      WEFT_UNROLL
      for (int i = 0; i < together; ++i) {
        if (first + i < count) to[(first + i) * stride] = Pixel(Wider(before[i]) + Wider(sums[first + i]));
      }
    }
  }
};

/// Calls `add(pulse, method)` for the pulses in [pulse, end). Neighbours nearly always share a method, so the far ones
/// get loops of their own, with no choice to make for each pulse.
template <class Fit, class Add>
WEFT_DEVICE void in_runs_of_one_method(const Fit* fits, int pulse, int end, const Add& add) {
  while (pulse < end) {
    const RangeMethod method = fits[pulse].window.method;
    const auto run = [&](RangeMethod known) {
      const int ahead = pulse + static_cast<int>(threadIdx.x % shuffle_threads);
      const auto same = static_cast<unsigned>(ballot(ahead < end && fits[ahead].window.method == known));
      const int stop = pulse + (same == ~0U ? shuffle_threads : static_cast<int>(__ffs(static_cast<int>(~same))) - 1);
      WEFT_NO_UNROLL
      for (; pulse < stop; ++pulse) add(pulse, known);
    };
    if (method == RangeMethod::quadratic) {
      run(RangeMethod::quadratic);
    } else if (method == RangeMethod::cubic) {
      run(RangeMethod::cubic);
    } else {
      add(pulse++, method);
    }
  }
}

/// Calls `add(method, view, fit, window, row)` for each pulse of a job, where `make_fit(view)` gave the fit, `window`
/// is the memory that its curves index, and `row` is the pulse's row of the table. The whole block calls it.
///
/// With `Staged`, the windows of the next `group` pulses are copied to shared memory while those before them are in
/// use. Without it, pixels read the table through the cache.
template <class Real, class Fit, bool Flat, bool Staged, class MakeFit, class Add>
WEFT_DEVICE void for_each_pulse(const Batch& batch, const TileJob& job, const Vec3& centre, int group,
                                int widest_window, const MakeFit& make_fit, const Add& add) {
  static_assert(sizeof(Fit) <= fit_bytes);
  constexpr int fitted = fitted_pulses(Flat);
  const Scene& scene = batch.plan.scene;
  const auto thread = static_cast<int>(threadIdx.x);
  auto* const fits = after_state<Fit>();
  auto* const windows = reinterpret_cast<Interval<Real>*>(shared_memory<char>() + bytes_before_windows(Flat));
  const auto window_start = [&](int pulse) { return (pulse & (2 * group - 1)) * widest_window; };
  const int team = tile_threads / group;
  RunCopies copies(&shared_memory<BlockState>()->copies, group);

  for (int first = job.first_pulse; first < job.last_pulse; first += fitted) {
    const int count = lesser(job.last_pulse - first, int{fitted});
    const auto view = [&](int pulse) { return View{scene, batch.placed[first + pulse], centre}; };
    const auto stage = [&](int start) {
      const int pulse = start + thread / team;
      const Window window = pulse < count ? fits[pulse].window : Window{};
      copies.start(windows + window_start(pulse), batch.row<Real>(first + pulse) + window.first, window.width,
                   thread % team, team);
    };

    __syncthreads();
    if (thread < count) {
      Fit fit = make_fit(view(thread));
      fit.start_at(Staged ? window_start(thread) : fit.window.first);
      fits[thread] = fit;
    }
    __syncthreads();
    if (Staged) stage(0);

    for (int start = 0; start < count; start += group) {
      if (Staged) {
        copies.finish();
        if (start + group < count) stage(start + group);
      }
      in_runs_of_one_method(fits, start, lesser(start + group, count), [&](int pulse, RangeMethod method) {
        const Interval<Real>* const row = batch.row<Real>(first + pulse);
        add(method, view(pulse), fits[pulse], Staged ? windows : row, row);
      });
    }
  }
}

}  // namespace weft::detail::sar
