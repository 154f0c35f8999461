/// @file
/// SciPy's rules for the arguments of short-time spectra.
#include <cmath>

#include "kernels/spectra/problem.hpp"

namespace weft::detail::spectra {
namespace {

constexpr index_t default_length = 256;

const char* name_of(Function function) {
  constexpr const char* names[] = {"welch", "spectrogram", "stft", "istft"};
  return names[static_cast<int>(function)];
}

index_t given_or(FftLength length, index_t otherwise) { return length.given ? length.value : otherwise; }

/// The segments' length, as the window or the options ask for it.
index_t asked_length(const char* name, FftLength window, FftLength nperseg, index_t otherwise) {
  if (window.given && nperseg.given && window.value != nperseg.value) {
    fail(name, {"nperseg is ", nperseg.value, ", but the window has ", window.value, " samples"});
  }
  const index_t length = given_or(window, given_or(nperseg, otherwise));
  if (length < 1) fail(name, {"a segment needs at least 1 sample, not ", length});
  return length;
}

template <class Options>
Spec common_spec(Function function, const Inputs& inputs, const Options& options, index_t length, index_t points) {
  const char* const name = name_of(function);
  const index_t overlap = given_or(options.noverlap, length / (function == Function::spectrogram ? 8 : 2));
  if (!(options.fs > 0) || std::isinf(options.fs)) fail(name, {"fs must be positive and finite, not ", options.fs});
  if (points < length) fail(name, {"nfft is ", points, ", which is less than a segment of ", length});
  if (points > max_length) fail(name, {"a segment may have at most 2^30 points, not ", points});
  if (overlap >= length) fail(name, {"noverlap is ", overlap, ", but must be less than a segment of ", length});
  if (overlap < -max_length) fail(name, {"noverlap must be at least -2^30, not ", overlap});
  Spec spec;
  spec.function = function;
  spec.real_size = inputs.real_size;
  spec.complex = inputs.complex;
  spec.length = length;
  spec.hop = length - overlap;
  spec.points = points;
  spec.scaling = options.scaling;
  spec.fs = options.fs;
  return spec;
}

template <class Options>
Spec analysis_spec(Function function, const Inputs& inputs, const Options& options, Boundary boundary, bool padded) {
  const char* const name = name_of(function);
  const int axis = checked_axis(name, options.axis, inputs.shape);
  const index_t samples = inputs.shape[axis];
  index_t length = asked_length(name, inputs.window, options.nperseg, default_length);
  if (samples > 0 && length > samples) {
    if (inputs.window.given) fail(name, {"a window of ", length, " samples is longer than a signal of ", samples});
    length = samples;
  }
  if (samples > max_length * max_length) fail(name, {"a signal may have at most 2^60 samples, not ", samples});

  Spec spec = common_spec(function, inputs, options, length, given_or(options.nfft, length));
  spec.axis = axis;
  spec.samples = samples;
  spec.detrend = options.detrend;
  spec.boundary = boundary;
  spec.lead = boundary == Boundary::none ? 0 : length / 2;
  if (samples > 0) {
    index_t last_start = samples + 2 * spec.lead - length;
    if (padded) last_start += (spec.hop - last_start % spec.hop) % spec.hop % length;
    spec.segments = last_start / spec.hop + 1;
    spec.bins = inputs.complex || options.sides == Sides::two ? spec.points : spec.points / 2 + 1;
  }
  spec.shape = inputs.shape;
  spec.shape[axis] = spec.bins;
  if (function != Function::welch) spec.shape.push_back(spec.segments);
  checked_size(name, spec.shape);
  return spec;
}

}  // namespace

Spec specify(Function function, const Inputs& inputs, const SpectrumOptions& options) {
  return analysis_spec(function, inputs, options, Boundary::none, false);
}

Spec specify(Function function, const Inputs& inputs, const StftOptions& options) {
  return analysis_spec(function, inputs, options, options.boundary, options.padded);
}

Spec specify(Function function, const Inputs& inputs, const IstftOptions& options) {
  const char* const name = name_of(function);
  const int axis = inputs.shape.rank() - 2;
  const index_t bins = inputs.shape[axis];
  const index_t segments = inputs.shape[axis + 1];
  if (segments > 0 && (bins < 1 || bins > max_length)) fail(name, {"there must be 1 to 2^30 bins, not ", bins});
  const index_t implied = inputs.complex ? bins : 2 * (lesser(bins, max_length) - 1);
  const index_t length = asked_length(name, inputs.window, options.nperseg, greater<index_t>(implied, 1));
  const bool odd = !inputs.complex && length == implied + 1;

  Spec spec =
      common_spec(function, inputs, options, length, given_or(options.nfft, odd || bins == 0 ? length : implied));
  spec.axis = axis;
  spec.lead = options.boundary ? length / 2 : 0;
  spec.segments = segments;
  spec.bins = bins;
  checked_bytes(name, Shape<2>{segments, greater(spec.hop, spec.points)}, 2 * inputs.real_size);
  spec.samples = segments > 0 ? (segments - 1) * spec.hop + length - 2 * spec.lead : 0;
  for (int batch_axis = 0; batch_axis < axis; ++batch_axis) spec.shape.push_back(inputs.shape[batch_axis]);
  spec.shape.push_back(spec.samples);
  checked_size(name, spec.shape);
  return spec;
}

}  // namespace weft::detail::spectra
