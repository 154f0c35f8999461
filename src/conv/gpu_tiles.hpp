/// @file
/// The direct kernel. A block stages a tile's samples in shared memory, and a thread sums a run of outputs in registers.
#pragma once

#include "conv/planes.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail::convolution {

inline constexpr int most_tile_threads = 256;

/// Shared memory is read in packs of this many bytes.
inline constexpr int pack_bytes = 16;

/// The packs of samples in a thread's run. The number is odd, so neighbouring threads read different banks.
#ifndef RUN
#define RUN 5
#endif
inline constexpr int run_packs = RUN;

/// How a block's threads share the rows of a tile as they copy it: in teams, each with a row at a time.
struct CopyTeams {
  int team_bits;
  int lane_bits;
  bool down;  ///< Whether neighbouring threads belong to different teams.

#if WEFT_GPU_COMPILER
  WEFT_DEVICE int team() const { return static_cast<int>(down ? threadIdx.x & ((1U << team_bits) - 1) : threadIdx.x >> lane_bits); }
  WEFT_DEVICE int lane() const { return static_cast<int>(down ? threadIdx.x >> team_bits : threadIdx.x & ((1U << lane_bits) - 1)); }
#endif
};

struct TileLaunch {
  Planes planes;
  TileGrid grid;
  index_t first_tile;
  Divider<std::uint32_t> runs;  ///< In a row of the tile.
  int pass_rows;                ///< The most taps that are staged at a time.
  int pass_columns;
  int pitch;         ///< Of the staged samples.
  int tap_pitch;     ///< Of the staged taps.
  int sample_bytes;  ///< Of shared memory, after which come the taps.
  CopyTeams loads;
  CopyTeams stores;
};

template <class T>
struct alignas(pack_bytes) Packed {
  static constexpr int size = pack_bytes / sizeof(T);
  T values[size];
};

/// The sums of one thread's consecutive outputs.
template <class Sample, class Tap>
class RunSums {
 public:
  using Out = product_t<Sample, Tap>;
  static constexpr int length = run_packs * Packed<Sample>::size;

  /// `sums[i] += taps[k] samples[i + k]` for k below `count`. Both are aligned, and may be read on to a whole pack.
  WEFT_DEVICE void add(const Sample* samples, const Tap* taps, int count) {
    WEFT_NO_UNROLL
    for (; count > 0; count -= chunk, samples += chunk, taps += chunk) {
      Sample window[length + chunk];
      load<length>(window, samples);
      add_groups<0>(window, samples, taps, count);
    }
  }

  WEFT_DEVICE void store(Out* to) const {
    WEFT_UNROLL
    for (int i = 0; i < length; i += Packed<Out>::size) {
      Packed<Out> pack;
      WEFT_UNROLL
      for (int j = 0; j < Packed<Out>::size; ++j) pack.values[j] = sums_[i + j];
      *reinterpret_cast<Packed<Out>*>(to + i) = pack;
    }
  }

 private:
  /// Taps that are whole packs, and that move the window on by whole packs.
  static constexpr int group = greater(Packed<Sample>::size, Packed<Tap>::size);
  static constexpr int chunk = 4 * Packed<Tap>::size;

  template <int Count, class T>
  static WEFT_DEVICE void load(T* to, const T* from) {
    WEFT_UNROLL
    for (int i = 0; i < Count; i += Packed<T>::size) {
      const Packed<T> pack = *reinterpret_cast<const Packed<T>*>(from + i);
      WEFT_UNROLL
      for (int j = 0; j < Packed<T>::size; ++j) to[i + j] = pack.values[j];
    }
  }

  WEFT_DEVICE void add_tap(const Sample* window, const Tap& tap) {
    WEFT_UNROLL
    for (int i = 0; i < length; ++i) add_product(sums_[i], tap, window[i]);
  }

  /// The last taps are skipped by branches, not padded with zeros, which would carry a NaN to further outputs.
  template <int First>
  WEFT_DEVICE void add_groups(Sample* window, const Sample* samples, const Tap* taps, int count) {
    Tap weights[group];
    load<group>(weights, taps + First);
    load<group>(window + length + First, samples + length + First);
#if VARIANT == 1
    if (count > First + group) {
      WEFT_UNROLL
      for (int k = 0; k < group; ++k) add_tap(window + First + k, weights[k]);
      if constexpr (First + group < chunk) add_groups<First + group>(window, samples, taps, count);
    } else {
      add_tap(window + First, weights[0]);
      WEFT_UNROLL
      for (int k = 1; k < group; ++k) {
        if (count > First + k) add_tap(window + First + k, weights[k]);
      }
    }
#else
    add_tap(window + First, weights[0]);
    if (count >= First + group) {
      WEFT_UNROLL
      for (int k = 1; k < group; ++k) add_tap(window + First + k, weights[k]);
      if constexpr (First + group < chunk) {
        if (count > First + group) add_groups<First + group>(window, samples, taps, count);
      }
    } else {
      WEFT_UNROLL
      for (int k = 1; k < group - 1; ++k) {
        if (count > First + k) add_tap(window + First + k, weights[k]);
      }
    }
#endif
  }

  Out sums_[length] = {};
};

/// Stages `rows` x `columns` samples from (`top`, `left`) on.
template <class Sample, class Tap>
WEFT_DEVICE void stage_samples(const TileLaunch& launch, const Plane<Sample, Tap>& plane, index_t top, index_t left,
                               int rows, int columns) {
  const int lanes = 1 << launch.loads.lane_bits;
  const int lane = launch.loads.lane();
  const Planes& planes = launch.planes;
  const auto clamped = [](index_t index, int count) { return static_cast<int>(lesser<index_t>(greater<index_t>(index, 0), count)); };
  const int first_row = clamped(-top, rows);
  const int end_row = clamped(planes.rows.samples - top, rows);
  const int begin = clamped(-left, columns);
  const int end = planes.format == SampleFormat::computed ? clamped(planes.columns.samples - left, columns) : begin;
  Sample* const staged = shared_memory<Sample>();

  // Plain samples first, whose copies then run beside the rest.
  const index_t step = planes.columns.sample_step;
  const Sample* const corner = plane.corner() + (top * planes.rows.sample_step + (left + begin + lane) * step);
  WEFT_NO_UNROLL
  for (int row = first_row + launch.loads.team(); row < end_row; row += 1 << launch.loads.team_bits) {
    const Sample* from = corner + row * planes.rows.sample_step;
    Sample* to = staged + row * launch.pitch + begin + lane;
    Sample* const last = staged + row * launch.pitch + end;
    WEFT_NO_UNROLL
    for (; to < last; to += 4 * lanes) {
      WEFT_UNROLL
      for (int k = 0; k < 4; ++k, from += lanes * step) {
        if (to + k * lanes < last) start_copy_of_number(to + k * lanes, from);
      }
    }
  }
  if (first_row == 0 && end_row == rows && begin == 0 && end == columns) return;
  WEFT_NO_UNROLL
  for (int row = launch.loads.team(); row < rows; row += 1 << launch.loads.team_bits) {
    const Samples<Sample> samples = plane.samples(top + row);
    const int copied = row >= first_row && row < end_row ? end - begin : 0;
    for (int k = lane; k < columns - copied; k += lanes) {
      const int column = k < begin ? k : k + copied;
      staged[row * launch.pitch + column] = samples[left + column];
    }
  }
}

template <class Out>
WEFT_DEVICE void store_tile(const TileLaunch& launch, const TilePlace& tile, Out* corner, int pitch) {
  const int lanes = 1 << launch.stores.lane_bits;
  const int lane = launch.stores.lane();
  const index_t step = launch.planes.columns.out_step;
  const MemorySource<Out> staged{shared_memory<Out>()};
  WEFT_NO_UNROLL
  for (int row = launch.stores.team(); row < tile.rows; row += 1 << launch.stores.team_bits) {
    MemorySource<Out> to{corner + (row * launch.planes.rows.out_step + lane * step)};
    WEFT_NO_UNROLL
    for (int column = lane; column < tile.columns; column += run_packs * lanes) {
      WEFT_UNROLL
      for (int k = 0; k < run_packs; ++k, to.data += lanes * step) {
        if (column + k * lanes < tile.columns) to.store(0, staged.load(row * pitch + column + k * lanes));
      }
    }
  }
}

template <class Sample, class Tap>
WEFT_KERNEL_RESIDENT(most_tile_threads, RESIDENT)
convolve_tiles(const TileLaunch launch) {
  using Sums = RunSums<Sample, Tap>;
  using Out = typename Sums::Out;
  const Planes& planes = launch.planes;
  const TilePlace tile = launch.grid[launch.first_tile + blockIdx.x];
  const Plane<Sample, Tap> plane(planes, tile.plane);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto row = static_cast<int>(launch.runs.quotient(threadIdx.x));
  const int column = (thread - row * static_cast<int>(launch.runs.divisor)) * Sums::length;
  const bool works = row < tile.rows && column < tile.columns;
  const bool own_taps = planes.own_taps_step != 0;
  Tap* const taps = reinterpret_cast<Tap*>(shared_memory<char>() + launch.sample_bytes);

  Sums sums;
  bool spoiled = false;
  const Interval downs = planes.rows.taps_for(tile.row, tile.rows);
  const Interval acrosses = planes.columns.taps_for(tile.column, tile.columns);
  // The taps are staged in reverse, from the last of the pass.
  for (index_t down = downs.end - 1; down >= downs.begin; down -= launch.pass_rows) {
    for (index_t across = acrosses.end - 1; across >= acrosses.begin; across -= launch.pass_columns) {
      const auto rows = static_cast<int>(lesser<index_t>(launch.pass_rows, down + 1 - downs.begin));
      const auto columns = static_cast<int>(lesser<index_t>(launch.pass_columns, across + 1 - acrosses.begin));
      stage_samples(launch, plane, planes.rows.first + tile.row - down, planes.columns.first + tile.column - across,
                    tile.rows + rows - 1, tile.columns + columns - 1);
      bool finite = true;
      WEFT_NO_UNROLL
      for (int k = thread; k < (own_taps ? tile.rows : rows) * columns; k += static_cast<int>(blockDim.x)) {
        const int line = k / columns;
        const int place = k - line * columns;
        const Tap tap = *plane.taps(tile.row + line, own_taps ? down : down - line, across - place);
        taps[line * launch.tap_pitch + place] = tap;
        finite = finite && is_finite(tap);
      }
      finish_copies_to_shared();
      spoiled = __syncthreads_or(static_cast<int>(!finite)) != 0 || spoiled;
      if (works) {
        const Sample* const samples = shared_memory<Sample>() + row * launch.pitch + column;
        const Tap* const mine = taps + (own_taps ? row * launch.tap_pitch : 0);
        WEFT_NO_UNROLL
        for (int line = 0; line < rows; ++line) sums.add(samples + line * launch.pitch, mine + line * launch.tap_pitch, columns);
      }
      __syncthreads();
    }
  }

  Out* const results = shared_memory<Out>() + row * launch.pitch + column;
  if (works) sums.store(results);
  if (works && spoiled) {
    WEFT_NO_UNROLL
    for (int i = 0; i < lesser(Sums::length, tile.columns - column); ++i) {
      if (planes.is_edge(tile.row + row, tile.column + column + i)) results[i] = plane.sum_of_terms(tile.row + row, tile.column + column + i);
    }
  }
  __syncthreads();
  store_tile(launch, tile, plane.out(tile.row, tile.column), launch.pitch);
}

}  // namespace weft::detail::convolution
