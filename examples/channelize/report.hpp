/// @file
/// The findings, as a table and as a picture.
#pragma once

#include <string>
#include <vector>

#include "channelize/hertz.hpp"
#include "channelize/signals.hpp"
#include "common/figure.hpp"

namespace app {

/// A heading, and a line for each signal.
std::string table_of(const std::vector<Signal>& signals, const Bank& bank, const Tuning& tuning);

LinePlot spectrum_panel(const std::string& title, const Spectrum& spectrum, const Bank& bank, const Tuning& tuning);

/// Time runs downwards, from the recording's first sample.
HeatMap waterfall_panel(const std::string& title, const Waterfall& waterfall, const Bank& bank, const Tuning& tuning);

}  // namespace app
