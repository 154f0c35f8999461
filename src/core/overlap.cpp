// Whether tensors share memory with each other, or with themselves.
#include <algorithm>
#include <cstdlib>

#include "kernels/core/buffer.hpp"

namespace weft::detail {
namespace {

struct ByteRange {
  std::uintptr_t begin;
  std::uintptr_t end;
};

ByteRange bytes_of(const RawTensor& tensor) {
  index_t lowest = tensor.layout.offset;
  index_t highest = lowest;
  for (int axis = 0; axis < tensor.layout.rank(); ++axis) {
    const index_t reach = (tensor.layout.shape[axis] - 1) * tensor.layout.strides[axis];
    (reach < 0 ? lowest : highest) += reach;
  }
  const auto base = reinterpret_cast<std::uintptr_t>(tensor.data);
  return {base + lowest * tensor.element_size, base + (highest + 1) * tensor.element_size};
}

/// Looks for index differences d, not all 0, with sum(d[k] * stride[k]) = 0, trying the largest strides first.
/// Where each stride exceeds the reach of the smaller ones, as in every sliced or permuted tensor, nothing branches.
class CollisionSearch {
 public:
  explicit CollisionSearch(const Layout& layout) {
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (layout.shape[axis] == 1) continue;
      const Axis added{std::abs(layout.strides[axis]), layout.shape[axis] - 1};
      int place = count_++;
      for (; place > 0 && axes_[place - 1].stride > added.stride; --place) axes_[place] = axes_[place - 1];
      axes_[place] = added;
    }
    for (int k = 1; k < count_; ++k)
      axes_[k].reach_below = axes_[k - 1].reach_below + axes_[k - 1].stride * axes_[k - 1].last;
  }

  bool found() { return count_ > 0 && (axes_[0].stride == 0 || reaches(count_ - 1, 0, false)); }

 private:
  struct Axis {
    index_t stride = 0;
    index_t last = 0;
    index_t reach_below = 0;
  };

  bool reaches(int k, index_t gap, bool moved) {
    if (k < 0) return moved && gap == 0;
    const Axis& axis = axes_[k];
    const index_t most = std::min(axis.last, (gap + axis.reach_below) / axis.stride);
    for (index_t d = std::max(-axis.last, (gap - axis.reach_below) / axis.stride); d <= most; ++d) {
      // Strides too tangled to settle quickly count as overlapping.
      if (--budget_ < 0 || reaches(k - 1, gap - d * axis.stride, moved || d != 0)) return true;
    }
    return false;
  }

  Axis axes_[max_rank];
  int count_ = 0;
  index_t budget_ = index_t{1} << 22;
};

}  // namespace

bool may_overlap(const RawTensor& a, const RawTensor& b) {
  // A dry run's temporaries have no data.
  if (a.data == nullptr || b.data == nullptr || a.layout.size() == 0 || b.layout.size() == 0) return false;
  const ByteRange first = bytes_of(a);
  const ByteRange second = bytes_of(b);
  return first.begin < second.end && second.begin < first.end;
}

bool same_elements(const RawTensor& a, const RawTensor& b) {
  if (a.first() != b.first() || a.element_size != b.element_size || a.layout.shape != b.layout.shape) return false;
  for (int axis = 0; axis < a.layout.rank(); ++axis) {
    if (a.layout.shape[axis] > 1 && a.layout.strides[axis] != b.layout.strides[axis]) return false;
  }
  return true;
}

bool overlaps_itself(const Layout& layout) {
  return !is_dense(layout) && layout.size() > 0 && CollisionSearch(layout).found();
}

}  // namespace weft::detail
