/// @file
/// The filter bank's sizes, and what its rows and columns stand for.
#pragma once

#include "kernels/core/config.hpp"

namespace app {

using weft::index_t;
using weft::detail::ceil_div;

struct Bank {
  index_t channels = 1;
  index_t decimation = 1;
  index_t taps = 1;
  bool complex = true;  ///< Whether the signal is.

  /// The channels that are shown and listed: all, or for a real signal those from 0 to half the sample rate.
  index_t shown() const { return complex ? channels : channels / 2 + 1; }

  /// The lowest of those, in steps of the channels' spacing.
  index_t lowest() const { return complex ? -(channels / 2) : 0; }

  /// The channel that is this many places above the lowest.
  index_t channel_at(index_t place) const { return (lowest() + place + channels) % channels; }

  /// The samples by which the filter delays the signal, rounded up.
  index_t delay() const { return taps / 2; }

  /// The sample, counted from the first, on which a row is centred.
  double time_of(double row) const {
    return (row + 1) * static_cast<double>(decimation) - static_cast<double>(taps + 1) / 2;
  }

  /// About how many independent values a channel has in this many rows.
  double independent(double rows) const {
    return decimation < channels ? rows * static_cast<double>(decimation) / static_cast<double>(channels) : rows;
  }

  /// The rows of `channelize_poly`.
  index_t rows_for(index_t samples) const { return ceil_div(samples, decimation); }
};

}  // namespace app
