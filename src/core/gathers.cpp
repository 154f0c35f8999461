// The shapes and loops of gathers.
#include "dsl/gathers.hpp"

#include <algorithm>

namespace weft::detail {

GatherShape take_shape(const Dims& input, int fastest, const Dims& indices, index_t axis) {
  GatherShape gather{"take", {}, input, checked_axis("take", axis, input), false};
  for (int k = 0; k < gather.axis; ++k) gather.shape.push_back(input[k]);
  for (const index_t extent : indices) gather.shape.push_back(extent);
  for (int k = gather.axis + 1; k < input.rank(); ++k) gather.shape.push_back(input[k]);
  // The last axis of the indices takes the place of the one that they index.
  const int taken = gather.axis - input.rank();
  if (fastest != taken || indices.rank() > 0) gather.fastest = fastest < taken ? fastest + 1 - indices.rank() : fastest;
  return gather;
}

GatherShape take_along_shape(const Dims& input, const Dims& indices, index_t axis) {
  const char* const name = "take_along_axis";
  GatherShape gather{name, indices, input, checked_axis(name, axis, input), true};
  for (int k = 0; k < input.rank(); ++k) {
    if (k == gather.axis || input[k] == 1 || input[k] == indices[k]) continue;
    if (indices[k] != 1) fail(name, {"shape ", input, " and indices of shape ", indices, " differ along axis ", k});
    gather.shape[k] = input[k];
  }
  return gather;
}

Plan GatherShape::plan(std::span<Operand> rows, Layout indices) const {
  const int after = input_shape.rank() - 1 - axis;
  for (Operand& row : rows.first(rows.size() - 1)) {
    const Operand input = row;
    std::fill(row.strides + axis, row.strides + max_rank, 0);
    std::copy_n(input.strides + axis + 1, after, row.strides + shape.rank() - after);
  }
  for (int k = 0; k < after && !along; ++k) {
    indices.shape.push_back(1);
    indices.strides.push_back(0);
  }
  rows.back().set(indices, shape.rank(), 0, nullptr);
  return plan_numbered(shape, fastest, rows);
}

bool GatherShape::should_check_itself(const Layout& view, index_t count) const {
  // The host then waits for the gather. That costs more than a pass over indices that stay in the cache.
  constexpr index_t least_count = index_t{1} << 23;
  return count >= least_count && input_shape.product() > 0 && view.size() > 0 && is_whole(name, view, shape, fastest);
}

IndexLanes GatherShape::lanes(const char* function, const Dims& indices) const {
  if (!along) return {indices.product(), 1, input_shape[axis]};
  index_t inner = 1;
  for (int k = 0; k < shape.rank(); ++k) {
    if (k != axis && input_shape[k] != shape[k]) {
      fail(function, {"the destination, of shape ", input_shape, ", overlaps itself under indices of shape ", indices});
    }
    if (k > axis) inner *= indices[k];
  }
  return {indices[axis], inner, input_shape[axis]};
}

}  // namespace weft::detail
