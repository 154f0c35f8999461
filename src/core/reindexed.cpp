// The order in which a rule numbers the elements of its result.
#include "dsl/reindexed.hpp"

#include <algorithm>
#include <cstdlib>

namespace weft::detail {
namespace {

/// Moves an axis, counted from the end, behind the others.
void move_last(index_t* values, int rank, int axis) {
  if (axis != last_axis) std::rotate(values + rank + axis, values + rank + axis + 1, values + rank);
}

}  // namespace

void FastestAxis::consider(const Layout& input) {
  int last = -1;
  int closest = -1;
  index_t distinct = 1;
  for (int k = 0; k < input.rank(); ++k) {
    if (input.shape[k] <= 1 || input.strides[k] == 0) continue;
    if (closest < 0 || std::abs(input.strides[k]) <= std::abs(input.strides[closest])) closest = k;
    last = k;
    distinct *= input.shape[k];
  }
  if (last < 0 || distinct <= largest) return;
  largest = distinct;
  // Caches follow a few streams, or a short stride, as well as tiles do.
  constexpr index_t few = 8;
  const bool lies_across = std::min({input.shape[last], input.shape[closest], std::abs(input.strides[last])}) >= few;
  axis = lies_across && closest != last ? closest - input.rank() : last_axis;
}

Layout numbered_layout(const char* function, const Dims& shape, int fastest) {
  if (fastest == last_axis) return dense_layout(function, shape);
  checked_size(function, shape);
  const int rank = shape.rank();
  Dims moved = shape;
  move_last(&moved[0], rank, fastest);
  Dims strides = dense_layout(function, moved).strides;
  std::rotate(&strides[rank + fastest], &strides[rank - 1], &strides[0] + rank);
  return {shape, strides};
}

Plan plan_numbered(Dims shape, int fastest, std::span<Operand> rows) {
  move_last(&shape[0], shape.rank(), fastest);
  for (Operand& row : rows) move_last(row.strides, shape.rank(), fastest);
  return plan_loops(shape, rows, all_axes, keep_order);
}

bool is_narrow(const index_t* extents, int rank) {
  return std::all_of(extents, extents + rank, [](index_t extent) { return extent <= INT32_MAX / 3; });
}

bool is_whole(const char* name, const Layout& layout, const Dims& shape, int fastest) {
  const Layout whole = numbered_layout(name, shape, fastest);
  bool same = layout.shape == shape;
  for (int k = 0; same && k < shape.rank(); ++k) same = shape[k] == 1 || layout.strides[k] == whole.strides[k];
  return same;
}

void check_whole(const Evaluation& evaluation, const char* name, const Layout& layout, const Dims& shape, int fastest) {
  if (is_whole(name, layout, shape, fastest)) return;
  fail(evaluation.function(), {"a view of ", name, "() is not writable; apply the view to its arguments instead"});
}

}  // namespace weft::detail
