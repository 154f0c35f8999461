/// @file
/// The ground that the simulation looks at.
#pragma once

#include "dsl/tensor.hpp"

namespace app {

/// A coast with an airfield, a town and a harbour, lit from the east: one scatterer a pixel, row 0 in the south.
/// It is the same on every run.
weft::Tensor<weft::cf32, 2> paint_scene();

}  // namespace app
