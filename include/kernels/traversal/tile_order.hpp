/// @file
/// The order in which numbered blocks or threads visit a grid of tiles.
#pragma once

#include "kernels/core/config.hpp"

namespace weft {

/// Maps a running number to a tile, visiting each tile of any grid once.
///
/// ```text
/// row_major     column_major    column_strips, 2    row_strips, 2
/// 0  1  2       0  3  6         0  1  8             0  2  4
/// 3  4  5       1  4  7         2  3  7             1  3  5
/// 6  7  8       2  5  8         4  5  6             8  7  6
/// ```
/// Strips keep the tiles that run together close along both axes, so that they share cached data. Every other strip
/// runs backwards, and so starts where the last one ended. The factories throw `Error` for a negative extent, a
/// width below 1, or 2^62 tiles or more.
/// @ingroup traversal
class TileOrder {
 public:
  /// The kinds of order.
  enum class Kind : std::uint8_t {
    row_major,      ///< Along each row.
    column_major,   ///< Down each column.
    row_strips,     ///< Along strips of `width()` rows.
    column_strips,  ///< Down strips of `width()` columns.
  };

  /// A tile's place in the grid.
  template <class Index>
  struct Tile {
    Index row;     ///< From the top.
    Index column;  ///< From the left.
  };

  /// Leaves the order unset, like an `int`. `TileOrder{}` has no tiles.
  TileOrder() = default;

  /// An order in its simplest form: strips of width 1, and one strip that covers the grid, are plain orders.
  static TileOrder of(Kind kind, index_t rows, index_t columns, index_t width = 1);

  /// The order in which `concurrent` consecutive tiles touch the fewest rows and columns of the grid.
  static TileOrder select(index_t rows, index_t columns, index_t concurrent);

  /// The kind, after simplification.
  WEFT_INLINE Kind kind() const { return kind_; }

  /// Tiles across a full strip, or 1 for a plain order.
  WEFT_INLINE index_t width() const { return width_; }

  /// The number of tiles.
  WEFT_INLINE index_t size() const { return length_ * breadth_; }

  /// The tile with this number, which must be below `size()`. It computes in `Index`, which must hold `size()`:
  /// `unsigned` is quickest on a GPU.
  template <class Index>
  WEFT_INLINE Tile<Index> operator()(Index number) const {
    const auto length = static_cast<Index>(length_);
    const auto width = static_cast<Index>(width_);
    const Index strip = number / (length * width);
    Index along = number - strip * length * width;
    Index across = strip * width;
    if (width > 1) {
      const Index strip_width = detail::lesser<Index>(width, static_cast<Index>(breadth_) - across);
      across += along % strip_width;
      along /= strip_width;
      if (strip % 2 != 0) along = length - 1 - along;
    }
    if (kind_ == Kind::row_major || kind_ == Kind::row_strips) return {across, along};
    return {along, across};
  }

 private:
  Kind kind_;
  index_t length_;   ///< Tiles along a strip.
  index_t breadth_;  ///< Tiles across all strips.
  index_t width_;
};

}  // namespace weft
