/// @file
/// Consecutive samples as a plain array on the host.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft::detail {

/// Converts any `count` samples from `first` on into `to`.
template <class T>
void copy_stretch(const Samples<T>& samples, index_t first, index_t count, T* to);

/// The same samples where they lie if they are such an array already, and otherwise in `buffer`.
template <class T>
const T* stretch(const Samples<T>& samples, index_t first, index_t count, T* buffer) {
  if (samples.is_plain() && samples.holds(first, count)) return samples.plain() + first;
  copy_stretch(samples, first, count, buffer);
  return buffer;
}

}  // namespace weft::detail
