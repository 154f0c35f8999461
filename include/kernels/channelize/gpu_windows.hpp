/// @file
/// Where the channelizer's filter finds its samples on the GPU: in global memory, or staged in shared memory.
///
/// A window's `read<N>(values, offset)` fetches N samples, `step` apart, from `offset` samples after its origin on.
#pragma once

#include "kernels/channelize/gpu_cursors.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/signal/segment.hpp"

#if WEFT_GPU_COMPILER

namespace weft::detail {

template <class T>
struct StagedWindow {
  using Offset = int;
  int origin;
  int step;

  template <int N>
  WEFT_DEVICE void read(T* values, int offset) const {
    SharedCursor<Either<is_complex<T>, AlignedComplex<real_t<T>>, T>> cursor(origin + offset, step);
    WEFT_UNROLL
    for (int k = 0; k < N; ++k) values[k] = bit_cast<T>(cursor.next());
  }
};

template <class T>
struct DirectWindow {
  using Offset = index_t;
  Samples<T> samples;
  index_t origin;
  index_t step;
  int inside;  ///< Whether the block holds all that will be read.

  template <int N>
  WEFT_DEVICE void read(T* values, index_t offset) const {
    const Read<N> reader{*this, values, origin + offset};
    samples.with_stored(reader);
    if (inside || samples.history_length == 0) return;
    index_t n = opaque(origin + offset + samples.history_length);
    const MemorySource<T> history{const_cast<T*>(samples.history_end - samples.history_length)};
    WEFT_UNROLL
    for (int k = 0; k < N; ++k, n += step) {
      if (is_below(n, samples.history_length)) values[k] = history.load(n);
    }
  }

 private:
  /// Whether `0 <= n < end`.
  static WEFT_INLINE bool is_below(index_t n, index_t end) {
    return static_cast<std::uint64_t>(n) < static_cast<std::uint64_t>(end);
  }

  /// A sample as one load gives it: narrow parts stay packed in one register.
  template <class Stored>
  using Bits =
      Either<sizeof(Stored) == 2, std::uint16_t,
             Either<sizeof(Stored) == 4, std::uint32_t, Either<is_complex<Stored>, AlignedComplex<real_t<T>>, Stored>>>;

  /// Every load starts before the first conversion, which would wait for it.
  template <int N>
  struct Read {
    const DirectWindow& window;
    T* values;
    index_t first;

    template <class Stored>
    WEFT_INLINE void operator()(const Stored* data) const {
      StridedCursor cursor(reinterpret_cast<const Bits<Stored>*>(data) + first * window.samples.stride,
                           opaque(window.step * window.samples.stride));
      Bits<Stored> stored[N] = {};
      if (window.inside) {
        WEFT_UNROLL
        for (int k = 0; k < N; ++k) stored[k] = cursor.next();
      } else {
        index_t n = opaque(first);
        WEFT_UNROLL
        for (int k = 0; k < N; ++k, n += window.step) {
          const Bits<Stored>& sample = cursor.next();
          if (is_below(n, window.samples.length)) stored[k] = sample;
        }
      }
      WEFT_UNROLL
      for (int k = 0; k < N; ++k) values[k] = convert<T>(bit_cast<Stored>(stored[k]));
    }
  };
};

/// Starts to fetch `count` samples to this byte of shared memory. They are there after `finish_copies_to_shared` and a
/// barrier. So that whole words can be copied, they start a few samples before `first`: the result says how many.
template <class T>
WEFT_DEVICE int stage_samples(int byte, const Samples<T>& samples, index_t first, int count) {
  T* buffer = reinterpret_cast<T*>(shared_memory<char>() + byte);
  struct alignas(16) Word {
    unsigned parts[4];
  };
  constexpr int per_word = sizeof(Word) / sizeof(T);
  const auto address = reinterpret_cast<std::uintptr_t>(samples.block) + first * sizeof(T);
  const auto early = static_cast<int>(address % sizeof(Word) / sizeof(T));
  first -= early;
  const auto threads = static_cast<int>(blockDim.x);
  const auto thread = static_cast<int>(threadIdx.x);
  if (samples.is_plain() && samples.holds(first, count)) {
    const Word* from = reinterpret_cast<const Word*>(samples.plain() + first) + thread;
    SharedCursor<Word> to(byte / int{sizeof(Word)} + thread, threads);
    WEFT_NO_UNROLL
    for (int word = thread; word < count / per_word; word += threads, from += threads)
      start_copy_to_shared(&to.next(), from);
    return early;
  }
  constexpr int batch = 12;
  const DirectWindow<T> window{samples, first, threads, samples.holds(first, count + batch * threads)};
  WEFT_NO_UNROLL
  for (int index = thread; index < count; index += batch * threads) {
    T values[batch] = {};
    window.template read<batch>(values, index);
    WEFT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (index + k * threads < count) MemorySource<T>{buffer}.store(index + k * threads, values[k]);
    }
  }
  return early;
}

/// Starts to fetch `count` numbers of the taps in the same way, and returns where to read them: in place if `count` is
/// 0.
template <class Real>
WEFT_DEVICE const Real* stage_taps(const Real* taps, int byte, int count) {
  Real* buffer = reinterpret_cast<Real*>(shared_memory<char>() + byte);
  WEFT_NO_UNROLL
  for (auto k = static_cast<int>(threadIdx.x); k < count; k += static_cast<int>(blockDim.x))
    start_copy_of_number(buffer + k, taps + k);
  return count > 0 ? buffer : taps;
}

}  // namespace weft::detail

#endif
