#include "kernels/traversal/tile_order.hpp"

#include <cmath>

#include "kernels/core/error.hpp"

namespace weft {

TileOrder TileOrder::of(Kind kind, index_t rows, index_t columns, index_t width) {
  constexpr index_t most_tiles = (index_t{1} << 62) - 1;
  if (rows < 0 || columns < 0 || (rows > 0 && columns > most_tiles / rows)) {
    detail::fail("TileOrder", {"a grid of ", rows, " x ", columns, " tiles is negative or too large"});
  }
  if (width < 1) detail::fail("TileOrder", {"the width of a strip must be at least 1, not ", width});

  bool along_rows = kind == Kind::row_major || kind == Kind::row_strips;
  if (kind == Kind::row_major || kind == Kind::column_major) width = 1;
  if (width > 1 && width >= (along_rows ? rows : columns)) {
    along_rows = !along_rows;
    width = 1;
  }
  TileOrder order{};
  if (width > 1) {
    order.kind_ = kind;
  } else {
    order.kind_ = along_rows ? Kind::row_major : Kind::column_major;
  }
  order.length_ = along_rows ? columns : rows;
  order.breadth_ = along_rows ? rows : columns;
  order.width_ = width;
  return order;
}

TileOrder TileOrder::select(index_t rows, index_t columns, index_t concurrent) {
  if (concurrent < 1) detail::fail("TileOrder", {"at least 1 tile must run at a time, not ", concurrent});
  // A square has the least rows and columns for its area. A grid that is too flat for one is swept whole.
  const auto side = static_cast<index_t>(std::sqrt(static_cast<double>(concurrent)));
  if (side == 1 || rows <= 1 || columns <= side) return of(Kind::row_major, rows, columns);
  return of(rows <= side ? Kind::row_strips : Kind::column_strips, rows, columns, side);
}

}  // namespace weft
