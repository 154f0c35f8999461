/// @file
/// Range compression and backprojection.
#pragma once

#include <string>

#include "dsl/mpi.hpp"
#include "sarbp/collection.hpp"
#include "sarbp/options.hpp"

namespace app {

/// In seconds, on one rank.
struct ImagingTimes {
  double starting = 0;    ///< The device, and the buffers.
  double forming = 0;     ///< From reading the first pulse until the device has added the last.
  double collecting = 0;  ///< Bringing the tiles to the host, and adding up the ranks' images.

  double waiting = 0;         ///< The part of `forming` spent waiting for a block, while the device may work.
  double backprojection = 0;  ///< Its kernels, which are timed only for `--profile`.
};

struct FormedImage {
  Tensor<cf32, 2> pixels;  ///< In host memory, with row 0 at the lowest y. Only rank 0 has any.
  std::string device;
  index_t tiles = 0;
  ImagingTimes times;
};

/// Images the collection block by block, so that memory holds the image and a bounded number of pulses.
/// All ranks call it together.
FormedImage form_image(Collection& collection, const PixelGrid& grid, const ImagingOptions& options,
                       const Communicator& ranks);

}  // namespace app
