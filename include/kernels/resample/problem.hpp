/// @file
/// A change of sample rate, without its types, and the entry to its compiled kernels.
#pragma once

#include "kernels/conv/problem.hpp"

namespace weft::detail::resampling {

/// `y[m] = gain * sum of x[n] h[m down + delay - n up]`, for `taps` taps h.
struct Rates {
  const char* function = "";
  index_t up = 1;
  index_t down = 1;
  index_t taps = 1;
  index_t delay = 0;
  index_t gain = 1;
  bool keeps_tail = false;  ///< Whether outputs go on until the filter has rung out.

  /// If positive, the filter is given as this many taps for each output: those of its terms, newest sample first.
  index_t listed = 0;

  /// Whether the output is the input, whatever the taps.
  bool copies() const { return !keeps_tail && up == down; }

  /// The outputs of a whole signal. Throws if they cannot be counted.
  index_t total(index_t samples) const;

  /// The outputs that no later sample can change.
  index_t ready(index_t samples) const;

  /// The most samples before a chunk that its outputs read.
  index_t history() const;
};

/// Those of the two functions. They throw for a factor or a count of taps that is out of range.
Rates upfirdn_rates(const char* function, index_t taps, index_t up, index_t down);
Rates poly_rates(const char* function, index_t taps, index_t up, index_t down);

/// Those of `resample_poly` with SciPy's default filter.
Rates default_rates(const char* function, index_t up, index_t down);

/// The same for a whole signal of this length, which may need far fewer taps than the filter has.
Rates with_listed_taps(Rates rates, index_t samples);

/// Fills the last axis of `out` from the segment's first output on. `taps` has one axis.
/// Both types have one precision. The output is complex if either is.
template <class Sample, class Tap>
void resample(const Evaluation& evaluation, const Rates& rates, const RawTensor& out, const Segment& signal,
              const RawTensor& taps, Handle<convolution::KeptSpectra>& kept);

/// The same for a whole signal, along any axis.
template <class Sample, class Tap>
void resample_along(const Evaluation& evaluation, const Rates& rates, int axis, const RawTensor& out,
                    const Segment& signal, const RawTensor& taps);

}  // namespace weft::detail::resampling
