/// @file
/// The radar collections that Weft and its peers are timed on.
#pragma once

#include "../test/support/sar_collection.hpp"

namespace weft::bench {

/// Case S1, at a given size.
inline test::Collection spaceborne(index_t size, index_t pulses) {
  return {test::level_grid(size, size, 0.703125), {9.6e9, 0.4}, pulses, 16384, {.range = 770e3}};
}

inline test::Collection host_case() { return spaceborne(512, 256); }

}  // namespace weft::bench
