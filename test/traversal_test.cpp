// The traversal orders, and the per-thread tile transfer.
#include <numeric>

#include "dsl/generators.hpp"
#include "dsl/map.hpp"
#include "kernels/traversal/thread_tile.hpp"
#include "kernels/traversal/tile_order.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using Kind = TileOrder::Kind;

template <int Rank>
std::vector<int> list_of(const TileIndex<Rank>& index) {
  return {index.values, index.values + Rank};
}

/// The row-major numbers of the elements at which the accesses start.
template <int Rank>
std::vector<int> starts_of(const SpaceFillingCurve<Rank>& curve) {
  std::vector<int> starts(curve.accesses());
  for (int access = 0; access < curve.accesses(); ++access) starts[access] = curve.number_of(curve.index(access));
  return starts;
}

TEST(SpaceFillingCurve, SnakesInTheGivenOrder) {
  EXPECT_THAT(starts_of(SpaceFillingCurve({3, 6}, {0, 1}, {1, 2})), ElementsAre(0, 2, 4, 10, 8, 6, 12, 14, 16));
  EXPECT_THAT(starts_of(SpaceFillingCurve({2, 3}, {1, 0}, {1, 1})), ElementsAre(0, 3, 4, 1, 2, 5));
  EXPECT_THAT(starts_of(SpaceFillingCurve({2, 2, 2}, {0, 1, 2}, {1, 1, 1})), ElementsAre(0, 1, 3, 2, 6, 7, 5, 4));
  static_assert(SpaceFillingCurve({3, 6}, {0, 1}, {1, 2}).reset_step()[1] == -4);
}

template <int Rank>
void check_laws(const SpaceFillingCurve<Rank>& curve) {
  std::vector<int> visits(curve.size());
  TileIndex<Rank> position{};
  for (int access = 0; access < curve.accesses(); ++access) {
    ASSERT_EQ(list_of(position), list_of(curve.index(access)));
    ASSERT_EQ(list_of(position), list_of(curve.step_between(0, access)));
    for (int i = 0; i < curve.width(); ++i)
      ++visits.at(curve.number_of(position) + curve.number_of(curve.within_access(i)));
    const auto step = curve.forward_step(access);
    int vectors_moved = 0;
    for (int axis = 0; axis < Rank; ++axis) {
      EXPECT_EQ(curve.backward_step((access + 1) % curve.accesses())[axis], -step[axis]);
      vectors_moved += std::abs(step[axis]) / curve.widths[axis];
      position[axis] += step[axis];
    }
    EXPECT_TRUE(vectors_moved == 1 || access + 1 == curve.accesses()) << "after access " << access;
  }
  EXPECT_THAT(visits, testing::Each(1));
  EXPECT_THAT(list_of(position), testing::Each(0));
}

TEST(SpaceFillingCurve, CoversTheTileInSingleStepsAndReturns) {
  check_laws(SpaceFillingCurve({1}, {0}, {1}));
  check_laws(SpaceFillingCurve({12}, {0}, {4}));
  check_laws(SpaceFillingCurve({32, 64}, {1, 0}, {1, 4}));
  check_laws(SpaceFillingCurve({4, 1, 6, 9}, {3, 1, 0, 2}, {2, 1, 2, 3}));
  auto curve = SpaceFillingCurve({3, 4, 10}, {0, 1, 2}, {1, 2, 2});
  for (int order = 0; order < 6; ++order, std::next_permutation(curve.order.values, curve.order.values + 3)) {
    check_laws(curve);
  }
}

/// The row-major number of each tile, in the order of the visits.
std::vector<index_t> visits_of(const TileOrder& order, index_t rows, index_t columns) {
  std::vector<index_t> visits;
  for (index_t number = 0; number < order.size(); ++number) {
    const auto [row, column] = order(number);
    const auto narrow = order(static_cast<unsigned>(number));
    const bool valid =
        row >= 0 && row < rows && column >= 0 && column < columns && narrow.row == row && narrow.column == column;
    visits.push_back(valid ? row * columns + column : -1);
  }
  return visits;
}

TEST(TileOrder, IsABijectionOnEveryGrid) {
  for (index_t rows = 0; rows <= 17; ++rows) {
    for (index_t columns = 0; columns <= 17; ++columns) {
      std::vector<index_t> every(rows * columns);
      std::iota(every.begin(), every.end(), 0);
      for (index_t width = 1; width <= 18; ++width) {
        for (const TileOrder& order : {TileOrder::of(Kind::row_major, rows, columns, width),
                                       TileOrder::of(Kind::column_major, rows, columns, width),
                                       TileOrder::of(Kind::row_strips, rows, columns, width),
                                       TileOrder::of(Kind::column_strips, rows, columns, width),
                                       TileOrder::select(rows, columns, width * width)}) {
          auto visits = visits_of(order, rows, columns);
          std::sort(visits.begin(), visits.end());
          ASSERT_EQ(visits, every) << rows << " x " << columns << ", width " << width;
        }
      }
    }
  }
}

/// The same as `visits_of`, from nested loops. Plain orders do not turn back.
std::vector<index_t> strip_loops(bool down, index_t rows, index_t columns, index_t width) {
  const auto [length, breadth] = down ? std::pair(rows, columns) : std::pair(columns, rows);
  std::vector<index_t> visits;
  for (index_t first = 0; first < breadth; first += width) {
    for (index_t step = 0; step < length; ++step) {
      const index_t along = width > 1 && first / width % 2 == 1 ? length - 1 - step : step;
      for (index_t across = first; across < std::min(first + width, breadth); ++across) {
        visits.push_back(down ? along * columns + across : across * columns + along);
      }
    }
  }
  return visits;
}

TEST(TileOrder, WalksTheAxisThatItNames) {
  EXPECT_THAT(visits_of(TileOrder::of(Kind::column_major, 2, 3), 2, 3), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(visits_of(TileOrder::of(Kind::column_strips, 3, 3, 2), 3, 3), ElementsAre(0, 1, 3, 4, 6, 7, 8, 5, 2));
  for (index_t rows = 1; rows <= 11; ++rows) {
    for (index_t columns = 1; columns <= 11; ++columns) {
      const auto visits = [&](Kind kind, index_t width) {
        return visits_of(TileOrder::of(kind, rows, columns, width), rows, columns);
      };
      ASSERT_EQ(visits(Kind::row_major, 1), strip_loops(false, rows, columns, 1));
      ASSERT_EQ(visits(Kind::column_major, 1), strip_loops(true, rows, columns, 1));
      for (index_t width = 1; width <= 12; ++width) {
        ASSERT_EQ(visits(Kind::row_strips, width), strip_loops(false, rows, columns, width));
        ASSERT_EQ(visits(Kind::column_strips, width), strip_loops(true, rows, columns, width));
      }
    }
  }
}

TEST(TileOrder, SimplifiesAndSelects) {
  EXPECT_EQ(TileOrder::of(Kind::column_strips, 5, 7, 1).kind(), Kind::column_major);
  EXPECT_EQ(TileOrder::of(Kind::column_strips, 5, 7, 7).kind(), Kind::row_major);
  EXPECT_EQ(TileOrder::of(Kind::row_strips, 5, 7, 9).kind(), Kind::column_major);
  EXPECT_EQ(TileOrder::select(100, 100, 1).kind(), Kind::row_major);
  EXPECT_EQ(TileOrder::select(100, 5, 64).kind(), Kind::row_major);
  EXPECT_EQ(TileOrder::select(5, 100, 64).kind(), Kind::column_major);
  EXPECT_EQ(TileOrder::select(100, 100, 64).kind(), Kind::column_strips);
  EXPECT_EQ(TileOrder::select(100, 100, 64).width(), 8);
}

TEST(TileOrder, CountsPastTwoToThe32AndRefusesBadGrids) {
  constexpr index_t side = index_t{1} << 30;
  const auto order = TileOrder::of(Kind::column_strips, side, side, 2);
  EXPECT_EQ(order(order.size() - 1).row, 0);
  EXPECT_EQ(order(order.size() - 1).column, side - 1);
  EXPECT_ERROR("TileOrder: a grid of -1 x 2", TileOrder::of(Kind::row_major, -1, 2));
  EXPECT_ERROR("too large", TileOrder::of(Kind::row_major, side * side, side));
  EXPECT_ERROR("must be at least 1, not 0", TileOrder::of(Kind::row_strips, 2, 2, 0));
  EXPECT_ERROR("at least 1 tile", TileOrder::select(2, 2, 0));
}

WEFT_TEST_SUITE(ThreadTiles);

/// Transposes the tile with the given number, by way of a buffer that is read twice. Returns the tile's sum.
struct TurnTile {
  const int* from;
  int* to;
  int rows;
  int columns;
  TileOrder order;

  WEFT_FN int operator()(index_t number) const {
    const auto [row, column] = order(static_cast<int>(number));
    const TileIndex<2> left_over{{rows - 3 * row, columns - 8 * column}};
    ThreadTile<int, SpaceFillingCurve<2>({3, 8}, {1, 0}, {1, 4})> tile;
    tile.load(StridedWindow<const int, 2>{from + (3 * row * columns + 8 * column), {{columns, 1}}, left_over});

    alignas(16) int buffer[24];
    StridedWindow<int, 2, TileEdges::aligned> window{buffer, {{8, 1}}};
    tile.store(window);
    tile = {};
    tile.load(window);  // The reset step has brought the window back.

    tile.store(StridedWindow<int, 2>{to + (8 * column * rows + 3 * row), {{1, rows}}, left_over});
    int total = 0;
    for (const int value : tile.values) total += value;
    return total;
  }
};

TYPED_TEST(ThreadTiles, TransposeARaggedMatrixAndTouchNothingElse) {
  constexpr int rows = 7;
  constexpr int columns = 21;
  std::vector<int> matrix(std::size_t{rows} * columns);
  std::iota(matrix.begin(), matrix.end(), 1);
  std::vector<int> expected(matrix.size() + 100, -1);
  const auto from = vector_on(this->exec(), matrix);
  const auto to = vector_on(this->exec(), expected);
  const auto order = TileOrder::of(Kind::column_strips, 3, 3, 2);

  const auto sums =
      values(this->exec(), map(TurnTile{from.data(), to.data(), rows, columns, order}, arange(order.size())));
  for (int i = 0; i < rows * columns; ++i) expected[i % columns * rows + i / columns] = matrix[i];
  EXPECT_EQ(elements(to), expected);
  EXPECT_EQ(std::accumulate(sums.begin(), sums.end(), 0), std::accumulate(matrix.begin(), matrix.end(), 0));
}

}  // namespace
}  // namespace weft::test
