/// @file
/// The part of a CPHD file to image.
#pragma once

#include <optional>
#include <string>

#include "kernels/core/config.hpp"

namespace app {

struct Selection {
  std::optional<std::string> channel;
  weft::index_t first_vector = 0;
  std::optional<weft::index_t> end_vector;
  std::optional<double> aperture;  ///< In degrees, about the middle of those vectors.
  bool dwell = true;               ///< Whether a pixel takes only the vectors of its dwell.

  bool operator==(const Selection&) const = default;
};

}  // namespace app
