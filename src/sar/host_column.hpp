/// @file
/// The host's vectorised loops, which add one pulse to one column of a tile.
#pragma once

#include <array>
#include <cstring>

#include "sar/arithmetic.hpp"

namespace weft::detail::sar {

inline constexpr int column_rows = 64;

/// A `T` for each row, with each of its members, which are the size of a `Part`, in an array of its own.
template <class T, class Part>
struct alignas(64) ColumnOf {
  static constexpr int count = sizeof(T) / sizeof(Part);  // NOLINT(bugprone-sizeof-expression): T may be one Part
  Part parts[count][column_rows];

  WEFT_INLINE void set(int row, const T& value) {
    WEFT_UNROLL
    for (int part = 0; part < count; ++part) {
      std::memcpy(&parts[part][row], reinterpret_cast<const char*>(&value) + part * sizeof(Part), sizeof(Part));
    }
  }

  WEFT_INLINE T operator[](int row) const {
    T value;
    WEFT_UNROLL
    for (int part = 0; part < count; ++part) {
      std::memcpy(reinterpret_cast<char*>(&value) + part * sizeof(Part), &parts[part][row], sizeof(Part));
    }
    return value;
  }
};

template <class Real>
struct alignas(64) ColumnSums {
  Real re[column_rows];
  Real im[column_rows];
};

using Floats = float __attribute__((vector_size(16)));
using Doubles = double __attribute__((vector_size(16)));

/// The intervals that a column reads, with each of their four parts in an array of its own.
template <class Real>
struct alignas(64) ColumnIntervals {
  Real parts[4][column_rows];

  Interval<Real> operator[](int i) const { return {{parts[0][i], parts[1][i]}, {parts[2][i], parts[3][i]}}; }

  /// Loads whole vectors of 16 bytes and transposes them, which is several times faster than gathering numbers.
  template <class Find>
  WEFT_INLINE void load(const Find& find) {
    constexpr int lanes = 16 / sizeof(Real);
    using Vector = std::conditional_t<lanes == 4, Floats, Doubles>;
    for (int i = 0; i < column_rows; i += lanes) {
      const auto word = [&](int lane, int number) {
        Vector values;
        std::memcpy(&values, reinterpret_cast<const char*>(find(i + lane)) + number * sizeof values, sizeof values);
        return values;
      };
      const auto store = [&](int part, Vector values) { std::memcpy(&parts[part][i], &values, sizeof values); };
      if constexpr (lanes == 4) {
        const Vector middles_01 = __builtin_shufflevector(word(0, 0), word(1, 0), 0, 4, 1, 5);
        const Vector middles_23 = __builtin_shufflevector(word(2, 0), word(3, 0), 0, 4, 1, 5);
        const Vector slopes_01 = __builtin_shufflevector(word(0, 0), word(1, 0), 2, 6, 3, 7);
        const Vector slopes_23 = __builtin_shufflevector(word(2, 0), word(3, 0), 2, 6, 3, 7);
        store(0, __builtin_shufflevector(middles_01, middles_23, 0, 1, 4, 5));
        store(1, __builtin_shufflevector(middles_01, middles_23, 2, 3, 6, 7));
        store(2, __builtin_shufflevector(slopes_01, slopes_23, 0, 1, 4, 5));
        store(3, __builtin_shufflevector(slopes_01, slopes_23, 2, 3, 6, 7));
      } else {
        const Vector middles[] = {word(0, 0), word(1, 0)};
        const Vector slopes[] = {word(0, 1), word(1, 1)};
        store(0, __builtin_shufflevector(middles[0], middles[1], 0, 2));
        store(1, __builtin_shufflevector(middles[0], middles[1], 1, 3));
        store(2, __builtin_shufflevector(slopes[0], slopes[1], 0, 2));
        store(3, __builtin_shufflevector(slopes[0], slopes[1], 1, 3));
      }
    }
  }
};

/// Where a column's pixels fall in one pulse. Finding them is apart from adding them, so that the long loop that adds
/// is not compiled again for each range method.
template <class Arithmetic>
class ColumnPositions {
 public:
  using Real = typename Arithmetic::Real;

  /// Row i is at `position_of(i)`.
  template <class Formula>
  WEFT_INLINE void find(const Formula& position_of) {
    for (int i = 0; i < column_rows; ++i) positions_.set(i, position_of(i));
  }

  /// `method` is the one that found them.
  WEFT_INLINE void add(RangeMethod method, const Arithmetic& arithmetic, const Interval<Real>* row,
                       ColumnSums<Real>& sums) const {
    const bool exact = method == RangeMethod::exact;
    alignas(64) unsigned bytes[column_rows];
    for (int i = 0; i < column_rows; ++i) bytes[i] = Arithmetic::byte(positions_[i]);
    if (exact) {
      for (int i = 0; i < column_rows; ++i) bytes[i] = in_swath(positions_[i]) ? bytes[i] : 0;
    }
    ColumnIntervals<Real> intervals;
    intervals.load([&](int i) { return interval_at(row, bytes[i]); });
    for (int i = 0; i < column_rows; ++i) {
      const Complex<Real> sum = add_term<Real>({sums.re[i], sums.im[i]}, intervals[i], arithmetic.tap(positions_[i]));
      const bool keep = in_swath(positions_[i]);
      sums.re[i] = keep ? sum.re : sums.re[i];
      sums.im[i] = keep ? sum.im : sums.im[i];
    }
  }

 private:
  ColumnOf<typename Arithmetic::Position, typename Arithmetic::Coordinate> positions_;
};

}  // namespace weft::detail::sar
