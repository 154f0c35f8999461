/// @file
/// Range compression and backprojection.
#pragma once

#include <string>

#include "sarbp/collection.hpp"
#include "sarbp/options.hpp"

namespace app {

struct FormedImage {
  Tensor<cf32, 2> pixels;  ///< In host memory, with row 0 at the lowest y.
  std::string device;
  double seconds = 0;  ///< From reading the first pulse until the device has added the last.
};

/// Images the collection block by block, so that memory holds the image and a bounded number of pulses.
FormedImage form_image(Collection& collection, const PixelGrid& grid, const ImagingOptions& options);

}  // namespace app
