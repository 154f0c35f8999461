/// @file
/// A convolution as the direct kernels see it: a batch of planes, each with rows and columns.
#pragma once

#include "conv/methods.hpp"
#include "kernels/math/multiply_add.hpp"

namespace weft::detail::convolution {

/// The indices from `begin` up to `end`.
struct Interval {
  index_t begin = 0;
  index_t end = 0;
};

/// The rows or the columns of a plane. Steps are in elements.
struct Axis {
  index_t outputs = 1;
  index_t samples = 1;
  index_t history = 0;  ///< Samples before number 0.
  index_t taps = 1;
  index_t first = 0;  ///< The sample that tap 0 meets in output 0.
  index_t out_step = 0;
  index_t sample_step = 0;
  index_t tap_step = 0;

  /// The taps that meet a sample in any of `count` outputs from `output` on.
  WEFT_INLINE Interval taps_for(index_t output, index_t count) const {
    return {greater<index_t>(first + output - (samples - 1), 0), lesser(taps, first + output + count + history)};
  }

  /// The first sample that an output reads.
  WEFT_INLINE index_t window(index_t output) const { return first + output - (taps - 1); }

  /// Whether some tap meets no sample in this output.
  WEFT_INLINE bool is_edge(index_t output) const { return window(output) < -history || first + output >= samples; }
};

/// A convolution along one axis has a batch axis for its rows, and one tap along them. So short signals fill a tile,
/// and a tile can follow memory when the convolved axis does not.
struct Planes {
  enum Role : std::uint8_t { of_block, of_history, of_out, of_taps, operands };
  Axis rows;
  Axis columns;
  index_t history_row_step = 0;
  index_t own_taps_step = 0;  ///< From one row's taps to the next's, if each row has its own.
  index_t count = 1;
  Loops<index_t> loops;
  Steps<index_t> steps[operands];

  const char* block = nullptr;
  index_t sample_size = 0;  ///< As stored.
  SampleFormat format{};
  const void* history = nullptr;
  void* out = nullptr;
  const void* taps = nullptr;

  Planes() = default;
  explicit Planes(const Problem& problem);

  /// Where one operand's plane starts.
  WEFT_INLINE index_t offset(Role operand, index_t plane) const {
    return offsets_at<1>(loops, steps + operand, plane)[0];
  }

  /// Whether every plane has the same taps.
  bool shares_taps() const;

  /// Whether neighbouring rows are closer in memory than neighbouring columns.
  bool samples_run_down() const;
  bool outputs_run_down() const;
};

/// The outputs of one tile.
struct TilePlace {
  index_t plane;
  index_t row;
  index_t column;
  int rows;
  int columns;
};

/// Numbers the tiles of all the planes, so that neighbours in number are neighbours in memory.
class TileGrid {
 public:
  TileGrid() = default;
  TileGrid(const Planes& planes, index_t rows, index_t columns);

  index_t count() const { return count_; }

  WEFT_INLINE TilePlace operator[](std::uint64_t number) const {
    const std::uint64_t line = inner_.quotient(number);
    const std::uint64_t plane = outer_.quotient(line);
    const auto inner = static_cast<index_t>(number - line * inner_.divisor);
    const auto outer = static_cast<index_t>(line - plane * outer_.divisor);
    const index_t row = (rows_are_inner_ ? inner : outer) * tile_rows_;
    const index_t column = (rows_are_inner_ ? outer : inner) * tile_columns_;
    return {static_cast<index_t>(plane), row, column, static_cast<int>(lesser(tile_rows_, rows_ - row)),
            static_cast<int>(lesser(tile_columns_, columns_ - column))};
  }

 private:
  index_t rows_;
  index_t columns_;
  index_t tile_rows_;
  index_t tile_columns_;
  bool rows_are_inner_;
  Divider<std::uint64_t> inner_;
  Divider<std::uint64_t> outer_;
  index_t count_;
};

template <class T>
WEFT_INLINE bool is_finite(const T& value) {
  if constexpr (is_complex<T>) {
    return is_finite(value.re) && is_finite(value.im);
  } else if constexpr (Whole<T>) {
    return true;
  } else {
    return value * 0 == 0;
  }
}

/// One of the `Planes`, with its types.
template <class Sample, class Tap>
class Plane {
 public:
  using Out = product_t<Sample, Tap>;

  WEFT_INLINE Plane(const Planes& planes, index_t number)
      : all_(planes), offsets_(offsets_at<Planes::operands>(planes.loops, planes.steps, number)) {}

  WEFT_INLINE index_t sample_offset(index_t row, index_t column) const {
    return offsets_[Planes::of_block] + row * all_.rows.sample_step + column * all_.columns.sample_step;
  }

  WEFT_INLINE index_t out_offset(index_t row, index_t column) const {
    return offsets_[Planes::of_out] + row * all_.rows.out_step + column * all_.columns.out_step;
  }

  /// Of a tap of the outputs in `row`.
  WEFT_INLINE index_t tap_offset(index_t row, index_t down, index_t across) const {
    return offsets_[Planes::of_taps] + row * all_.own_taps_step + down * all_.rows.tap_step +
           across * all_.columns.tap_step;
  }

  WEFT_INLINE Samples<Sample> samples(index_t row) const {
    const Axis& columns = all_.columns;
    return {all_.block + sample_offset(row, 0) * all_.sample_size,
            columns.sample_step,
            columns.samples,
            static_cast<const Sample*>(all_.history) +
                (offsets_[Planes::of_history] + row * all_.history_row_step + columns.history),
            columns.history,
            all_.format};
  }

  WEFT_INLINE Out* out(index_t row, index_t column) const {
    return static_cast<Out*>(all_.out) + out_offset(row, column);
  }

  WEFT_INLINE const Tap* taps(index_t row, index_t down, index_t across) const {
    return static_cast<const Tap*>(all_.taps) + tap_offset(row, down, across);
  }

  /// Tiles multiply taps by the zeros round a signal, which is wrong if a tap is not finite. This mends `count`
  /// outputs.
  WEFT_INLINE void redo_edges(index_t row, index_t column, int count, Out* results, index_t step) const {
    WEFT_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      if (all_.rows.is_edge(row) || all_.columns.is_edge(column + i)) results[i * step] = sum_of_terms(row, column + i);
    }
  }

  WEFT_INLINE Out sum_of_terms(index_t row, index_t column) const {
    const Interval downs = all_.rows.taps_for(row, 1);
    const Interval acrosses = all_.columns.taps_for(column, 1);
    Out sum{};
    WEFT_NO_UNROLL
    for (index_t down = downs.begin; down < downs.end; ++down) {
      const Samples<Sample> line = samples(all_.rows.first + row - down);
      WEFT_NO_UNROLL
      for (index_t across = acrosses.begin; across < acrosses.end; ++across) {
        add_product(sum, *taps(row, down, across), line[all_.columns.first + column - across]);
      }
    }
    return sum;
  }

 private:
  const Planes& all_;
  Array<index_t, Planes::operands> offsets_;
};

double direct_nanoseconds_on_host(const Planes& planes, Types types);
double direct_nanoseconds_on_gpu(const Evaluation& evaluation, const Planes& planes, Types types);

void run_direct_on_host(const Evaluation& evaluation, const Planes& planes, Types types);
void run_direct_on_gpu(const Evaluation& evaluation, const Planes& planes, Types types);

}  // namespace weft::detail::convolution
