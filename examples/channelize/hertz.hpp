/// @file
/// Frequencies and sample rates as people write them.
#pragma once

#include <optional>
#include <string>

namespace app {

/// The value of `2400000`, `2.4e6`, `2.4M`, `2M4`, `2.4MHz` or `2400ksps`.
std::optional<double> parse_hertz(const std::string& word);

struct Tuning {
  std::optional<double> rate;
  std::optional<double> center;
};

/// What a file's name says, as in `meter_868.95M_1M6.cu8`. Of two frequencies without `sps` the lower is the rate.
/// One alone counts only if `sps` or `Hz` says which it is.
Tuning tuning_in_name(const std::string& path);

/// Such as "868.625 MHz", for the unit "Hz".
std::string with_prefix(double value, const char* unit);

}  // namespace app
