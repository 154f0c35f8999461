#include <algorithm>

#include "dsl/folding.hpp"

namespace weft::detail {
namespace {

bool has(unsigned axes, int axis) { return (axes >> axis & 1U) != 0; }

}  // namespace

ChosenAxes::ChosenAxes(const char* name, const Dims& shape, const Dims& axes, bool keeps_dims)
    : function(name), input(shape), bits(checked_axes(name, axes, shape)) {
  Dims reduced;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    (has(bits, axis) ? reduced : result).push_back(shape[axis]);
    if (has(bits, axis) && keeps_dims) result.push_back(1);
  }
  count = reduced.product();
}

void ChosenAxes::require_elements() const {
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (has(bits, axis) && input[axis] == 0) {
      fail(function, {"axis ", axis, " of shape ", input, " is empty, so there is no value to give"});
    }
  }
}

void list_places(const Dims& shape, unsigned axes, Operand& row) {
  row = {};
  index_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (!has(axes, axis)) continue;
    row.strides[axis] = stride;
    stride *= shape[axis];
  }
}

void drop_axes(std::span<Operand> rows, int rank, unsigned axes) {
  for (Operand& row : rows) {
    int next = 0;
    for (int axis = 0; axis < rank; ++axis) {
      if (!has(axes, axis)) row.strides[next++] = row.strides[axis];
    }
    std::fill(row.strides + next, row.strides + rank, 0);
  }
}

}  // namespace weft::detail
