// Shapes and overlap for views of several arrays.
#include "dsl/joins.hpp"

#include "dsl/destinations.hpp"

namespace weft::detail {

Dims joined_shape(const char* function, std::span<const Dims> parts, int axis) {
  Dims shape = parts[0];
  index_t total = 0;
  for (const Dims& part : parts) {
    shape[axis] = part[axis];
    if (shape != part) fail(function, {"shapes ", parts[0], " and ", part, " differ along an axis other than ", axis});
    if (__builtin_add_overflow(total, part[axis], &total)) fail(function, {"axis ", axis, " would be too long"});
  }
  shape[axis] = total;
  return shape;
}

Layout join_position(const Dims& shape, int axis, int fastest) {
  Layout position = numbered_layout("concat", shape, fastest);
  for (int other = 0; other < shape.rank(); ++other) {
    if (other != axis && position.strides[other] >= position.strides[axis]) position.strides[other] = 0;
  }
  return position;
}

bool may_collide(const RawTensor& a, const RawTensor& b) {
  if (!may_overlap(a, b)) return false;
  const index_t distance = b.first() - a.first();
  if (a.element_size != b.element_size || a.layout.shape != b.layout.shape || a.layout.strides != b.layout.strides ||
      distance % a.element_size != 0 || a.layout.rank() == max_rank) {
    return true;
  }
  Layout both = a.layout;
  both.shape.push_back(2);
  both.strides.push_back(distance / a.element_size);
  return overlaps_itself(both);
}

}  // namespace weft::detail
