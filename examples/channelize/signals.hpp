/// @file
/// Finding the busy channels in a spectrum.
#pragma once

#include <vector>

#include "channelize/survey.hpp"

namespace app {

/// Neighbouring channels that are busy together.
struct Signal {
  double frequency = 0;  ///< The centre of its power, in cycles per sample.
  double width = 0;      ///< Of the channels from the first to the last, which hold 90% of its power.
  double power = 0;      ///< Its mean, in dB.
  double height = 0;     ///< Of its peak above the spectrum's median, in dB.
  index_t first_channel = 0;
  index_t last_channel = 0;
  index_t busiest_channel = 0;
};

/// The peaks that stand out, with the most powerful first. If none does, the one busiest channel; for silence, nothing.
std::vector<Signal> find_signals(const Spectrum& spectrum, const Waterfall& waterfall, const Bank& bank);

}  // namespace app
