/// @file
/// The command line.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/device.hpp"
#include "kernels/sar/backproject.hpp"
#include "sarbp/selection.hpp"

namespace app {

class CommandLine;

/// The most pixels along a side of the image.
inline constexpr weft::index_t longest_side = 1'000'000;

/// What the user has said about the grid. The inputs decide the rest.
struct GridOptions {
  std::optional<std::array<weft::index_t, 2>> size;  ///< Columns, then rows.
  std::optional<double> spacing;
  std::optional<std::array<double, 3>> center;
};

struct ImagingOptions {
  bool hamming_window = true;
  double upsampling = 4;
  weft::SarPrecision precision = weft::SarPrecision::automatic;
  Device device = Device::automatic;
  std::optional<double> tile_mebibytes;
  bool profile = false;
};

struct Options {
  std::vector<std::string> inputs;
  std::string image_path;
  std::string picture_path;
  std::string reference_path;
  std::string geolocation_path;
  Selection selection;
  GridOptions grid;
  ImagingOptions imaging;
  std::optional<double> dynamic_range;
};

/// Adds the options to a command line, which stores them in `options`.
void describe(CommandLine& command, Options& options);

}  // namespace app
