/// @file
/// The elementwise steps of sorting and selection. Each is called once for each index, on the host or on the GPU.
#pragma once

#include <cmath>

#include "kernels/core/divider.hpp"
#include "sort/search.hpp"

namespace weft::detail::sorting {

/// Dense rows, each to be sorted into `out`.
struct Rows {
  const void* in;
  void* out;
  Format format;
  index_t count;
  index_t length;
  bool indices;         ///< Whether `out` takes the columns that the elements come from, and not the elements.
  int shared_bits = 0;  ///< Leading bits that are known to be the same in every key.

  WEFT_INLINE index_t size() const { return count * length; }

  template <class Key>
  WEFT_INLINE Key key_of(Key bits) const {
    return indices ? format.tied_key(bits) : format.exact_key(bits);
  }

  template <class Key>
  WEFT_INLINE void store(index_t i, Key key, std::uint32_t column) const {
    if (indices) {
      static_cast<index_t*>(out)[i] = column;
    } else {
      format.store(out, i, format.bits_of(key));
    }
  }
};

/// Reads sorted rows. They may have been sorted by their bits alone, which puts negative numbers after the others,
/// and in reverse if they are floating-point.
struct SortedRows {
  const void* data;
  Format format;
  index_t length;
  index_t* turns;  ///< Null, or where each row's negative numbers start and end.

  /// Where the element is that belongs in a column.
  WEFT_INLINE index_t place(index_t row, index_t column) const {
    const index_t first = row * length;
    if (turns == nullptr) return first + column;
    const index_t start = turns[2 * row];
    const index_t end = turns[2 * row + 1];
    if (column >= end) return first + end + (length - 1 - column);  // negative NaNs
    if (column >= end - start) return first + column - (end - start);
    return first + (format.infinity == 0 ? start + column : end - 1 - column);
  }

  WEFT_INLINE std::uint64_t load(index_t row, index_t column) const { return format.load(data, place(row, column)); }
};

struct FindTurns {
  static constexpr const char* name = "find the negative numbers";
  SortedRows rows;

  WEFT_INLINE void operator()(index_t row) const {
    const Format& format = rows.format;
    const std::uint64_t highest[] = {format.sign - 1,
                                     format.infinity == 0 ? ~std::uint64_t{0} : format.sign | format.infinity};
    Array<index_t, 2> turns{};
    skip_before(turns, rows.length,
                [&](int k, index_t i) { return format.load(rows.data, row * rows.length + i) <= highest[k]; });
    rows.turns[2 * row] = turns[0];
    rows.turns[2 * row + 1] = turns[1];
  }
};

struct CopySorted {
  static constexpr const char* name = "put the negative numbers first";
  SortedRows rows;
  Divider<std::uint64_t> length;
  void* out;

  WEFT_INLINE void operator()(index_t i) const {
    const auto row = static_cast<index_t>(length.quotient(i));
    rows.format.store(out, i, rows.load(row, i - row * rows.length));
  }
};

/// A percentile or the median of each sorted row, by NumPy's formulas.
struct PickPercentile {
  static constexpr const char* name = "percentiles of sorted rows";
  SortedRows rows;
  void* out;
  Format out_format;
  index_t below;  ///< The result lies `weight` of the way from this column to the next.
  double weight;
  bool median;

  WEFT_INLINE void operator()(index_t row) const {
    out_format.store(out, row, out_format.from_double(rows.length == 0 ? double{NAN} : of_row(row)));
  }

  WEFT_INLINE double of_row(index_t row) const {
    const auto at = [&](index_t column) { return rows.format.to_double(rows.load(row, column)); };
    const double last = at(rows.length - 1);
    if (std::isnan(last)) return last;
    const double a = at(below);
    const double b = at(lesser(below + 1, rows.length - 1));
    if (!median) return weight < 0.5 ? a + (b - a) * weight : b - (b - a) * (1 - weight);
    if (weight == 0) return a;
    return std::isinf(a + b) ? a / 2 + b / 2 : (a + b) / 2;
  }
};

// A selection has one step that says which of several places are marked, and one that stores the element at a marked
// place, given how many marks precede it.

/// The first of equal elements in one row.
struct MarkDistinct {
  SortedRows row;

  template <int N>
  WEFT_INLINE Array<bool, N> operator()(const Array<index_t, N>& columns) const {
    if (row.format.bytes != 4) return marks<std::uint64_t>(row.format, columns);
    // With their size a constant, the loads are in flight together.
    const Format words{4, row.format.sign, row.format.infinity};
    return marks<std::uint32_t>(words, columns);
  }

  template <class Key, int N>
  WEFT_INLINE Array<bool, N> marks(const Format& format, const Array<index_t, N>& columns) const {
    Array<Key, N> own;
    Array<Key, N> previous;
    WEFT_UNROLL
    for (int k = 0; k < N; ++k) {
      own[k] = format.load<Key>(row.data, row.place(0, columns[k]));
      previous[k] = format.load<Key>(row.data, row.place(0, greater<index_t>(columns[k] - 1, 0)));
    }
    Array<bool, N> marked;
    WEFT_UNROLL
    for (int k = 0; k < N; ++k)
      marked[k] = columns[k] == 0 || (own[k] != previous[k] && format.tied_key(own[k]) != format.tied_key(previous[k]));
    return marked;
  }
};

struct ListElements {
  SortedRows row;
  void* out;

  WEFT_INLINE void operator()(index_t rank, index_t column) const { row.format.store(out, rank, row.load(0, column)); }
};

struct MarkTrue {
  const bool* mask;

  template <int N>
  WEFT_INLINE Array<bool, N> operator()(const Array<index_t, N>& places) const {
    Array<bool, N> marked;
    WEFT_UNROLL
    for (int k = 0; k < N; ++k) marked[k] = mask[places[k]];
    return marked;
  }
};

/// Splits a row-major position into an index for each axis.
struct ListIndices {
  int axes;
  Divider<std::uint64_t> extents[max_rank];
  index_t* indices[max_rank];

  WEFT_INLINE void operator()(index_t rank, index_t position) const {
    auto rest = static_cast<std::uint64_t>(position);
    WEFT_NO_UNROLL
    for (int axis = axes - 1; axis > 0; --axis) {
      const std::uint64_t outer = extents[axis].quotient(rest);
      indices[axis][rank] = static_cast<index_t>(rest - outer * extents[axis].divisor);
      rest = outer;
    }
    indices[0][rank] = static_cast<index_t>(rest);
  }
};

}  // namespace weft::detail::sorting
