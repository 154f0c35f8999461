#include "dsl/shifts.hpp"

namespace weft::detail {

void plan_pad(Dims& shape, const PadWidth* widths, int step, AxisShift* shifts) {
  for (int axis = 0; axis < shape.rank(); ++axis, widths += step) {
    const auto [before, after] = *widths;
    shifts[axis].input_extent = shape[axis];
    if (before < 0 || after < 0 || __builtin_add_overflow(shape[axis], before, &shape[axis]) ||
        __builtin_add_overflow(shape[axis], after, &shape[axis])) {
      fail("pad", {"the widths ", before, " and ", after, " of axis ", axis, " are negative or too large"});
    }
    shifts[axis].shift = -before;
  }
}

void plan_roll(const char* function, const Dims& shape, const Dims& distances, const Dims& axes, AxisShift* shifts) {
  for (int axis = 0; axis < shape.rank(); ++axis) shifts[axis] = {0, shape[axis], true};
  for (int k = 0; k < axes.rank(); ++k) {
    AxisShift& rolled = shifts[checked_axis(function, axes[k], shape)];
    const index_t extent = greater<index_t>(rolled.input_extent, 1);
    rolled.shift = math::mod(rolled.shift - math::mod(distances[k], extent), extent);
  }
}

}  // namespace weft::detail
