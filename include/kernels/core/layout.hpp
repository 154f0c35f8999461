/// @file
/// Shapes and strides whose rank is a run-time value, so that the code that handles them is compiled once.
#pragma once

#include <array>

#include "kernels/core/config.hpp"

namespace weft {

/// One number per axis, outermost first: the extents of a tensor, or its strides.
/// @ingroup tensors
template <std::size_t Rank>
using Shape = std::array<index_t, Rank>;

namespace detail {

/// Up to `max_rank` numbers, one per axis.
class Dims {
 public:
  Dims() = default;

  template <std::size_t Rank>
  Dims(const Shape<Rank>& values) : rank_(Rank) {
    static_assert(Rank <= max_rank, "weft: a tensor has at most 8 axes");
    for (int axis = 0; axis < rank_; ++axis) values_[axis] = values[axis];
  }

  template <int Rank>
  Shape<Rank> fixed() const {
    Shape<Rank> values{};
    for (int axis = 0; axis < Rank; ++axis) values[axis] = values_[axis];
    return values;
  }

  int rank() const { return rank_; }
  index_t operator[](int axis) const { return values_[axis]; }
  index_t& operator[](int axis) { return values_[axis]; }
  const index_t* begin() const { return values_; }
  const index_t* end() const { return values_ + rank_; }
  void push_back(index_t value) { values_[rank_++] = value; }

  index_t product() const {
    std::uint64_t product = 1;  // unsigned, since the extents ahead of a zero may be anything
    for (const index_t value : *this) product *= static_cast<std::uint64_t>(value);
    return static_cast<index_t>(product);
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    bool equal = a.rank_ == b.rank_;
    for (int axis = 0; equal && axis < a.rank_; ++axis) equal = a[axis] == b[axis];
    return equal;
  }

 private:
  int rank_ = 0;
  index_t values_[max_rank] = {};
};

/// An affine map from indices to positions: `offset + sum(index[axis] * strides[axis])`, counted in elements.
struct Layout {
  Dims shape;
  Dims strides;
  index_t offset = 0;

  int rank() const { return shape.rank(); }
  index_t size() const { return shape.product(); }
};

/// The number of elements. Throws, naming `function`, for a negative extent or a count that overflows.
index_t checked_size(const char* function, const Dims& shape);

/// The row-major layout without gaps. Throws as `checked_size` does.
Layout dense_layout(const char* function, const Dims& shape);

/// Whether the elements lie in row-major order without gaps.
bool is_dense(const Layout& layout);

/// `axis` counted from the front. Throws unless `-rank <= axis < rank`.
int checked_axis(const char* function, index_t axis, const Dims& shape);

/// A bit for each of `axes`. Throws for a bad or repeated axis.
unsigned checked_axes(const char* function, const Dims& axes, const Dims& shape);

/// Grows `shape` to what NumPy's broadcasting with `other` gives. Throws if they do not broadcast together.
void broadcast_with(const char* function, Dims& shape, const Dims& other);

/// Throws unless `from` broadcasts to `to`. As in a NumPy assignment, leading axes of extent 1 may be dropped.
void check_broadcast(const char* function, const Dims& from, const Dims& to);

/// `layout` repeated to fill `shape`. Throws as `check_broadcast` does.
Layout broadcast_layout(const char* function, const Layout& layout, const Dims& shape);

}  // namespace detail
}  // namespace weft
