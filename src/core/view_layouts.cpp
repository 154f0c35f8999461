#include "kernels/core/view_layouts.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"

namespace weft::detail {
namespace {

void add_axis(Layout& layout, index_t extent, index_t stride) {
  layout.shape.push_back(extent);
  layout.strides.push_back(stride);
}

Layout without_axes(const Layout& layout, unsigned axes) {
  Layout result{{}, {}, layout.offset};
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if ((axes >> axis & 1U) == 0) add_axis(result, layout.shape[axis], layout.strides[axis]);
  }
  return result;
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

Layout sliced_along(const Layout& layout, int axis, const Subscript& range) {
  Subscript subscripts[max_rank];
  std::fill_n(subscripts, axis, Subscript{Subscript::Kind::range});
  subscripts[axis] = range;
  return sliced(layout, {subscripts, subscripts + axis + 1});
}

Layout squeezed(const Layout& layout, const Dims& axes) {
  const unsigned dropped = checked_axes("squeeze", axes, layout.shape);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if ((dropped >> axis & 1U) != 0 && layout.shape[axis] != 1) {
      fail("squeeze", {"axis ", axis, " of shape ", layout.shape, " does not have extent 1"});
    }
  }
  return without_axes(layout, dropped);
}

Layout expanded(const char* function, const Layout& layout, const Dims& axes) {
  const int rank = layout.rank() + axes.rank();
  unsigned added = 0;
  for (const index_t axis : axes) {
    if (axis < -rank || axis >= rank) fail(function, {"axis ", axis, " is out of range for a result of rank ", rank});
    const unsigned bit = 1U << (axis < 0 ? axis + rank : axis);
    if ((added & bit) != 0) fail(function, {"axes ", axes, " repeat an axis"});
    added |= bit;
  }
  Layout result{{}, {}, layout.offset};
  for (int axis = 0, old = 0; axis < rank; ++axis) {
    if ((added >> axis & 1U) != 0) {
      add_axis(result, 1, 0);
    } else {
      add_axis(result, layout.shape[old], layout.strides[old]);
      ++old;
    }
  }
  return result;
}

Layout diagonal_of(const Layout& layout, index_t offset, index_t axis1, index_t axis2) {
  Layout result = without_axes(layout, checked_axes("diagonal", Shape<2>{axis1, axis2}, layout.shape));
  const int down = checked_axis("diagonal", axis1, layout.shape);
  const int across = checked_axis("diagonal", axis2, layout.shape);
  const index_t row = -std::clamp<index_t>(offset, -layout.shape[down], 0);
  const index_t column = std::clamp<index_t>(offset, 0, layout.shape[across]);
  const index_t length = std::min(layout.shape[down] - row, layout.shape[across] - column);
  if (length > 0) result.offset += row * layout.strides[down] + column * layout.strides[across];
  add_axis(result, length, length > 1 ? layout.strides[down] + layout.strides[across] : 1);
  return result;
}

Layout windowed(const Layout& layout, const Dims& lengths, const Dims& axes, index_t hop) {
  if (hop < 1) fail("sliding_window", {"the hop must be at least 1, not ", hop});
  Layout result = layout;
  for (int k = 0; k < axes.rank(); ++k) {
    const int axis = checked_axis("sliding_window", axes[k], layout.shape);
    if (lengths[k] < 0 || lengths[k] > result.shape[axis]) {
      fail("sliding_window", {"a window of ", lengths[k], " does not fit axis ", axis, " of shape ", layout.shape});
    }
    add_axis(result, lengths[k], layout.strides[axis]);
    result.shape[axis] = (result.shape[axis] - lengths[k]) / hop + 1;
    if (result.shape[axis] > 1) result.strides[axis] *= hop;
  }
  checked_size("sliding_window", result.shape);
  return result;
}

void check_phase(const char* function, index_t factor, index_t phase) {
  if (factor < 1) fail(function, {"the factor must be at least 1, not ", factor});
  if (phase < 0 || phase >= factor) fail(function, {"the phase must be from 0 to ", factor - 1, ", not ", phase});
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
