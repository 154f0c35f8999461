/// @file
/// Evenly spaced samples in a GPU thread's registers.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "kernels/signal/segment.hpp"

namespace weft::detail {

/// The `Count` samples `first + k * step`, of which any may lie outside the block. `Index` holds `Count * step`.
template <int Count, class Sample, class Index>
WEFT_DEVICE void load_samples(Sample* to, const Samples<Sample>& samples, index_t first, Index step) {
  if (samples.is_plain() && samples.holds(first, (Count - 1) * step + 1)) {
    const MemorySource<Sample> source{const_cast<Sample*>(samples.plain()) + first};
    WEFT_UNROLL
    for (int k = 0; k < Count; ++k) to[k] = source.load(k * step);
    return;
  }
  const index_t far = index_t{Count} * step;
  const auto begin = static_cast<Index>(lesser(greater<index_t>(-first, 0), far));
  const auto end = static_cast<Index>(lesser(greater<index_t>(samples.length - first, 0), far));
  samples.with_stored([&]<class Stored>(const Stored* data) {
    const MemorySource<Stored> source{const_cast<Stored*>(data) + first * samples.stride};
    WEFT_UNROLL
    for (int k = 0; k < Count; ++k) {
      Stored stored{};
      if (k * step >= begin && k * step < end) stored = source.load(k * step * samples.stride);
      to[k] = convert<Sample>(stored);
    }
  });
  if (first >= 0 || samples.history_length == 0) return;
  WEFT_UNROLL
  for (int k = 0; k < Count; ++k) {
    if (k * step < begin && first + index_t{k} * step >= -samples.history_length)
      to[k] = samples.history_end[first + index_t{k} * step];
  }
}

}  // namespace weft::detail
