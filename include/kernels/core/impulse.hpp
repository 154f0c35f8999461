/// @file
/// The source behind `eye`: an imagined array that is 1 at offset 0, and 0 elsewhere.
#pragma once

#include "kernels/gpu/packs.hpp"
#include "kernels/math/promotion.hpp"

namespace weft::detail {

/// It is both the base of a leaf and its source.
template <class T>
struct Impulse {
  using value_type = T;
  static constexpr int transforms = 0;

  static WEFT_INLINE T load(index_t offset) { return convert<T>(offset == 0); }
};

template <class T>
void read_run(const Impulse<T>& source, index_t offset, index_t step, index_t count, T* to) {
  __builtin_memset(static_cast<void*>(to), 0, count * sizeof(T));
  const index_t last = offset + (count - 1) * step;
  if (lesser(offset, last) > 0 || greater(offset, last) < 0) return;
  const index_t first = step == 0 ? 0 : -offset / step;
  for (index_t i = first; i < (step == 0 ? count : first + 1); ++i) to[i] = source.load(offset + i * step);
}

#if WEFT_GPU_COMPILER

template <int W, class T>
WEFT_DEVICE Pack<T, W> load_pack(const Impulse<T>& source, index_t offset, index_t step, int count) {
  return load_singly<W>(source, offset, step, count);
}

#endif

}  // namespace weft::detail
