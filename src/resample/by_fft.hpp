/// @file
/// Resampling with very long taps: `conv`'s overlap-save filters the signal with each phase of the taps, and the
/// outputs are picked from the results.
#pragma once

#include "resample/polyphase.hpp"

namespace weft::detail::resampling {

/// The arguments of `resample`, for the same type of sample and output.
struct Operands {
  Geometry geometry;
  convolution::Types types;
  index_t gain;
  const RawTensor& out;
  const Segment& signal;
  const RawTensor& taps;
};

/// Does the work if it should be faster than the sums as they are written, and says whether it has.
bool resample_by_fft(const Evaluation& evaluation, const Operands& operands, Handle<convolution::KeptSpectra>& kept);

}  // namespace weft::detail::resampling
