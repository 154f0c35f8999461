#include "dsl/reductions.hpp"

namespace weft::detail {

Dims reduced_shape(const char* function, const Dims& shape, unsigned axes, bool needs_a_value) {
  Dims kept;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if ((axes >> axis & 1U) == 0) {
      kept.push_back(shape[axis]);
    } else if (needs_a_value && shape[axis] == 0) {
      fail(function, {"axis ", axis, " of shape ", shape, " is empty, so there is no value to give"});
    }
  }
  return kept;
}

}  // namespace weft::detail
