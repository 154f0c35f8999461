/// @file
/// The memory that LAPACK works in, whose length and pitch also set its speed.
#pragma once

#include <algorithm>

#include "host/scratch.hpp"
#include "linalg/stack.hpp"
#include "linalg/vendors.hpp"

namespace weft::detail::solvers {

/// A work array whose length a routine is asked for first.
template <class T>
struct WorkArray {
  T asked{};
  T* data = &asked;
  int length = -1;

  bool is_query() const { return length < 0; }

  /// LAPACK narrows its panels to fit the length that it is given.
  int at_most(index_t limit) const { return static_cast<int>(lesser<index_t>(length, limit)); }

  void allocate(Scratch& scratch, const char* function, index_t spare = 0) {
    double wanted = 0;
    if constexpr (is_complex<T>) {
      wanted = asked.re;
    } else {
      wanted = asked;
    }
    // A float may have rounded the length down.
    length = vendor_int(function, static_cast<index_t>(wanted * (1 + 0x1p-22)) + 1);
    data = scratch.take<T>(length + spare);
  }
};

/// The columns that a reduction to two or three diagonals should take at once. LAPACK's 32 suit only large matrices,
/// since the matrix-vector products within a panel grow with its width.
inline index_t panel_width(index_t order) { return greater<index_t>(order / 48, 8); }

/// Bidiagonalising walks along rows too, whose entries share a few cache sets if the pitch is a round number.
template <class T>
index_t pitch_for_rows(const Stack& a) {
  const index_t odd = odd_pitch<T>(a.rows);
  const bool nearly_square = a.columns >= 128 && a.rows < 2 * a.columns;  // `gesdd` first shortens a taller one
  return nearly_square && a.pitch * sizeof(T) % 512 == 0 && odd * a.columns <= max_vendor_int ? odd : a.pitch;
}

template <class T>
T* repitched(const Stack& a, index_t matrix, index_t pitch, Scratch& scratch) {
  T* const copy = scratch.take<T>(pitch * (a.columns + 1));  // a spare column: see vendors.hpp
  for (index_t column = 0; column < a.columns; ++column) {
    std::copy_n(&a.entries<T>()(matrix, 0, column), a.rows, copy + column * pitch);
  }
  return copy;
}

}  // namespace weft::detail::solvers
