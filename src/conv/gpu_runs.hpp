/// @file
/// The GPU's inner loop: one thread sums a run of consecutive outputs in registers.
#pragma once

#include "conv/planes.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail::convolution {

/// Shared memory is read in packs of this many bytes.
inline constexpr int pack_bytes = 16;

template <class T>
struct alignas(pack_bytes) Packed {
  static constexpr int size = pack_bytes / sizeof(T);
  T values[size];
};

/// The sums of one thread's consecutive outputs. Long runs need fewer loads, and short ones spread a small job wider.
template <class Sample, class Tap, bool Long>
class RunSums {
 public:
  using Out = product_t<Sample, Tap>;

  /// An odd number of packs, so that neighbouring threads read different banks.
  static constexpr int length = (!Long ? 3 : sizeof(Out) > sizeof(Sample) ? 5 : 9) * Packed<Sample>::size;

  /// `sums[i] += taps[k] samples[i + k]` for k below `count`. Both are aligned, and may be read on to a whole pack.
  WEFT_DEVICE void add(const Sample* samples, const Tap* taps, int count) {
    WEFT_NO_UNROLL
    for (; count > 0; count -= chunk, samples += chunk, taps += chunk) {
      Sample window[length + chunk];
      load<length>(window, samples);
      add_groups<0>(window, samples, taps, count);
    }
  }

  WEFT_DEVICE void store(Out* to) const {
    WEFT_UNROLL
    for (int i = 0; i < length; i += Packed<Out>::size) {
      Packed<Out> pack;
      WEFT_UNROLL
      for (int j = 0; j < Packed<Out>::size; ++j) pack.values[j] = sums_[i + j];
      *reinterpret_cast<Packed<Out>*>(to + i) = pack;
    }
  }

 private:
  /// Taps that are whole packs, and that move the window on by whole packs.
  static constexpr int group = greater(Packed<Sample>::size, Packed<Tap>::size);
  static constexpr int chunk = 4 * Packed<Tap>::size;

  template <int Count, class T>
  static WEFT_DEVICE void load(T* to, const T* from) {
    WEFT_UNROLL
    for (int i = 0; i < Count; i += Packed<T>::size) {
      const Packed<T> pack = *reinterpret_cast<const Packed<T>*>(from + i);
      WEFT_UNROLL
      for (int j = 0; j < Packed<T>::size; ++j) to[i + j] = pack.values[j];
    }
  }

  WEFT_DEVICE void add_tap(const Sample* window, const Tap& tap) {
    WEFT_UNROLL
    for (int i = 0; i < length; ++i) add_product(sums_[i], tap, window[i]);
  }

  /// The last taps are skipped by branches, not padded with zeros, which would carry a NaN to further outputs.
  template <int First>
  WEFT_DEVICE void add_groups(Sample* window, const Sample* samples, const Tap* taps, int count) {
    Tap weights[group];
    load<group>(weights, taps + First);
    load<group>(window + length + First, samples + length + First);
    if (count > First + group) {
      WEFT_UNROLL
      for (int k = 0; k < group; ++k) add_tap(window + First + k, weights[k]);
      if constexpr (First + group < chunk) add_groups<First + group>(window, samples, taps, count);
    } else {
      add_tap(window + First, weights[0]);
      WEFT_UNROLL
      for (int k = 1; k < group; ++k) {
        if (count > First + k) add_tap(window + First + k, weights[k]);
      }
    }
  }

  Out sums_[length] = {};
};

}  // namespace weft::detail::convolution
