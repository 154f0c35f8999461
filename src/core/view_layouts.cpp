#include "kernels/core/view_layouts.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"

namespace weft::detail {
namespace {

void add_axis(Layout& layout, index_t extent, index_t stride) {
  layout.shape.push_back(extent);
  layout.strides.push_back(stride);
}

/// Python's rules: negative bounds count from the end, and bounds are clipped to the axis.
void add_range(Layout& layout, const Subscript& range, index_t extent, index_t stride) {
  if (range.step == 0) fail("slice", {"a range's step must not be 0"});
  const bool forwards = range.step > 0;
  const index_t lowest = forwards ? 0 : -1;
  const index_t highest = lowest + extent;
  const auto bound = [&](index_t given, index_t otherwise) {
    return given == Subscript::open ? otherwise : std::clamp(given < 0 ? given + extent : given, lowest, highest);
  };
  const index_t start = bound(range.start, forwards ? lowest : highest);
  const index_t distance = bound(range.stop, forwards ? highest : lowest) - start;
  const bool empty = forwards ? distance <= 0 : distance >= 0;
  const index_t count = empty ? 0 : (distance - (forwards ? 1 : -1)) / range.step + 1;
  if (!empty) layout.offset += start * stride;
  add_axis(layout, count, count > 1 ? stride * range.step : stride);
}

}  // namespace

Layout sliced(const Layout& layout, std::span<const Subscript> subscripts) {
  Layout result{{}, {}, layout.offset};
  int axis = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == Subscript::Kind::new_axis) {
      add_axis(result, 1, 0);
      continue;
    }
    const index_t extent = layout.shape[axis];
    if (subscript.kind == Subscript::Kind::range) {
      add_range(result, subscript, extent, layout.strides[axis]);
    } else if (subscript.start < -extent || subscript.start >= extent) {
      fail("slice", {"index ", subscript.start, " is out of range for axis ", axis, " of shape ", layout.shape});
    } else {
      result.offset += (subscript.start < 0 ? subscript.start + extent : subscript.start) * layout.strides[axis];
    }
    ++axis;
  }
  for (; axis < layout.rank(); ++axis) add_axis(result, layout.shape[axis], layout.strides[axis]);
  return result;
}

Layout permuted(const char* function, const Layout& layout, const Dims& axes) {
  checked_axes(function, axes, layout.shape);
  Layout result{{}, {}, layout.offset};
  for (const index_t given : axes) {
    const int axis = checked_axis(function, given, layout.shape);
    add_axis(result, layout.shape[axis], layout.strides[axis]);
  }
  return result;
}

Layout flipped(const Layout& layout, unsigned axes) {
  Layout result = layout;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if ((axes >> axis & 1U) == 0 || layout.shape[axis] == 0) continue;
    result.offset += (layout.shape[axis] - 1) * layout.strides[axis];
    result.strides[axis] = -layout.strides[axis];
  }
  return result;
}

Dims reshaped_shape(const Dims& shape, Dims wanted) {
  const Dims given = wanted;
  if (std::count(given.begin(), given.end(), -1) == 1) {
    index_t& unknown = wanted[static_cast<int>(std::find(given.begin(), given.end(), -1) - given.begin())];
    unknown = 1;
    const index_t rest = checked_size("reshape", wanted);
    if (rest == 0) fail("reshape", {"the -1 in shape ", given, " could be anything"});
    unknown = shape.product() / rest;
  }
  if (checked_size("reshape", wanted) != shape.product()) {
    fail("reshape", {"the ", shape.product(), " elements of shape ", shape, " do not fill shape ", given});
  }
  return wanted;
}

bool try_reshape(const Layout& layout, Layout& reshaped) {
  const Dims& shape = reshaped.shape;
  Dims strides = reshaped.strides;
  // From the back, each new axis takes its extent out of an evenly strided run of old axes.
  int next_old = layout.rank() - 1;
  index_t run_extent = 1;
  index_t run_stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0 && layout.size() > 0; --axis) {
    for (; run_extent % shape[axis] != 0; --next_old) {
      if (layout.shape[next_old] == 1) continue;
      if (run_extent == 1) run_stride = layout.strides[next_old];
      if (layout.strides[next_old] != run_stride * run_extent) return false;
      run_extent *= layout.shape[next_old];
    }
    strides[axis] = run_stride;
    run_extent /= shape[axis];
    run_stride *= shape[axis];
  }
  reshaped.strides = strides;
  return true;
}

}  // namespace weft::detail
