/// @file
/// Sources: where an operand's values come from.
///
/// Every source is a one-dimensional array, real or imagined, with `load(offset)` and perhaps `store(offset, value)`.
/// The planner turns indices into offsets, so all sources take views in the same way.
#pragma once

#include <type_traits>

#include "kernels/core/walk.hpp"
#include "kernels/math/complex.hpp"

namespace weft::detail {

/// A GPU moves a complex number in one access, which needs more alignment than C++ promises. `view` checks it.
template <class T>
inline constexpr std::size_t gpu_alignment = is_complex<T> ? sizeof(T) : alignof(T);

template <class T>
struct MemorySource {
  using value_type = T;
  T* data;

  WEFT_INLINE T load(index_t offset) const {
#if WEFT_DEVICE_PASS
    const Aligned element = reinterpret_cast<const Aligned*>(data)[offset];
    return element.value;
#else
    return data[offset];
#endif
  }

  WEFT_INLINE void store(index_t offset, const T& value) const {
#if WEFT_DEVICE_PASS
    reinterpret_cast<Aligned*>(data)[offset] = Aligned{value};
#else
    data[offset] = value;
#endif
  }

 private:
  struct alignas(gpu_alignment<T>) Aligned {
    T value;
  };
};

template <class Source>
inline constexpr bool is_plain_memory = false;
template <class T>
inline constexpr bool is_plain_memory<MemorySource<T>> = true;

/// The array 0, 1, 2, ..., from which generators are made.
struct CounterSource {
  using value_type = index_t;

  static WEFT_INLINE index_t load(index_t offset) { return offset; }
};

/// A strided view of `inner`, read in row-major order: what a reshape needs when strides cannot express it.
/// When they can, there are no loops, and offsets pass straight through.
template <class Inner>
struct FlattenedSource {
  using value_type = typename Inner::value_type;
  Inner inner;
  Loops<index_t> loops;
  Steps<index_t> steps;

  WEFT_INLINE bool transparent() const { return loops.rank == 0; }

  WEFT_INLINE index_t inner_offset(index_t offset) const {
    return transparent() ? offset : offsets_at<1>(loops, &steps, offset)[0];
  }

  WEFT_INLINE value_type load(index_t offset) const { return inner.load(inner_offset(offset)); }
  WEFT_INLINE void store(index_t offset, const value_type& value) const { inner.store(inner_offset(offset), value); }
};

template <class Source>
inline constexpr bool is_reshaped_memory = false;
template <class T>
inline constexpr bool is_reshaped_memory<FlattenedSource<MemorySource<T>>> = true;

/// For plain or reshaped memory: whether offsets count its own elements.
template <class Source>
bool is_transparent([[maybe_unused]] const Source& source) {
  if constexpr (is_reshaped_memory<Source>) {
    return source.transparent();
  } else {
    return true;
  }
}

}  // namespace weft::detail
