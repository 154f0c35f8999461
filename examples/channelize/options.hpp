/// @file
/// The command line.
#pragma once

#include <optional>
#include <string>

#include "channelize/encoding.hpp"
#include "common/device.hpp"

namespace app {

class CommandLine;

/// What the user has said about the recording, which overrides what it says itself.
struct InputOptions {
  std::string path;
  std::optional<Encoding> raw_format;
  std::optional<double> rate;
  std::optional<double> center;
  std::optional<index_t> track;
};

struct Options {
  InputOptions input;
  std::optional<index_t> channels;
  std::optional<index_t> decimation;
  index_t taps_per_channel = 12;
  index_t most_listed = 20;
  std::string array_path;
  std::string picture_path;
  Device device = Device::automatic;
};

/// Adds the options to a command line, which stores them in `options`.
void describe(CommandLine& command, Options& options);

}  // namespace app
