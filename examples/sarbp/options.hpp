/// @file
/// The command line.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/core/config.hpp"

namespace app {

/// The most pixels along a side of the image.
inline constexpr weft::index_t longest_side = 1'000'000;

enum class Device : std::uint8_t { automatic, cpu, gpu };

/// What the user has said about the grid. The inputs decide the rest.
struct GridOptions {
  std::optional<std::array<weft::index_t, 2>> size;  ///< Columns, then rows.
  std::optional<double> spacing;
  std::optional<std::array<double, 3>> center;
};

struct ImagingOptions {
  bool hamming_window = true;
  double upsampling = 4;
  bool all_double = false;
  Device device = Device::automatic;
};

struct Options {
  std::vector<std::string> inputs;
  std::string image_path;
  std::string picture_path;
  std::string reference_path;
  GridOptions grid;
  ImagingOptions imaging;
  std::optional<double> dynamic_range;
};

/// The options; or the exit status, once help or a mistake in them has been printed.
std::variant<Options, int> parse_options(int argc, const char* const* argv);

}  // namespace app
