/// @file
/// Binary search, and the even cells over a table's range that narrow one down.
#pragma once

#include <cmath>

#include "kernels/core/tuple.hpp"
#include "kernels/host/unroll.hpp"
#include "kernels/sort/format.hpp"

namespace weft::detail::sorting {

/// Moves each `firsts[k]` past those of the next `count` indices that are `before(k, index)`, as a prefix must be.
template <class Index, int N, class Before>
WEFT_INLINE void skip_before(Array<Index, N>& firsts, Index count, const Before& before) {
  if (count == 0) return;
  // The steps do not depend on the data, so the host has no branch to mispredict and a warp stays together.
  for (; count > 1; count -= count / 2) {
    WEFT_UNROLL_FULLY
    for (int k = 0; k < N; ++k) {
      const Index middle = firsts[k] + count / 2;
      firsts[k] = before(k, middle) ? middle : firsts[k];
    }
  }
  WEFT_UNROLL_FULLY
  for (int k = 0; k < N; ++k) firsts[k] += before(k, firsts[k]) ? 1 : 0;
}

/// How many of the first `count` indices are `before`.
template <class Before>
WEFT_INLINE index_t count_before(index_t count, const Before& before) {
  Array<index_t, 1> found{};
  skip_before(found, count, [&](int /*k*/, index_t i) { return before(i); });
  return found[0];
}

/// A greater element never has a lower cell, whatever the rounding, so a search need only cover its cell's entries.
struct Cells {
  int count = 1;
  double low = 0;
  double per_unit = 0;

  static WEFT_INLINE int most_for(index_t entries) {
    return static_cast<int>(lesser(2 * entries + 1, index_t{1} << 20));
  }

  /// Over the finite entries of an ordered table.
  static WEFT_INLINE Cells over(const Format& format, const void* table, index_t length) {
    const index_t first = count_before(length, [&](index_t i) { return format.value(table, i) < -__DBL_MAX__; });
    const index_t last = count_before(length, [&](index_t i) { return format.value(table, i) <= __DBL_MAX__; }) - 1;
    if (first >= last) return {};
    const double lowest = format.value(table, first);
    const double scale = most_for(length) / (format.value(table, last) - lowest);
    if (!(scale > 0 && scale <= __DBL_MAX__)) return {};
    return {most_for(length), lowest, scale};
  }

  /// NaN has the last.
  WEFT_INLINE int of(double x) const {
    return static_cast<int>(greater(lesser<double>(count - 1, (x - low) * per_unit), 0.0));
  }
};

/// Where each cell starts in a table, and the last ends. An empty guide leaves a search the whole table.
struct Guide {
  Cells* cells = nullptr;
  std::uint32_t* starts = nullptr;

  /// `count_before` in a table of `length` entries, of which only those in the cell of `x` are in doubt.
  template <class Before>
  WEFT_INLINE index_t search(index_t length, double x, const Before& before) const {
    if (starts == nullptr) return count_before(length, before);
    const int cell = cells->of(x);
    Array<std::uint32_t, 1> place{{starts[cell]}};
    skip_before(place, greater(starts[cell + 1], place[0]) - place[0],
                [&](int /*k*/, std::uint32_t i) { return before(i); });
    return place[0];
  }
};

/// Preparing for searches must not cost more than it saves.
inline bool repays_guide(index_t searches, index_t least, index_t length) {
  return searches >= least && length <= lesser(searches, index_t{1} << 31);
}

}  // namespace weft::detail::sorting
