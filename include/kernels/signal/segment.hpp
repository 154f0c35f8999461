/// @file
/// What a filter's kernels read: a batch of signals, or the latest block of a batch of streams.
#pragma once

#include "kernels/core/evaluation.hpp"
#include "kernels/core/sources.hpp"
#include "kernels/math/promotion.hpp"

namespace weft::detail {

/// How samples are stored: in the type that the filter computes in, or with narrow integers for its parts.
enum class SampleFormat : std::uint8_t { computed, int16, int8 };

/// A stretch of a signal along the last axis, and zero elsewhere. A whole signal has no history, and starts at 0.
///
///     ... 0 0 0 | history | block | 0 0 0 ...
///                           ^ position
struct Segment {
  RawTensor block;           ///< Any strides, in `format`. It may be empty.
  SampleFormat format{};     ///< Of the block.
  RawTensor history{};       ///< In the computed type, with unit stride. Of rank 0 if there is none.
  index_t position = 0;      ///< The number in the stream of the block's first sample.
  index_t first_output = 0;  ///< The number in the stream of the first output to compute.

  index_t length() const { return block.layout.shape[block.layout.rank() - 1]; }
  index_t history_length() const {
    return history.layout.rank() > 0 ? history.layout.shape[history.layout.rank() - 1] : 0;
  }
};

/// One row of a `Segment`, indexed from the block's first sample. `T` is float, double, `cf32` or `cf64`.
template <class T>
struct Samples {
  /// `T` with parts of another type.
  template <class Part>
  using With = Either<is_complex<T>, Complex<Part>, Part>;

  const void* block;
  index_t stride;  ///< In samples.
  index_t length;
  const T* history_end;
  index_t history_length;
  SampleFormat format;

  /// Whether `count` samples from `first` on are all in the block, so that `inside` may read them.
  WEFT_INLINE bool holds(index_t first, index_t count) const { return first >= 0 && first + count <= length; }

  /// Whether the block is an array of `T`, which `plain()` points at.
  WEFT_INLINE bool is_plain() const { return stride == 1 && format == SampleFormat::computed; }
  WEFT_INLINE const T* plain() const { return static_cast<const T*>(block); }

  /// Calls `body` with the block as a pointer to its stored type, which keeps the choice out of a loop.
  WEFT_MAY_CALL_HOST_CODE
  template <class Body>
  WEFT_INLINE auto with_stored(const Body& body) const {
    if (format == SampleFormat::computed) return body(plain());
    if (format == SampleFormat::int16) return body(static_cast<const With<std::int16_t>*>(block));
    return body(static_cast<const With<std::int8_t>*>(block));
  }

  /// A sample of the block.
  WEFT_INLINE T inside(index_t n) const { return with_stored(Load{n * stride}); }

  /// Any sample.
  WEFT_INLINE T operator[](index_t n) const {
    if (n < 0) return n >= -history_length ? history_end[n] : T{};
    return n < length ? inside(n) : T{};
  }

 private:
  struct Load {
    index_t offset;

    template <class Stored>
    WEFT_INLINE T operator()(const Stored* data) const {
      return convert<T>(MemorySource<Stored>{const_cast<Stored*>(data)}.load(offset));
    }
  };
};

/// A tensor whose leading axes broadcast to a batch, and whose last `own_axes` belong to one row.
struct Batched {
  const Layout* layout = nullptr;  ///< Null for an operand that every row shares.
  int own_axes = 1;
};

/// The batch axes of a filter, merged and numbered in row-major order.
struct BatchLoops {
  static constexpr int operands = 4;  ///< The block, the history, the output and the taps.
  Loops<index_t> loops;
  Steps<index_t> steps[operands];
  index_t count;  ///< Of rows.

  BatchLoops() = default;

  /// The batch has the shape of the leading axes of `out`.
  BatchLoops(const Segment& segment, const Batched& out, const Batched& taps);
};

/// The rows of a filter, as a kernel's argument.
template <class T>
class FilterRows {
 public:
  struct Row {
    Samples<T> samples;
    index_t out;   ///< In elements, from the output's `first()`.
    index_t taps;  ///< Likewise.
  };

  FilterRows() = default;

  FilterRows(const Segment& segment, const Batched& out, const Batched& taps = {})
      : batch_(segment, out, taps),
        sample_size_(segment.block.element_size),
        first_{segment.block.first(),
               segment.length() > 1 ? segment.block.layout.strides[segment.block.layout.rank() - 1] : 1,
               segment.length(),
               reinterpret_cast<const T*>(segment.history.first()),
               segment.history_length(),
               segment.format} {}

  WEFT_INLINE index_t count() const { return batch_.count; }

  /// Whether every row `is_plain()`.
  WEFT_INLINE bool is_plain() const { return first_.is_plain(); }

  WEFT_INLINE Row operator[](index_t row) const {
    const auto offsets = offsets_at<BatchLoops::operands>(batch_.loops, batch_.steps, row);
    Samples<T> samples = first_;
    samples.block = static_cast<const char*>(samples.block) + offsets[0] * sample_size_;
    samples.history_end += offsets[1] + samples.history_length;
    return {samples, offsets[2], offsets[3]};
  }

 private:
  BatchLoops batch_;
  index_t sample_size_;
  Samples<T> first_;  ///< Its `history_end` is the start of the history, which a dry run has no memory for.
};

/// Fills `next`, which has the shape of the segment's history, with the samples that end the segment.
template <class T>
void keep_history(const Evaluation& evaluation, const RawTensor& next, const Segment& segment);

}  // namespace weft::detail
