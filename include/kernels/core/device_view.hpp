/// @file
/// A tensor as an argument of a hand-written kernel.
#pragma once

#include "kernels/core/sources.hpp"

namespace weft {
namespace detail {

/// Tells a GPU compiler what `view` has checked, so that it moves a complex number in one access.
template <class T>
WEFT_INLINE T& aligned_element(T* element) {
#if WEFT_DEVICE_PASS
  return *static_cast<T*>(__builtin_assume_aligned(element, gpu_alignment<std::remove_const_t<T>>));
#else
  return *element;
#endif
}

}  // namespace detail

/// A pointer, a shape and strides, which a kernel takes by value. It owns nothing and checks nothing.
/// `device_view` makes it.
/// @ingroup interop
template <class T, int Rank>
class DeviceView {
 public:
  using value_type = std::remove_const_t<T>;  ///< The element type.
  static constexpr int rank = Rank;           ///< The number of axes.

  /// A view of nothing.
  DeviceView() = default;

  /// @cond
  WEFT_INLINE DeviceView(T* data, const index_t* shape, const index_t* strides) : data_(data) {
    for (int axis = 0; axis < Rank; ++axis) {
      shape_[axis] = shape[axis];
      strides_[axis] = strides[axis];
    }
  }
  /// @endcond

  /// A read-only view of a writable one.
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>>>
  WEFT_INLINE DeviceView(const DeviceView<U, Rank>& other) : DeviceView(other.data_, other.shape_, other.strides_) {}

  /// The address of the element whose indices are all 0.
  WEFT_INLINE T* data() const { return data_; }

  /// The length of an axis, counted from 0.
  WEFT_INLINE index_t extent(int axis) const { return shape_[axis]; }

  /// The distance between neighbours along an axis, in elements.
  WEFT_INLINE index_t stride(int axis) const { return strides_[axis]; }

  /// The number of elements.
  WEFT_INLINE index_t size() const {
    index_t product = 1;
    for (int axis = 0; axis < Rank; ++axis) product *= shape_[axis];
    return product;
  }

  /// One element. Indices count from 0.
  template <class... Index>
  WEFT_INLINE T& operator()(Index... indices) const {
    static_assert(sizeof...(Index) == Rank && (std::is_integral_v<Index> && ...),
                  "weft: give one integer index for each axis");
    const index_t at[] = {static_cast<index_t>(indices)..., 0};
    index_t offset = 0;
    for (int axis = 0; axis < Rank; ++axis) offset += at[axis] * strides_[axis];
    return detail::aligned_element(data_ + offset);
  }

 private:
  template <class, int>
  friend class DeviceView;

  T* data_ = nullptr;
  index_t shape_[detail::greater(Rank, 1)] = {};
  index_t strides_[detail::greater(Rank, 1)] = {};
};

}  // namespace weft
