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

  /// For the host, which clears a large block much sooner than it does each row.
  static void read_runs(index_t offset, index_t step, index_t count, index_t distance, index_t runs, T* to) {
    __builtin_memset(static_cast<void*>(to), 0, runs * count * sizeof(T));
    for (index_t run = 0; run < runs; ++run, offset += distance, to += count) {
      const index_t last = offset + (count - 1) * step;
      if (lesser(offset, last) > 0 || greater(offset, last) < 0) continue;
      const index_t first = step == 0 ? 0 : -offset / step;
      for (index_t i = first; i < (step == 0 ? count : first + 1); ++i) to[i] = load(offset + i * step);
    }
  }
};

template <class T>
void read_run(const Impulse<T>& source, index_t offset, index_t step, index_t count, T* to) {
  source.read_runs(offset, step, count, 0, 1, to);
}

#if WEFT_GPU_COMPILER

template <int W, class T>
WEFT_DEVICE Pack<T, W> load_pack(const Impulse<T>& source, index_t offset, index_t step, int count) {
  return load_singly<W>(source, offset, step, count);
}

#endif

}  // namespace weft::detail
