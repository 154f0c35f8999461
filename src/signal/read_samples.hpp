/// @file
/// A stretch of a row as an array, on the host.
#pragma once

#include <algorithm>

#include "kernels/signal/segment.hpp"

namespace weft::detail {

/// `to[i] = x[first + i]`, for i below `count`.
template <class T>
void read_samples(T* to, const Samples<T>& x, index_t first, index_t count) {
  const auto place = [&](index_t n) { return std::clamp<index_t>(n - first, 0, count); };
  const index_t earliest = place(-x.history_length);
  const index_t begin = place(0);
  const index_t end = place(x.length);
  std::fill(to, to + earliest, T{});
  for (index_t i = earliest; i < begin; ++i) to[i] = x.history_end[first + i];
  x.with_stored([=, stride = x.stride](const auto* stored) {
    if (stride == 1) {
      for (index_t i = begin; i < end; ++i) to[i] = convert<T>(stored[first + i]);
    } else {
      for (index_t i = begin; i < end; ++i) to[i] = convert<T>(stored[(first + i) * stride]);
    }
  });
  std::fill(to + end, to + count, T{});
}

}  // namespace weft::detail
