// Turns a reshape that strides could not express into strides after all, by giving an assignment more axes.
#include <algorithm>

#include "dsl/lowering.hpp"

namespace weft::detail {
namespace {

/// Cuts an axis into runs of `length`, which a new axis after it walks.
void split_axis(Dims& shape, std::span<Operand> operands, int axis, index_t length) {
  shape.push_back(0);
  for (int k = shape.rank() - 1; k > axis; --k) {
    shape[k] = shape[k - 1];
    for (Operand& operand : operands) operand.strides[k] = operand.strides[k - 1];
  }
  shape[axis] /= length;
  shape[axis + 1] = length;
  for (Operand& operand : operands) operand.strides[axis] *= length;
}

}  // namespace

// An offset of `row` is a number whose digits are the indices along `loops`. Strides serve if each axis changes just
// one digit, and no digit ever carries.
bool unflatten_row(Dims& shape, std::span<Operand> operands, Operand& row, const Loops<index_t>& loops,
                   const Steps<index_t>& steps) {
  const auto extent = [&](int loop) { return static_cast<index_t>(loops.extents[loop].divisor); };
  index_t highest[max_rank];
  for (index_t loop = 0, rest = row.offset; loop < loops.rank; ++loop) {
    highest[loop] = rest % extent(static_cast<int>(loop));
    rest /= extent(static_cast<int>(loop));
  }
  index_t strides[max_rank] = {};
  for (int axis = 0; axis < shape.rank();) {
    index_t step = shape[axis] > 1 ? row.strides[axis] : 0;
    if (step < 0) return false;
    int loop = 0;
    for (; step != 0 && step % extent(loop) == 0 && loop + 1 < loops.rank; ++loop) step /= extent(loop);
    if ((shape[axis] - 1) * step >= extent(loop)) {
      const index_t length = extent(loop) / step;
      if (length * step != extent(loop) || length < 2 || shape[axis] % length != 0 || shape.rank() == max_rank) {
        return false;
      }
      split_axis(shape, operands, axis, length);
      continue;
    }
    highest[loop] += (shape[axis] - 1) * step;
    if (highest[loop] >= extent(loop)) return false;
    strides[axis++] = step * steps.strides[loop];
  }
  row.offset = offsets_at<1>(loops, &steps, row.offset)[0];
  std::ranges::copy(strides, row.strides);
  return true;
}

}  // namespace weft::detail
