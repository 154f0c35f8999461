/// @file
/// The choice of pixels.
#pragma once

#include "sarbp/collection.hpp"
#include "sarbp/options.hpp"

namespace app {

/// A level grid with x along its rows. The options come first, then the inputs' own grid or area, and then what the
/// collection's resolution and unambiguous extent suggest.
PixelGrid choose_grid(const GridOptions& options, const Collection& collection);

}  // namespace app
