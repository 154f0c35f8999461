/// @file
/// Measures how slow double is on a GPU whose runtime does not say.
#pragma once

#include "gpu/stream.hpp"

namespace weft::detail {

/// How many times longer multiply-adds take in double than in float, and at least 1. It waits for the stream, and
/// takes a few milliseconds where double is slowest.
int measure_double_ratio(Stream& stream);

}  // namespace weft::detail
