/// @file
/// Fits a plan to the tiled kernel: which loops make each side, and the shape of a tile.
#pragma once

#include "kernels/gpu/tiled.hpp"

namespace weft::detail {

/// A plan's loops in the tiled kernel's order: those of the columns, then those of the rows.
struct Sides {
  int loops[max_rank] = {};
  int count = 0;
  int column_loops = 0;
  /// A loop that is cut into runs of `split_extent`, or -1. The loop over those runs has the plan's rank as its number.
  int split_loop = -1;
  index_t split_extent = 1;
};

/// Whether following the destination would read some large source in short pieces.
bool has_crossing_source(const Plan& plan);

Sides deal_loops(const Plan& plan);

/// The plan in the order of `sides`, with its operands in `room`. The split must leave nothing over.
Plan arrange(const Plan& plan, const Sides& sides, Operand* room);

struct TileLaunch {
  int width;  ///< Elements in an access.
  std::size_t shared_bytes;
};

/// Fills in `shape` for an arranged plan. `pack_width` is the packed kernel's.
TileLaunch shape_tiles(const Plan& plan, int column_loops, int pack_width, bool has_vector_kernel, TileShape& shape);

}  // namespace weft::detail
