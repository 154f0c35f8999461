/// @file
/// Resampling as the kernels see it: one sum for each output, and a banded matrix for many.
#pragma once

#include "kernels/math/multiply_add.hpp"
#include "kernels/resample/problem.hpp"

namespace weft::detail::resampling {

/// The pairs of sample and tap that have kernels.
#define WEFT_FOR_EACH_RESAMPLING(X) \
  X(float, float) X(cf32, float) X(cf32, cf32) X(double, double) X(cf64, double) X(cf64, cf64)

/// Output m of a row is the sum over n of `x[first + n] h[phase + m down - n up]`.
struct Geometry {
  index_t up;
  index_t down;
  index_t taps;
  index_t first;    ///< The newest sample under output 0, counted from the block's first.
  index_t phase;    ///< Below `up`.
  index_t outputs;  ///< In each row.
  index_t rows;
  index_t samples;  ///< In each row, with its history.
  index_t listed;   ///< As in `Rates`. Only `Polyphase::sum` reads such taps.

  /// The most terms in a sum.
  WEFT_INLINE index_t terms() const { return lesser(ceil_div(taps, up), greater<index_t>(samples, 1)); }
};

template <class Sample, class Tap>
struct Polyphase : Geometry {
  FilterRows<Sample> signals;
  index_t sample_stride;
  index_t oldest;  ///< The first sample that exists, which is in the history if it is negative.
  const Tap* filter;
  index_t tap_stride;
  real_t<Tap> gain;
  Sample* out;
  index_t out_stride;

  WEFT_INLINE bool has_tap(index_t k) const { return k >= 0 && k < taps; }

  /// Every `step`-th term of output m, from term `skip` on. It has no term that the formula lacks.
  WEFT_INLINE Sample sum(const Samples<Sample>& x, index_t m, int skip = 0, int step = 1) const {
    const index_t time = phase + m * down;
    const index_t ahead = time / up;
    const index_t newest = first + ahead;
    index_t n = lesser(newest, x.length - 1) - skip;
    index_t k = time - (n - first) * up;
    index_t offset = (listed > 0 ? m * listed + skip : k) * tap_stride;
    const index_t offset_step = step * (listed > 0 ? 1 : up) * tap_stride;
    Sample total{};
    for (; k < taps && n >= oldest; k += step * up, n -= step, offset += offset_step) {
      add_product(total, filter[offset], x[n]);
    }
    return total * gain;
  }

  /// Replaces `value`, which is output m of a row, by its own sum unless it is finite.
  WEFT_INLINE void repair(index_t row, index_t m, Sample& value) const {
    if (!(value * real_t<Sample>{0} == Sample{})) value = sum(signals[row].samples, m);
  }
};

/// A row is cut into frames of a whole number of periods, which all apply one banded matrix to their samples:
///
///     columns (samples) -->
///     group 0  | h h h h h h . .             A group is a few neighbouring outputs. It multiplies a window of
///              | . . h h h h h h             columns in full, zeros included, so that each sample that it loads
///     group 1  |       h h h h h h . .       serves all its outputs, and each tap serves several frames.
///              |       . . h h h h h h
///
/// Those zeros would spread a NaN, so an output that is not finite is computed again by `Polyphase::sum`.
struct Bands {
  index_t up;
  index_t down;
  index_t frame_outputs;
  index_t frame_samples;
  index_t frames;  ///< In each row.
  index_t groups;  ///< In each frame.
  index_t window;  ///< The columns that a group needs.
  index_t origin;  ///< The sample in column 0 of frame 0.
  index_t lead;    ///< The tap of output 0 in column 0.
  index_t slack;
  int group_outputs;

  Bands() = default;

  /// `origin` is a multiple of `alignment`, a power of two.
  Bands(const Geometry& g, index_t periods, int outputs_in_group, index_t alignment = 1)
      : up(g.up),
        down(g.down),
        frame_outputs(periods * g.up),
        frame_samples(periods * g.down),
        frames(ceil_div(g.outputs, frame_outputs)),
        groups(ceil_div<index_t>(lesser(frame_outputs, g.outputs), outputs_in_group)),
        window(((outputs_in_group - 1) * g.down + g.taps - 1) / g.up + 1),
        group_outputs(outputs_in_group) {
    origin = (g.first + 1 - (g.taps - 1 - g.phase + up) / up) & -alignment;
    lead = g.phase + (g.first - origin) * up;
    slack = lead - g.taps + up;
  }

  WEFT_INLINE index_t first_column(index_t group) const { return (slack + group * group_outputs * down) / up; }

  /// The tap by which an output of a frame multiplies a column. It may lie outside the filter.
  WEFT_INLINE index_t tap_at(index_t output, index_t column) const { return lead + output * down - column * up; }
};

template <class Sample, class Tap>
void resample_on_host(const Evaluation& evaluation, const Polyphase<Sample, Tap>& problem);

template <class Sample, class Tap>
void resample_on_gpu(const Evaluation& evaluation, const Polyphase<Sample, Tap>& problem);

}  // namespace weft::detail::resampling
