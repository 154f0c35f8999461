/// @file
/// Random views whose lines a test can check one at a time.
#pragma once

#include "support/layouts.hpp"

namespace weft::test {

/// A view of rank 3, and `Count` of its axes in any order.
template <class T, std::size_t Count>
struct Lines {
  Embedded<T, 3> view;
  Shape<Count> axes;

  /// Calls `visit(indices)` for each line in row-major order, with its elements' indices in row-major order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    Shape<3> kept = view.tensor.shape();
    Shape<3> reduced{1, 1, 1};
    for (const index_t axis : axes) std::swap(kept[axis], reduced[axis]);
    std::vector<Shape<3>> line;
    for_each_index(kept, [&](const Shape<3>& start) {
      line.clear();
      for_each_index(reduced,
                     [&](const Shape<3>& i) { line.push_back({start[0] + i[0], start[1] + i[1], start[2] + i[2]}); });
      visit(line);
    });
  }
};

/// One case in four has an axis of thousands of elements, and one in four has extents that allow wide accesses.
template <class T, std::size_t Count, class Exec>
Lines<T, Count> random_lines(const Exec& exec, Random& random) {
  const index_t kind = between(random, 0, 3);
  Shape<3> shape = random_shape<3>(random, kind == 0 ? 40 : kind == 1 ? 2000 : 60'000);
  if (kind == 0) shape[between(random, 0, 2)] *= between(random, 500, 5000);
  if (kind == 1) shape[2] *= 16;
  Shape<3> order{0, 1, 2};
  std::shuffle(order.begin(), order.end(), random);
  Shape<Count> axes;
  std::copy_n(order.begin(), Count, axes.begin());
  return {random_view<T>(exec, random, shape), axes};
}

}  // namespace weft::test
