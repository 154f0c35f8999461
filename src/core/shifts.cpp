// The per-axis rules of pads, rolls and repeats.
#include "dsl/shifts.hpp"

#include "dsl/repeats.hpp"

namespace weft::detail {
namespace {

AxisFold fold_of(PadMode mode, index_t extent, index_t before) {
  if (mode == PadMode::edge || extent <= 1) return {-before, extent};
  const index_t period = mode == PadMode::wrap ? extent : mode == PadMode::symmetric ? 2 * extent : 2 * extent - 2;
  return {math::mod(-before, period), extent, false, Divider<std::uint64_t>(period),
          mode == PadMode::symmetric ? period - 1 : period};
}

void multiply_extent(const char* function, Dims& shape, int axis, index_t count) {
  if (count < 0 || __builtin_mul_overflow(shape[axis], count, &shape[axis])) {
    fail(function, {"the count ", count, " for axis ", axis, " is negative or too large"});
  }
}

}  // namespace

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

void plan_pad(Dims& shape, const PadWidth* widths, int step, PadMode mode, AxisFold* folds) {
  AxisShift shifts[max_rank];
  plan_pad(shape, widths, step, shifts);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const AxisShift& padded = shifts[axis];
    if (padded.input_extent == 0 && shape[axis] > 0) fail("pad", {"only a constant can pad the empty axis ", axis});
    // A fold adds up to twice the input's extent to an index.
    if (shape[axis] > index_t{1} << 61) fail("pad", {"axis ", axis, " would have more than 2^61 elements"});
    folds[axis] = fold_of(mode, padded.input_extent, -padded.shift);
  }
}

void plan_tile(const char* function, Dims& shape, const Dims& counts, AxisFold* folds) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    folds[axis] = fold_of(PadMode::wrap, shape[axis], 0);
    multiply_extent(function, shape, axis, counts[axis]);
  }
}

void plan_stretch(const char* function, Dims& shape, const Dims& factors, index_t phase, AxisStretch* stretches) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    multiply_extent(function, shape, axis, factors[axis]);
    stretches[axis] = {Divider<std::uint64_t>(factors[axis]), factors[axis] > 1 ? phase : AxisStretch::everywhere};
  }
}

Dims kron_shape(Dims a, const Dims& b) {
  for (int axis = 0; axis < a.rank(); ++axis) multiply_extent("kron", a, axis, b[axis]);
  checked_size("kron", a);
  return a;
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
