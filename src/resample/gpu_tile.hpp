/// @file
/// A tile of the banded product in a block's shared memory, and the moves into and out of it.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "resample/gpu_plan.hpp"

namespace weft::detail::resampling {

template <class Sample, class Tap>
struct TiledResampling {
  Polyphase<Sample, Tap> problem;
  Tiling tiling;
  Divider<std::uint64_t> row_frames;  ///< With the halo.
};

template <class Sample, class Tap>
class Tile {
 public:
  static constexpr int pack = pack_bytes / sizeof(Sample);
  static constexpr int group_outputs = column_bytes / sizeof(Tap);

  template <class T, int Count>
  struct alignas(lesser<int>(pack_bytes, Count * sizeof(T))) Aligned {
    T values[Count];
  };
  using Single = Aligned<Sample, 1>;
  using Pack = Aligned<Sample, pack>;
  using Sums = Aligned<Sample, group_outputs>;
  using Column = Aligned<Tap, group_outputs>;

  struct alignas(pack_bytes) Window {
    index_t tap;  ///< Of the group's first output, in the window's first column.
    int pack;     ///< Where it starts in a line.
  };

  /// A line of samples or outputs, of which the part from `begin` to `end` exists.
  struct alignas(pack_bytes) Line {
    Sample* memory;  ///< Of its place 0. Null for samples that must be converted, or taken from the history.
    int begin;
    int end;
  };

  struct Frame {
    index_t row;
    index_t sample;  ///< That starts its line.
    index_t output;  ///< Its first in this tile.
  };

  WEFT_DEVICE explicit Tile(const TiledResampling<Sample, Tap>& job)
      : job_(job),
        problem_(job.problem),
        tiling_(job.tiling),
        first_group_(blockIdx.x % static_cast<unsigned>(tiling_.group_tiles) * index_t{tiling_.groups}),
        first_column_(tiling_.bands.first_column(first_group_) / pack * pack) {}

  static WEFT_DEVICE int thread() { return static_cast<int>(threadIdx.x); }
  static WEFT_DEVICE int threads() { return static_cast<int>(blockDim.x); }
  static WEFT_DEVICE int within(index_t n, int most) {
    return static_cast<int>(lesser<index_t>(greater<index_t>(n, 0), most));
  }
  static WEFT_DEVICE Pack* packs() { return shared_memory<Pack>(); }
  WEFT_DEVICE Pack* sums_of(int line) const { return packs() + line * tiling_.sum_pitch; }
  WEFT_DEVICE Window* windows() const { return shared_memory<Window>() + tiling_.tables_at; }
  WEFT_DEVICE Line* output_lines() const { return shared_memory<Line>() + tiling_.tables_at + tiling_.groups; }
  /// There are two tables, so that the next pass is described while this one's samples arrive.
  WEFT_DEVICE Line* sample_lines(int table) const {
    return output_lines() + tiling_.frames + table * (tiling_.frames + tiling_.halo);
  }
  WEFT_DEVICE Column* columns(int slice) const {
    return reinterpret_cast<Column*>(packs() + tiling_.taps_at + slice * tiling_.tap_pitch);
  }

  WEFT_DEVICE void describe_group(int group) const {
    const index_t column = tiling_.bands.first_column(first_group_ + group) / pack * pack;
    windows()[group].tap = tiling_.bands.tap_at((first_group_ + group) * group_outputs, column);
    windows()[group].pack = static_cast<int>(column - first_column_) / pack;
  }

  WEFT_DEVICE void describe_samples(index_t tile, index_t column, int table) const {
    const int width = tiling_.line_packs * pack;
    for (int line = thread(); line < tiling_.frames + tiling_.halo; line += threads()) {
      const Frame frame = frame_at(tile, line);
      Line from{};
      if (frame.row < problem_.rows) {
        const Samples<Sample> x = problem_.signals[frame.row].samples;
        const index_t n = frame.sample + column;
        from.begin = within(problem_.oldest - n, width);
        from.end = within(x.length - n, width);
        if (x.format == SampleFormat::computed && (n >= 0 || problem_.oldest == 0)) {
          from.memory = const_cast<Sample*>(x.plain()) + n * x.stride;
        }
      }
      sample_lines(table)[line] = from;
    }
  }

  /// It starts with the last threads, which seldom have samples to describe.
  WEFT_DEVICE void describe_outputs(index_t tile) const {
    const index_t left_in_frame = tiling_.bands.frame_outputs - first_group_ * group_outputs;
    const int width = within(left_in_frame, tiling_.groups * group_outputs);
    for (int line = threads() - 1 - thread(); line < tiling_.frames; line += threads()) {
      const Frame frame = frame_at(tile, line);
      Line to{};
      if (frame.row < problem_.rows) {
        to.memory = problem_.out + problem_.signals[frame.row].out + frame.output * problem_.out_stride;
        to.end = within(problem_.outputs - frame.output, width);
      }
      output_lines()[line] = to;
    }
  }

  WEFT_DEVICE void stage_samples(index_t tile, index_t column, int table) const {
    const int lanes = 1 << tiling_.load_shift;
    const int lane = thread() & (lanes - 1);
    const int width = tiling_.line_packs * pack;
    for (int line = thread() >> tiling_.load_shift; line < tiling_.frames + tiling_.halo;
         line += threads() >> tiling_.load_shift) {
      const Line from = sample_lines(table)[line];
      Pack* const to = packs() + line * tiling_.line_pitch;
      Single* const singles = reinterpret_cast<Single*>(to);
      if (from.end - from.begin == width && from.memory != nullptr && is_aligned(from.memory) &&
          problem_.sample_stride == 1) {
#pragma unroll 2
        for (int p = lane; p < tiling_.line_packs; p += lanes)
          start_copy_to_shared(to + p, reinterpret_cast<const Pack*>(from.memory) + p);
      } else if (from.memory != nullptr || from.end == 0) {
#pragma unroll 2
        for (int n = lane; n < width; n += lanes) {
          if (n >= from.begin && n < from.end) {
            start_copy_of_number(singles + n,
                                 reinterpret_cast<const Single*>(from.memory) + n * problem_.sample_stride);
          } else {
            singles[n] = Single{};
          }
        }
      } else {
        const Frame frame = frame_at(tile, line);
        const Samples<Sample> x = problem_.signals[frame.row].samples;
#pragma unroll 2
        for (int n = lane; n < width; n += lanes) singles[n].values[0] = x[frame.sample + column + n];
      }
    }
  }

  /// Asks the cache for a later tile's samples, as far as they lie in one row, so that memory works meanwhile.
  WEFT_DEVICE void prefetch_samples(index_t tile) const {
    if (thread() != threads() - 1 || tile >= tiling_.frame_tiles) return;
    const Frame frame = frame_at(tile, 0);
    const Samples<Sample> x = problem_.signals[frame.row].samples;
    const index_t first = greater<index_t>(frame.sample, 0);
    const index_t count = lesser(tiling_.frames * tiling_.bands.frame_samples, x.length - first);
    if (!x.is_plain() || count <= pack) return;
    const auto address = reinterpret_cast<std::uintptr_t>(x.plain() + first);
    prefetch_words(ceil_div<std::uintptr_t>(address, pack_bytes) * pack_bytes,
                   static_cast<unsigned>(count / pack - 1) * pack_bytes);
  }

  WEFT_DEVICE void stage_taps(index_t column) const {
    const int length = tiling_.run * pack;
    const int output = thread() % group_outputs;
    constexpr int step = shuffle_threads / group_outputs;
    for (int slice = thread() / shuffle_threads; slice < tiling_.groups * tiling_.slices;
         slice += threads() / shuffle_threads) {
      const index_t start = column + index_t{slice % tiling_.slices} * length;
      const index_t first = windows()[slice / tiling_.slices].tap + output * problem_.down - start * problem_.up;
#pragma unroll 2
      for (int c = thread() % shuffle_threads / group_outputs; c < length; c += step) {
        const index_t k = first - c * problem_.up;
        Tap* const to = columns(slice)[c].values + output;
        if (problem_.has_tap(k)) {
          start_copy_of_number(to, problem_.filter + k * problem_.tap_stride);
        } else {
          *to = Tap{};
        }
      }
    }
  }

  WEFT_DEVICE void store_outputs(index_t tile) const {
    const int lanes = 1 << tiling_.store_shift;
    const int lane = thread() & (lanes - 1);
    for (int line = thread() >> tiling_.store_shift; line < tiling_.frames; line += threads() >> tiling_.store_shift) {
      const Line to = output_lines()[line];
      Sample* const out = to.memory;
      const Pack* const sums = sums_of(line);
      const bool packed = tiling_.stores_packs && problem_.out_stride == 1 && to.end % pack == 0 && is_aligned(out);
      if (packed ? store_line<pack>(out, 1, to.end, sums, lane)
                 : store_line<1>(out, problem_.out_stride, to.end, sums, lane))
        continue;
      const Frame frame = frame_at(tile, line);
      const int unit = packed ? pack : 1;
      WEFT_NO_UNROLL
      for (int m = 0; m < to.end; ++m) {
        if ((m / unit & (lanes - 1)) == lane)
          problem_.repair(frame.row, frame.output + m, out[m * problem_.out_stride]);
      }
    }
  }

 private:
  static WEFT_DEVICE bool is_aligned(const Sample* at) { return reinterpret_cast<std::size_t>(at) % pack_bytes == 0; }

  WEFT_DEVICE Frame frame_at(index_t tile, int line) const {
    const Bands& bands = tiling_.bands;
    const auto number = static_cast<std::uint64_t>(tile * tiling_.frames + line);
    const std::uint64_t row = job_.row_frames.quotient(number);
    const auto frame = static_cast<index_t>(number - row * job_.row_frames.divisor);
    return Frame{static_cast<index_t>(row), bands.origin + frame * bands.frame_samples + first_column_,
                 frame * bands.frame_outputs + first_group_ * group_outputs};
  }

  /// Adds up the slices, and stores `Count` outputs at a time. Returns whether they were all finite.
  template <int Count>
  WEFT_DEVICE bool store_line(Sample* out, index_t stride, int outputs, const Pack* sums, int lane) const {
    using Unit = Aligned<Sample, Count>;
    const int slice_pitch = tiling_.frames * tiling_.sum_pitch * (pack / Count);
    Sample zero{};
    const auto store = [&](int i, Unit unit) {
      WEFT_UNROLL
      for (Sample& value : unit.values) {
        value = value * problem_.gain;
        add_product(zero, real_t<Sample>{0}, value);
      }
      reinterpret_cast<Unit*>(out)[i * stride] = unit;
    };
    const Unit* const parts = reinterpret_cast<const Unit*>(sums);
    if (tiling_.slices == 1) {
#pragma unroll 2
      for (int i = lane; i < outputs / Count; i += 1 << tiling_.store_shift) store(i, parts[i]);
    } else {
      WEFT_NO_UNROLL
      for (int i = lane; i < outputs / Count; i += 1 << tiling_.store_shift) {
        Unit total{};
#pragma unroll 2
        for (int slice = 0; slice < tiling_.slices; ++slice) {
          const Unit part = parts[i + slice * slice_pitch];
          WEFT_UNROLL
          for (int k = 0; k < Count; ++k) total.values[k] += part.values[k];
        }
        store(i, total);
      }
    }
    return zero == Sample{};
  }

  const TiledResampling<Sample, Tap>& job_;
  const Polyphase<Sample, Tap>& problem_;
  const Tiling& tiling_;
  index_t first_group_;
  index_t first_column_;
};

}  // namespace weft::detail::resampling
