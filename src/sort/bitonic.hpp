/// @file
/// A bitonic network that sorts in vector registers, with no branch on the data.
#pragma once

#include <cstring>
#include <utility>

#include "host/lanes.hpp"
#include "kernels/host/unroll.hpp"

namespace weft::detail::sorting {

/// The vectors that stay in registers for several steps, which is also the fewest that can be sorted.
inline constexpr int bitonic_held = 8;

/// Sorts a power of two of vectors of `Bytes` bytes. It works down the lanes, with word i in vector `i % count` at lane
/// `i / count`, so that most exchanges are between whole vectors and need no shuffle. Vectors start `Pitch` words
/// apart.
template <class Word, int Bytes, int Pitch = Bytes / sizeof(Word)>
class Bitonic {
 public:
  static constexpr int lanes = Bytes / sizeof(Word);

  /// Sorts each column of a matrix of `count` x `Pitch` words.
  static void sort_columns(Word* matrix, index_t count) {
    for (Word* words = matrix; words != matrix + Pitch; words += lanes) {
      for (index_t first = 0; first < count; first += held) sort_held(words + first * Pitch);
      for (index_t run = index_t{2} * held; run <= count; run *= 2) {
        pass<held, true>(words, count, run);
        finish_merge(words, count, run / held);
      }
    }
  }

  /// Sorts all the words as one row. Returns where the result is: in `words`, or in `spare`, which is as large.
  static Word* sort(Word* words, Word* spare, index_t count) {
    sort_columns(words, count);
    merge_lanes<2>(words, count);
    for (int round = 1; round < lanes; round *= 2) {
      unzip(spare, words, count);
      std::swap(words, spare);
    }
    return words;
  }

 private:
  static constexpr int held = bitonic_held;
  using Vector __attribute__((vector_size(Bytes))) = Word;

  static WEFT_INLINE void load(Vector& vector, const Word* words, index_t i) {
    std::memcpy(&vector, words + i * Pitch, Bytes);
  }
  static WEFT_INLINE void store(const Vector& vector, Word* words, index_t i) {
    std::memcpy(words + i * Pitch, &vector, Bytes);
  }

  /// Puts the even words before the odd ones, which rotates the bits of each word's place by one.
  static WEFT_INLINE void unzip(Word* to, const Word* from, index_t count) {
    using Words = Lanes<Word, Bytes>;
    for (index_t i = 0; i < count / 2; ++i) {
      const Words a = Words::load(from + 2 * i * lanes);
      const Words b = Words::load(from + (2 * i + 1) * lanes);
      Words::template unzip<0>(a, b).store(to + i * lanes);
      Words::template unzip<1>(a, b).store(to + (count / 2 + i) * lanes);
    }
  }

  static WEFT_INLINE void exchange(Vector& low, Vector& high) {
    const Vector a = low;
    const Vector b = high;
    low = a < b ? a : b;
    high = a < b ? b : a;
  }

  /// Merges the halves of each `Run` of vectors. They are both in order if `Mirrored`, and else bitonic together.
  template <int Run, bool Mirrored, int Count>
  static WEFT_INLINE void merge_held(Vector (&vectors)[Count]) {
    WEFT_UNROLL_FULLY
    for (int i = 0; i < Count; ++i) {
      if (i % Run < Run / 2) exchange(vectors[i], vectors[i ^ (Mirrored ? Run - 1 : Run / 2)]);
    }
    if constexpr (Run > 2) merge_held<Run / 2, false>(vectors);
  }

  static WEFT_INLINE void sort_held(Word* words) {
    Vector vectors[held];
    WEFT_UNROLL_FULLY
    for (int i = 0; i < held; ++i) load(vectors[i], words, i);
    merge_held<2, true>(vectors);
    merge_held<4, true>(vectors);
    merge_held<8, true>(vectors);
    WEFT_UNROLL_FULLY
    for (int i = 0; i < held; ++i) store(vectors[i], words, i);
  }

  /// The first log2(`Count`) steps of merging each run.
  template <int Count, bool Mirrored>
  static WEFT_INLINE void pass(Word* words, index_t count, index_t run) {
    const index_t gap = run / Count;
    for (index_t first = 0; first < count; first += run) {
      for (index_t phase = 0; phase < gap; ++phase) {
        const auto place = [&](int i) {
          return first + i * gap + (Mirrored && i >= Count / 2 ? gap - 1 - phase : phase);
        };
        Vector vectors[Count];
        WEFT_UNROLL_FULLY
        for (int i = 0; i < Count; ++i) load(vectors[i], words, place(i));
        merge_held<Count, Mirrored>(vectors);
        WEFT_UNROLL_FULLY
        for (int i = 0; i < Count; ++i) store(vectors[i], words, place(i));
      }
    }
  }

  /// Orders each bitonic run.
  static WEFT_INLINE void finish_merge(Word* words, index_t count, index_t run) {
    for (; run >= held; run /= held) pass<held, false>(words, count, run);
    if (run == 4) pass<4, false>(words, count, 4);
    if (run == 2) pass<2, false>(words, count, 2);
  }

  /// Exchanges each lane i of `a` with lane `i ^ Flip` of `b`. The lesser goes to the lane that lacks `Bit`.
  template <int Flip, int Bit, std::size_t... I>
  static WEFT_INLINE void exchange_lanes(Vector& a, Vector& b, std::index_sequence<I...> /*lanes*/) {
    Vector low = a;
    Vector high = __builtin_shufflevector(b, b, (I ^ Flip)...);
    exchange(low, high);
    b = __builtin_shufflevector(high, low, ((I ^ Flip) + ((I ^ Flip) & Bit ? lanes : 0))...);
    a = __builtin_shufflevector(low, high, (I + (I & Bit ? lanes : 0))...);
  }

  template <int Distance>
  static WEFT_INLINE void finish_lanes([[maybe_unused]] Vector& vector) {
    if constexpr (Distance > 0) {
      exchange_lanes<Distance, Distance>(vector, vector, std::make_index_sequence<lanes>{});
      finish_lanes<Distance / 2>(vector);
    }
  }

  /// Merges each `Width` lanes, whose halves are in order, and then wider groups.
  template <int Width>
  static WEFT_INLINE void merge_lanes(Word* words, index_t count) {
    for (index_t i = 0; i < count / 2; ++i) {
      Vector a;
      Vector b;
      load(a, words, i);
      load(b, words, count - 1 - i);
      exchange_lanes<Width - 1, Width / 2>(a, b, std::make_index_sequence<lanes>{});
      finish_lanes<Width / 4>(a);
      finish_lanes<Width / 4>(b);
      store(a, words, i);
      store(b, words, count - 1 - i);
    }
    finish_merge(words, count, count);
    if constexpr (Width < lanes) merge_lanes<2 * Width>(words, count);
  }
};

}  // namespace weft::detail::sorting
