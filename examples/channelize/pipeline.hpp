/// @file
/// A recording's way through the filter bank.
#pragma once

#include "channelize/recording.hpp"
#include "channelize/survey.hpp"

namespace app {

struct Effort {
  const char* device;  ///< "CPU" or "GPU".
  double seconds;
};

/// Channelizes the whole recording into `survey`, and into `array` unless that is null. The caller commits the file.
Effort channelize(Recording& recording, const Bank& bank, Device device, Survey& survey, weft::OutputFile* array);

}  // namespace app
