/// @file
/// What is made from a finished image: a picture, and its accuracy.
#pragma once

#include <optional>

#include "sarbp/pulses.hpp"

namespace app {

/// The largest magnitude, which is not finite if any pixel is not.
float peak_magnitude(const Tensor<cf32, 2>& image);

/// Writes grey levels in proportion to decibels, with the peak white and north up. Without a dynamic range, one is
/// chosen that shows the typical pixel dark grey.
void write_picture(OutputFile& file, const Tensor<cf32, 2>& image, float peak, std::optional<double> dynamic_range);

/// The signal-to-error ratio, in decibels.
double signal_to_error(const Tensor<cf32, 2>& image, const Tensor<cf32, 2>& reference);

}  // namespace app
