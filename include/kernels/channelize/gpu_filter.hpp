/// @file
/// The channelizer's first stage on the GPU: one thread filters one branch for a run of rows.
///
/// Branch p of row t is the sum over q of `h[p + q M] x[t D + D - 1 - p - q M]`. Stored in slot `(t D - p) mod M`, the
/// branches are the input of a forward DFT. Column c is branch `M - 1 - c`, so that samples ascend with threads.
///
/// The rows of a run are `step = strands * M` samples apart. So every `strands`th tap of a branch forms an ordinary FIR
/// filter over every `step`th sample, whose window slides through registers.
#pragma once

#include "kernels/channelize/gpu_tiles.hpp"
#include "kernels/channelize/gpu_windows.hpp"
#include "kernels/fft/butterfly.hpp"

namespace weft::detail {

/// All that the filter needs but the samples.
struct BranchFilter {
  int channels = 1;
  index_t decimation = 1;
  index_t step = 1;          ///< Samples between the rows of a run.
  index_t first_newest = 0;  ///< The sample that tap 0 meets in row 0.
  int reach = 0;             ///< How many samples before that one the longest branches read.

  int first_rotation = 0;
  int row_turn = 0;   ///< What the rotation gains from one row to the next.
  int run_turn = 0;   ///< The same within a run: 0, unless the tiling ignores the period.
  int tile_turn = 0;  ///< And from one tile to the next.
  Divider<std::uint64_t> by_channels{1};

  const void* taps = nullptr;  ///< Dense.
  int tap_parts = 1;           ///< 2 for complex taps.
  int least_taps = 0;          ///< In a branch.
  int longer_branches = 0;     ///< The first branches have one more.
  int strands = 0;
  int strand_taps = 0;     ///< The least, of `least_taps`.
  int longer_strands = 0;  ///< The first strands have one more.

  WEFT_INLINE index_t newest(index_t row) const { return first_newest + row * decimation; }

  WEFT_INLINE int rotation(index_t row) const {
    const auto turns = static_cast<std::uint64_t>(row * row_turn + first_rotation);
    return static_cast<int>(turns - by_channels.quotient(turns) * channels);
  }

  /// `slot + turn` modulo M, for a sum below 2 M.
  WEFT_INLINE int turned(int slot, int turn) const { return slot + turn - (slot + turn < channels ? 0 : channels); }
};

#if WEFT_GPU_COMPILER

/// Adds one strand to the sums of a run. No sample is read twice, and no tap is padded with zeros, which would spread a
/// NaN.
template <class T, int Rows, class Window>
class Strand {
 public:
  using Real = real_t<T>;

  WEFT_DEVICE Strand(const Window& window, int offset, const Real* taps, index_t tap_step)
      : window_(window), offset_(offset + window.step), taps_(taps, tap_step) {}

  WEFT_DEVICE void add_to(Complex<real_t<T>> (&sums)[Rows], int count) {
    window_.template read<Rows - 1>(carried_, offset_);
    WEFT_NO_UNROLL
    for (int left = count; left >= most_taps; left -= most_taps) add<most_taps>(sums);
    if constexpr (most_taps > 4) {
      if ((count & 4) != 0) add<4>(sums);
    }
    if ((count & 2) != 0) add<2>(sums);
    if ((count & 1) != 0) add<1>(sums);
  }

 private:
  /// In registers at once.
  static constexpr int most_taps = sizeof(T) > 8 ? 4 : 8;

  static WEFT_DEVICE void accumulate(Complex<Real>& sum, Complex<Real> term) { sum += term; }
  static WEFT_DEVICE void accumulate(Complex<Real>& sum, Real term) { sum.re += term; }

  template <int Taps>
  WEFT_DEVICE void add(Complex<real_t<T>> (&sums)[Rows]) {
    T values[Taps + Rows - 1] = {};
    offset_ -= Taps * window_.step;
    window_.template read<Taps>(values, offset_);
    WEFT_UNROLL
    for (int k = 0; k < Rows - 1; ++k) values[Taps + k] = carried_[k];
    WEFT_UNROLL
    for (int q = 0; q < Taps; ++q) {
      const Real tap = taps_.next();
      WEFT_UNROLL
      for (int row = 0; row < Rows; ++row) accumulate(sums[row], values[Taps - 1 - q + row] * tap);
    }
    WEFT_UNROLL
    for (int k = 0; k < Rows - 1; ++k) carried_[k] = values[k];
  }

  const Window& window_;
  typename Window::Offset offset_;  ///< Of the oldest sample read so far.
  StridedCursor<const Real> taps_;
  T carried_[Rows - 1] = {};
};

/// Adds one branch of a run, with one part of the taps. The window's origin is the sample that tap 0 meets in the first
/// row.
template <class T, int Rows, class Window>
WEFT_DEVICE void add_branch(Complex<real_t<T>> (&sums)[Rows], const BranchFilter& filter, const real_t<T>* taps,
                            const Window& window, int branch) {
  // A longer branch's last tap is a strand of its own, so that all threads take the same way through the others.
  WEFT_NO_UNROLL
  for (int strand = 0; strand < filter.strands + (filter.longer_branches > 0 ? 1 : 0); ++strand) {
    const bool extra = strand == filter.strands;
    if (extra && branch >= filter.longer_branches) return;
    const int first = branch + (extra ? filter.least_taps : strand) * filter.channels;
    Strand<T, Rows, Window>(window, -first, taps + index_t{first} * filter.tap_parts,
                            index_t{filter.strands} * filter.channels * filter.tap_parts)
        .add_to(sums, extra ? 1 : filter.strand_taps + (strand < filter.longer_strands ? 1 : 0));
  }
}

/// Filters one column of a run whose first row has this `rotation`, and stores the first `rows` of its `Rows` rows.
/// `slots(row, slot)` is where a value goes.
template <class T, int Rows, class Window, class Slots>
WEFT_DEVICE void filter_column(const BranchFilter& filter, const real_t<T>* taps, const Window& window, int rotation,
                               int rows, int column, const Slots& slots) {
  Complex<real_t<T>> sums[Rows] = {};
  // The taps' imaginary parts come first.
  WEFT_NO_UNROLL
  for (int part = filter.tap_parts - 1;; --part) {
    add_branch<T>(sums, filter, taps + part, window, filter.channels - 1 - column);
    if (part == 0) break;
    WEFT_UNROLL
    for (auto& sum : sums) sum = {-sum.im, sum.re};
  }
  int slot = filter.turned(rotation, column + 1);
  if (filter.run_turn == 0 && rows >= Rows - 1) {
    auto cursor = slots.from(slot, 0);
    WEFT_UNROLL
    for (int row = 0; row < Rows - 1; ++row) cursor.next() = {sums[row]};
    if (rows == Rows) cursor.next() = {sums[Rows - 1]};
    return;
  }
  rows = opaque(rows);
  WEFT_UNROLL
  for (int row = 0; row < Rows; ++row, slot = filter.turned(slot, filter.run_turn)) {
    auto cursor = slots.from(slot, row);
    if (row < rows) cursor.next() = {sums[row]};
  }
}

/// The window of a run that starts at `row`.
template <int Rows, class T>
WEFT_DEVICE DirectWindow<T> direct_window(const BranchFilter& filter, const Samples<T>& samples, index_t row) {
  const index_t origin = filter.newest(row);
  return {samples, origin, filter.step,
          opaque(int{samples.holds(origin - filter.reach, filter.reach + (Rows - 1) * filter.step + 1)})};
}

#endif

}  // namespace weft::detail
