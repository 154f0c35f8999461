/// @file
/// Rows as unsigned words. A column goes below its key, which makes any sort of the words stable.
#pragma once

#include <bit>

#include "kernels/host/isa.hpp"
#include "sort/steps.hpp"

namespace weft::detail::sorting {

/// Neighbouring rows. Several may hold up to 2^13 elements in all, and 2^9 each.
class RowGroup {
 public:
  RowGroup(const Rows& rows, index_t first, index_t count)
      : start(first * rows.length),
        size(count * rows.length),
        length_(static_cast<std::uint32_t>(rows.length)),
        inverse_(count > 1 ? ceil_div(1U << point, length_) : 0) {}

  /// `i % length`, in a form that vectorises.
  std::uint32_t column(index_t i) const {
    const auto place = static_cast<std::uint32_t>(i);
    return place - (place * inverse_ >> point) * length_;
  }

  index_t start;
  index_t size;

 private:
  static constexpr std::uint32_t point = 22;
  std::uint32_t length_;
  std::uint32_t inverse_;
};

/// Words that hold whole keys.
template <class Key, bool Indices, class WordType>
struct WholeKeys {
  using Word = WordType;

  static void pack(Rows rows, RowGroup group, Word* words) {
    rows.indices = Indices;  // as a constant, which takes its test out of the loop
    WEFT_SIMD
    for (index_t i = 0; i < group.size; ++i) {
      const Key key = rows.key_of(rows.format.load<Key>(rows.in, group.start + i));
      if constexpr (!Indices) {
        words[i] = key;
      } else if constexpr (sizeof(Key) == 4) {
        words[i] = Word{key} << 32U | group.column(i);
      } else {
        words[i] = {static_cast<std::uint64_t>(i), key};
      }
    }
  }

  static void unpack(Rows rows, RowGroup group, const Word* words) {
    rows.indices = Indices;
    WEFT_SIMD
    for (index_t i = 0; i < group.size; ++i) {
      if constexpr (sizeof(Word) == 16) {
        rows.store(group.start + i, words[i].hi, static_cast<std::uint32_t>(words[i].lo));
      } else {
        rows.store(group.start + i, static_cast<Key>(words[i]), static_cast<std::uint32_t>(words[i]));
      }
    }
  }
};

/// For `argsort` of 64-bit keys in words of 64 bits. Keys are stretched to fill the word, and the column takes the
/// place of their last bits. Where only those bits told keys apart, a second sort follows.
struct CutKeys {
  using Word = std::uint64_t;

  /// Returns whether no bit was lost.
  static bool pack(Rows rows, RowGroup group, Word* words) {
    Word lowest = ~Word{0};
    Word highest = 0;
    WEFT_SIMD
    for (index_t i = 0; i < group.size; ++i) {
      words[i] = key_at(rows, group.start + i);
      lowest = lesser(lowest, words[i]);
      highest = greater(highest, words[i]);
    }
    const int stretch = std::countl_zero((highest - lowest) | 1U);
    const Word columns = column_bits(rows);
    Word lost = 0;
    for (index_t i = 0; i < group.size; ++i) {
      const Word key = (words[i] - lowest) << stretch;
      lost |= key & columns;
      words[i] = (key & ~columns) | group.column(i);
    }
    return lost == 0;
  }

  /// Gives sorted words that tie their lost bits, in place of the others. Returns whether that upsets their order.
  static bool refine(Rows rows, RowGroup group, Word* words) {
    const Word columns = column_bits(rows);
    Word ties = 0;
    for (index_t i = 1; i < group.size; ++i) ties += (words[i - 1] ^ words[i]) <= columns ? 1 : 0;
    bool upset = false;
    for (index_t row = 0; ties > 0 && row < group.size; row += rows.length) {
      Word previous = ~words[row];
      Word run = 0;
      Word base = 0;  // A run's keys are within `columns` of each other, so they all lie a little above this.
      for (index_t i = row; i < row + rows.length; ++i) {
        const Word column = words[i] & columns;
        const Word key = key_at(rows, group.start + row + static_cast<index_t>(column));
        const bool starts_run = (previous ^ words[i]) > columns;
        previous = words[i];
        run += starts_run ? 1 : 0;
        base = starts_run ? key - columns : base;
        words[i] = run << 40U | (key - base) << 20U | column;
        upset |= i > row && words[i] < words[i - 1];
      }
    }
    return upset;
  }

  static void unpack(Rows rows, RowGroup group, const Word* words) {
    const Word columns = column_bits(rows);
    auto* const out = static_cast<index_t*>(rows.out) + group.start;
    for (index_t i = 0; i < group.size; ++i) out[i] = static_cast<index_t>(words[i] & columns);
  }

 private:
  static Word column_bits(const Rows& rows) { return std::bit_ceil(static_cast<Word>(rows.length)) - 1; }

  static Word key_at(const Rows& rows, index_t i) {
    Format format = rows.format;
    format.bytes = sizeof(Word);  // as a constant
    return format.tied_key(format.load(rows.in, i));
  }
};

/// `sort(words)` orders each row of words, and returns where they then are.
template <class Packing, class Sort>
void sort_group(const Rows& rows, const RowGroup& group, typename Packing::Word* words, const Sort& sort) {
  if constexpr (std::is_same_v<Packing, CutKeys>) {
    const bool whole = Multiversioned<Packing::pack>::best()(rows, group, words);
    words = sort(words);
    if (!whole && Multiversioned<Packing::refine>::best()(rows, group, words)) words = sort(words);
  } else {
    Multiversioned<Packing::pack>::best()(rows, group, words);
    words = sort(words);
  }
  Multiversioned<Packing::unpack>::best()(rows, group, words);
}

}  // namespace weft::detail::sorting
