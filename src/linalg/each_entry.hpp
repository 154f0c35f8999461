/// @file
/// Runs a step over every entry of a batch of matrices, on either executor.
#pragma once

#include "analysis/steps.hpp"
#include "kernels/math/complex_functions.hpp"
#include "kernels/math/promotion.hpp"
#include "linalg/stack.hpp"

namespace weft::detail::solvers {

template <class Step>
struct EachEntry {
  static constexpr const char* name = Step::name;
  Step step;
  Divider<std::uint64_t> rows;
  Divider<std::uint64_t> columns;

  WEFT_INLINE void operator()(index_t flat) const {
    const std::uint64_t line = rows.quotient(flat);
    const std::uint64_t matrix = columns.quotient(line);
    step(static_cast<index_t>(matrix), static_cast<index_t>(flat - line * rows.divisor),
         static_cast<index_t>(line - matrix * columns.divisor));
  }
};

/// Calls `step(matrix, row, column)`, with neighbouring threads or iterations going down a column.
template <class Step>
void for_each_entry(const Evaluation& evaluation, const Extents& a, const Step& step) {
  const index_t lines = a.batch.product() * a.columns;
  if (lines == 0 || a.rows == 0) return;
  const EachEntry<Step> job{step, Divider<std::uint64_t>(a.rows), Divider<std::uint64_t>(a.columns)};
  if (analysis::run_unless_on_host(evaluation, lines * a.rows, job)) return;
  analysis::share_among_threads(evaluation, lines, a.rows, [&](index_t first, index_t last) {
    const Step own = step;  // which no store can alias
    const index_t rows = a.rows;
    const index_t columns = a.columns;
    for (index_t line = first, matrix = first / columns, column = first % columns; line < last; ++line) {
      for (index_t row = 0; row < rows; ++row) own(matrix, row, column);
      if (++column < columns) continue;
      column = 0;
      ++matrix;
    }
  });
}

/// The same memory as real numbers: a complex column is twice as long.
inline Stack as_real(Stack a) {
  const index_t parts = a.element.complex ? 2 : 1;
  a.element = a.element.real();
  a.rows *= parts;
  a.pitch *= parts;
  a.stride *= parts;
  return a;
}

}  // namespace weft::detail::solvers
