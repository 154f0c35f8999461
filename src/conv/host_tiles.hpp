/// @file
/// One tile of a direct convolution on the host, in passes over the taps.
#pragma once

#include <algorithm>
#include <cstring>

#include "conv/host_sweep.hpp"
#include "conv/planes.hpp"
#include "host/block_copy.hpp"
#include "host/scratch.hpp"

namespace weft::detail::convolution {

struct HostTiling {
  bool down = false;  ///< Whether a block's vectors lie one below the other.
  BlockSize tile;
  BlockSize pass;  ///< The most taps at a time.

  HostTiling(const Planes& planes, index_t sample_size) {
    constexpr index_t short_row_bytes = 512;
    const Axis& rows = planes.rows;
    const Axis& columns = planes.columns;
    const bool short_rows = columns.outputs * sample_size < short_row_bytes && rows.outputs >= 8;
    down = rows.taps > 1 || (short_rows && planes.own_taps_step == 0);
    const bool turns = planes.samples_run_down() || planes.outputs_run_down();
    tile.columns = lesser(columns.outputs, (down || turns ? 2048 : 16384) / sample_size);
    // A long row is read where it lies. Others are staged together, in whole blocks and whole cache lines.
    const index_t row_bytes = tile.columns * sample_size;
    const bool staged = down || turns || row_bytes <= 2048;
    tile.rows = staged ? lesser(rows.outputs, 16 * std::clamp<index_t>(1024 / row_bytes, 1, 8)) : 1;
    pass = {lesser<index_t>(columns.taps, down ? 64 : 1024), lesser<index_t>(rows.taps, 32)};
  }
};

/// Where a tile or a pass starts, and its size.
struct Area {
  index_t row = 0;
  index_t column = 0;
  BlockSize size;
};

template <class T>
void to_complex(Complex<real_t<T>>* out, const T* by_real, const T* by_imaginary, index_t count) {
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) {
    if constexpr (is_complex<T>) {
      out[i] = {by_real[i].re - by_imaginary[i].im, by_real[i].im + by_imaginary[i].re};
    } else {
      out[i] = {by_real[i], by_imaginary[i]};
    }
  }
}

/// One thread's state. Complex samples are pairs of real ones, and complex taps are two real filters.
template <class Sample, class Tap>
class TileFilter {
 public:
  TileFilter(const Planes& planes, const HostTiling& tiling)
      : planes_(planes),
        tiling_(tiling),
        granule_(loops_.lanes / parts * (tiling.down ? 1 : loops_.few)),
        sum_pitch_(padded(tiling.tile).columns),
        pitch_(odd_pitch<Sample>(sum_pitch_ + tiling.pass.columns - 1)),
        staged_(scratch_.take<Sample>(pitch_ * (padded(tiling.tile).rows + tiling.pass.rows - 1))) {
    for (int part = 0; part < tap_parts; ++part) {
      sums_[part] = scratch_.take<Sample>(sum_pitch_ * padded(tiling.tile).rows);
      groups_[part] = scratch_.take<TapGroup<Real>>(tiling.pass.columns * tiling.pass.rows);
    }
    if (is_complex<Tap>) joined_ = scratch_.take<Out>(sum_pitch_ * tiling.tile.rows);
  }

  void run(const Plane<Sample, Tap>& plane, const Area& tile) {
    const BlockSize most = tiling_.pass;
    const Interval downs = planes_.rows.taps_for(tile.row, tile.size.rows);
    const Interval acrosses = planes_.columns.taps_for(tile.column, tile.size.columns);
    const bool in_place = !is_complex<Tap> && planes_.columns.out_step == 1 && padded(tile.size) == tile.size;
    bool add = false;
    bool finite_taps = true;
    // Passes start at multiples of their size, so that neighbouring tiles can use the same groups.
    for (index_t down = downs.begin / most.rows * most.rows; down < downs.end; down += most.rows) {
      for (index_t across = acrosses.begin / most.columns * most.columns; across < acrosses.end;
           across += most.columns) {
        const Area pass{
            down,
            across,
            {lesser(most.columns, planes_.columns.taps - across), lesser(most.rows, planes_.rows.taps - down)}};
        const Sample* const samples = window(plane, tile, pass);
        const BlockSize swept{tile.size.columns, tiling_.down ? tile.size.rows : 1};
        for (index_t row = 0; row < tile.size.rows; row += swept.rows) {
          group_taps(plane, tile.row + row, pass);
          finite_taps = finite_taps && finite_groups_;
          for (int part = 0; part < tap_parts; ++part) {
            void* const sums =
                in_place ? static_cast<void*>(plane.out(tile.row + row, tile.column)) : sums_[part] + row * sum_pitch_;
            sweep(part, samples + row * pitch_, static_cast<Real*>(sums), in_place ? planes_.rows.out_step : sum_pitch_,
                  swept, add);
          }
        }
        add = true;
      }
    }
    if (!in_place) store(plane, tile);
    for (index_t row = tile.row; !finite_taps && row < tile.row + tile.size.rows; ++row) {
      plane.redo_edges(row, tile.column, static_cast<int>(tile.size.columns), plane.out(row, tile.column),
                       planes_.columns.out_step);
    }
  }

 private:
  using Real = real_t<Sample>;
  using Out = product_t<Sample, Tap>;
  static constexpr int parts = is_complex<Sample> ? 2 : 1;
  static constexpr int tap_parts = is_complex<Tap> ? 2 : 1;

  /// In whole blocks.
  BlockSize padded(BlockSize size) const {
    const index_t rows = tiling_.down ? loops_.few : 1;
    return {ceil_div(size.columns, granule_) * granule_, ceil_div(size.rows, rows) * rows};
  }

  /// Groups a pass's taps, reversed so that their offsets rise through the window.
  void group_taps(const Plane<Sample, Tap>& plane, index_t row, const Area& pass) {
    const Tap* const first = plane.taps(row, pass.row, pass.column);
    if (first == grouped_ && pass.size == grouped_size_) return;
    grouped_ = first;
    grouped_size_ = pass.size;
    group_count_ = 0;
    finite_groups_ = true;
    const auto [columns, rows] = pass.size;
    const index_t spacing = loops_.lanes / parts;
    for (index_t column = 0; column < (tiling_.down ? columns : lesser(columns, spacing)); ++column) {
      const index_t members = tiling_.down ? rows : ceil_div(columns - column, spacing);
      for (index_t member = 0; member < members; ++member) {
        const index_t down = tiling_.down ? member : 0;
        const index_t across = tiling_.down ? column : column + member * spacing;
        const Tap tap = *plane.taps(row, pass.row + rows - 1 - down, pass.column + columns - 1 - across);
        finite_groups_ = finite_groups_ && is_finite(tap);
        const auto slot = static_cast<int>(member % TapGroup<Real>::most);
        group_count_ += slot == 0 ? 1 : 0;
        for (int part = 0; part < tap_parts; ++part) {
          TapGroup<Real>& group = groups_[part][group_count_ - 1];
          if (slot == 0) group.offset = (down * pitch_ + across) * parts;
          group.count = slot + 1;
          group.weights[slot] = reinterpret_cast<const Real*>(&tap)[part];
        }
      }
    }
  }

  /// The samples that a pass reads for a tile: where they lie if they are one plain row, and otherwise a copy.
  const Sample* window(const Plane<Sample, Tap>& plane, const Area& tile, const Area& pass) {
    const index_t top = planes_.rows.first + tile.row - (pass.row + pass.size.rows - 1);
    const index_t left = planes_.columns.first + tile.column - (pass.column + pass.size.columns - 1);
    const index_t height = padded(tile.size).rows + pass.size.rows - 1;
    const index_t width = padded(tile.size).columns + pass.size.columns - 1;
    const Interval rows{greater<index_t>(top, 0), lesser(top + height, planes_.rows.samples)};
    const Interval columns{greater<index_t>(left, 0), lesser(left + width, planes_.columns.samples)};
    const BlockSize inside{columns.end - columns.begin, rows.end - rows.begin};
    const Samples<Sample> first = plane.samples(rows.begin);
    if (height == 1 && first.is_plain() && first.holds(left, width)) return first.plain() + left;

    if (inside != BlockSize{width, height}) std::memset(staged_, 0, height * pitch_ * sizeof(Sample));
    const auto place = [&](index_t row, index_t column) { return staged_ + (row - top) * pitch_ + (column - left); };
    const Interval earlier{greater(left, -first.history_length), lesser<index_t>(left + width, 0)};
    for (index_t row = rows.begin; row < rows.end && earlier.begin < earlier.end; ++row) {
      const Sample* const end = plane.samples(row).history_end;
      std::copy(end + earlier.begin, end + earlier.end, place(row, earlier.begin));
    }
    if (inside.columns <= 0 || inside.rows <= 0) return staged_;
    if (first.format == SampleFormat::computed) {
      copy_block(reinterpret_cast<char*>(place(rows.begin, columns.begin)), {1, pitch_},
                 reinterpret_cast<const char*>(first.plain() + columns.begin * first.stride),
                 {first.stride, planes_.rows.sample_step}, inside, sizeof(Sample));
    } else {
      for (index_t row = rows.begin; row < rows.end; ++row) {
        Sample* const to = place(row, columns.begin);
        plane.samples(row).with_stored([&, stride = first.stride](const auto* stored) {
          for (index_t i = 0; i < inside.columns; ++i) to[i] = convert<Sample>(stored[(columns.begin + i) * stride]);
        });
      }
    }
    return staged_;
  }

  void sweep(int part, const Sample* window, Real* sums, index_t sum_pitch, BlockSize size, bool add) const {
    const index_t lanes = loops_.lanes;
    const index_t across = padded(size).columns * parts / lanes;
    const index_t vectors = tiling_.down ? padded(size).rows : across;
    const index_t step = tiling_.down ? pitch_ * parts : lanes;
    const index_t out_step = tiling_.down ? sum_pitch * parts : lanes;
    for (index_t done = 0; done < vectors;) {
      const bool many = vectors - done >= loops_.many;
      const index_t each = many ? loops_.many : loops_.few;
      const index_t blocks = tiling_.down ? across : (vectors - done) / each;
      (many ? loops_.run_many : loops_.run_few)({{groups_[part], group_count_},
                                                 reinterpret_cast<const Real*>(window) + done * step,
                                                 step,
                                                 sums + done * out_step,
                                                 out_step,
                                                 blocks,
                                                 tiling_.down ? lanes : each * lanes,
                                                 add});
      done += tiling_.down ? each : each * blocks;
    }
  }

  void store(const Plane<Sample, Tap>& plane, const Area& tile) const {
    Out* const out = plane.out(tile.row, tile.column);
    const void* results = sums_[0];
    if constexpr (is_complex<Tap>) {
      const auto join = Multiversioned<to_complex<Sample>>::best();
      if (tile.size.rows == 1 && planes_.columns.out_step == 1) return join(out, sums_[0], sums_[1], tile.size.columns);
      join(joined_, sums_[0], sums_[1], tile.size.rows * sum_pitch_);
      results = joined_;
    }
    copy_block(reinterpret_cast<char*>(out), {planes_.columns.out_step, planes_.rows.out_step},
               static_cast<const char*>(results), {1, sum_pitch_}, tile.size, sizeof(Out));
  }

  const Planes& planes_;
  const HostTiling& tiling_;
  const SweepLoops<Real> loops_;
  Scratch scratch_;
  index_t granule_;
  index_t sum_pitch_;
  index_t pitch_;
  Sample* staged_;
  Sample* sums_[tap_parts];
  Out* joined_ = nullptr;
  TapGroup<Real>* groups_[tap_parts];
  std::size_t group_count_ = 0;
  const Tap* grouped_ = nullptr;
  BlockSize grouped_size_;
  bool finite_groups_ = true;
};

}  // namespace weft::detail::convolution
