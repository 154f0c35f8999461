/// @file
/// Stepping through a plan in tiles.
#pragma once

#include <algorithm>

#include "host/block_copy.hpp"
#include "kernels/core/plan.hpp"
#include "kernels/traversal/tile_order.hpp"

namespace weft::detail {

/// The tiles that cover a plan's two innermost loops, for each step of the others, in the plan's order.
class Cursor {
 public:
  Cursor(const Plan& plan, BlockSize tile) : plan_(plan), tile_(tile) {}

  index_t count() const {
    index_t tiles = 1;
    for (int axis = 0; axis < plan_.rank; ++axis) tiles *= ceil_div(plan_.extents[axis], step(axis));
    return tiles;
  }

  void seek(index_t number) {
    for (int axis = 0; axis < plan_.rank; ++axis) {
      const index_t tiles = number > 0 ? ceil_div(plan_.extents[axis], step(axis)) : 1;
      index_[axis] = number % tiles * step(axis);
      number /= tiles;
    }
  }

  /// An order for the tiles of the two innermost loops.
  TileOrder order(TileOrder::Kind kind, index_t width) const {
    return TileOrder::of(kind, ceil_div(plan_.extents[1], tile_.rows), ceil_div(plan_.extents[0], tile_.columns),
                         width);
  }

  /// Goes to the tile that has this number when each plane is walked in `order`.
  void seek(index_t number, const TileOrder& order) {
    seek(number);
    const auto [row, column] = order(number % order.size());
    index_[0] = column * tile_.columns;
    index_[1] = row * tile_.rows;
  }

  void next() {
    for (int axis = 0; axis < plan_.rank && (index_[axis] += step(axis)) >= plan_.extents[axis]; ++axis)
      index_[axis] = 0;
  }

  /// The current tile, which is smaller at the edges.
  BlockSize size() const {
    return {std::min(tile_.columns, plan_.extents[0] - index_[0]), std::min(tile_.rows, plan_.extents[1] - index_[1])};
  }

  /// Where the current tile starts in an operand.
  index_t offset(std::size_t k) const {
    const Operand& operand = plan_.operands[k];
    index_t offset = operand.offset;
    for (int axis = 0; axis < plan_.rank; ++axis) offset += index_[axis] * operand.strides[axis];
    return offset;
  }

 private:
  index_t step(int axis) const { return axis == 0 ? tile_.columns : axis == 1 ? tile_.rows : 1; }

  const Plan& plan_;
  BlockSize tile_;
  index_t index_[max_rank] = {};
};

}  // namespace weft::detail
