/// @file
/// The step that takes a resampler's outputs from the signal filtered by every phase. See `conv/steps.hpp`.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft::detail::resampling {

/// Output m of a row is `gain` times sample `t / up` of phase `t % up`, where t is `phase + m down`.
template <class T>
struct PickOutputs {
  static constexpr index_t line_length = 1024;

  BatchLoops batch;  ///< Its block is the filtered signal: dense samples for each phase in turn.
  MemorySource<T> filtered;
  index_t samples;
  Divider<std::uint64_t> up;
  index_t down;
  index_t phase;
  real_t<T> gain;
  MemorySource<T> out;
  index_t out_stride;
  index_t outputs;

  WEFT_INLINE index_t lines_in_row() const { return ceil_div(outputs, index_t{line_length}); }

  WEFT_INLINE void operator()(index_t line, int lane, int lanes) const {
    const index_t row = line / lines_in_row();
    const index_t first = (line - row * lines_in_row()) * line_length;
    const auto offsets = offsets_at<3>(batch.loops, batch.steps, row);
    const auto phases = static_cast<index_t>(up.divisor);
    const index_t end = lesser(first + line_length, outputs);
    for (index_t m = first + lane; m < end; m += lanes) {
      const index_t time = phase + m * down;
      const auto n = static_cast<index_t>(up.quotient(time));
      out.store(offsets[2] + m * out_stride, filtered.load(offsets[0] + (time - n * phases) * samples + n) * gain);
    }
  }
};

}  // namespace weft::detail::resampling
