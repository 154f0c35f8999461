/// @file
/// Walks through memory with a stride that is known only at run time, at one addition a step. Left to itself, the
/// compiler forms each address from an index, which takes three times the instructions.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "kernels/math/promotion.hpp"

#if WEFT_GPU_COMPILER

namespace weft::detail {

/// In the block's shared memory, taken as an array of `T`.
template <class T>
class SharedCursor {
 public:
  WEFT_DEVICE SharedCursor(int index, int stride)
      : address_(opaque(shared_address(index * int{sizeof(T)}))), jump_(opaque(stride * int{sizeof(T)})) {}

  WEFT_DEVICE T& next() {
    T& element = at_shared_address<T>(address_);
    address_ = opaque(address_ + jump_);
    return element;
  }

 private:
  unsigned address_;
  int jump_;
};

/// In any memory.
template <class T>
class StridedCursor {
 public:
  WEFT_INLINE StridedCursor(T* first, index_t stride) : element_(first), jump_(opaque(stride * index_t{sizeof(T)})) {}

  WEFT_INLINE T& next() {
    T& element = *element_;
    using Byte = Either<std::is_const_v<T>, const char, char>;
    element_ = reinterpret_cast<T*>(opaque(reinterpret_cast<Byte*>(element_) + jump_));
    return element;
  }

 private:
  T* element_;
  index_t jump_;
};

}  // namespace weft::detail

#endif
