/// @file
/// Asks a source for all that `sarbp` does.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "sarbp/pulses.hpp"

namespace weft::test {

inline void read_all(const app::PulseSource& source) {
  const app::Sampling sampling = source.sampling();
  const bool usable = source.size() > 0 && sampling.count > 0 && sampling.range_step > 0 && sampling.spread >= 1 &&
                      std::isfinite(sampling.range_step) && std::isfinite(sampling.center_frequency);
  if (!usable) std::abort();
  if (const auto grid = source.grid(); grid && (grid->rows < 1 || grid->columns < 1)) std::abort();
  if (const auto outline = source.outline(); outline && outline->track.empty()) std::abort();
  if (const auto dwell = source.dwell(); dwell && std::ssize(dwell->groups) != source.size()) std::abort();
  for (index_t first = 0; first < source.size(); first += 3) {
    const index_t count = std::min<index_t>(3, source.size() - first);
    std::vector<cf32> room(count * sampling.count);
    if (source.read(first, count, room.data()).size() != count) std::abort();
  }
}

}  // namespace weft::test
