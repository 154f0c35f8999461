#include "kernels/core/layout.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"

namespace weft::detail {

index_t checked_size(const char* function, const Dims& shape) {
  // Zeros are left out, so that no stride of an empty tensor overflows either.
  index_t product = 1;
  for (const index_t extent : shape) {
    if (extent < 0) fail(function, {"shape ", shape, " has a negative extent"});
    if (__builtin_mul_overflow(product, std::max<index_t>(extent, 1), &product)) {
      fail(function, {"shape ", shape, " has more than 2^63 elements"});
    }
  }
  return shape.product();
}

Layout dense_layout(const char* function, const Dims& shape) {
  checked_size(function, shape);
  Layout layout{shape, shape};
  index_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride *= std::max<index_t>(shape[axis], 1);
  }
  return layout;
}

bool is_dense(const Layout& layout) {
  index_t stride = 1;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != stride) return layout.size() == 0;
    stride *= layout.shape[axis];
  }
  return true;
}

int checked_axis(const char* function, index_t axis, const Dims& shape) {
  if (axis < -shape.rank() || axis >= shape.rank())
    fail(function, {"axis ", axis, " is out of range for shape ", shape});
  return static_cast<int>(axis < 0 ? axis + shape.rank() : axis);
}

unsigned checked_axes(const char* function, const Dims& axes, const Dims& shape) {
  unsigned seen = 0;
  for (const index_t axis : axes) {
    const unsigned bit = 1U << checked_axis(function, axis, shape);
    if ((seen & bit) != 0) fail(function, {"axes ", axes, " repeat an axis of shape ", shape});
    seen |= bit;
  }
  return seen;
}

void broadcast_with(const char* function, Dims& shape, const Dims& other) {
  if (shape.rank() == 0) {
    for (const index_t extent : other) shape.push_back(extent);
  }
  if (other.rank() == 0 || shape == other) return;
  const Dims& shorter = shape.rank() < other.rank() ? shape : other;
  Dims joined = shape.rank() < other.rank() ? other : shape;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    index_t& extent = joined[joined.rank() - shorter.rank() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      fail(function, {"shapes ", shape, " and ", other, " do not broadcast together"});
    }
  }
  checked_size(function, joined);
  shape = joined;
}

void check_broadcast(const char* function, const Dims& from, const Dims& to) {
  for (int axis = 0; axis < from.rank(); ++axis) {
    const int target = axis + to.rank() - from.rank();
    if (from[axis] != 1 && (target < 0 || from[axis] != to[target])) {
      fail(function, {"shape ", from, " does not broadcast to shape ", to});
    }
  }
}

Layout broadcast_layout(const char* function, const Layout& layout, const Dims& shape) {
  check_broadcast(function, layout.shape, shape);
  Layout result{shape, shape, layout.offset};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int source = axis + layout.rank() - shape.rank();
    result.strides[axis] = source >= 0 && layout.shape[source] != 1 ? layout.strides[source] : 0;
  }
  return result;
}

}  // namespace weft::detail
