/// @file
/// One pass over pulses, cut into blocks.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sarbp/collection.hpp"
#include "sarbp/dwell_map.hpp"

namespace app {

/// A block of pulses that has yet to be read, and what it adds to the image.
struct Task {
  PulseRun run;
  index_t position = 0;  ///< Of its first pulse in the collection.
  std::vector<Piece> pieces;
  std::shared_ptr<const DwellMap> map;  ///< Null if every pulse lit every pixel.
};

/// The work of adding some of a collection's pulses to a tile of the image.
class Schedule {
 public:
  struct Limits {
    index_t block_pulses;
    index_t patch_pixels;  ///< Of a piece that is only partly lit.
  };

  Schedule(Collection& collection, index_t first, index_t end, const PixelGrid& grid, const Patch& tile,
           const Limits& limits)
      : collection_(&collection), next_(first), end_(end), grid_(grid), tile_(tile), limits_(limits) {}

  /// The next block that lit any of the tile, or nothing at the end.
  std::optional<Task> next();

 private:
  Collection* collection_;
  index_t next_;
  index_t end_;
  PixelGrid grid_;
  Patch tile_;
  Limits limits_;
  std::shared_ptr<const DwellMap> map_;
};

}  // namespace app
