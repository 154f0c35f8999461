/// @file
/// Runs a step over every entry of a batch of matrices, on either executor.
#pragma once

#include "gpu/for_each.hpp"
#include "kernels/math/complex_functions.hpp"
#include "kernels/math/promotion.hpp"
#include "linalg/stack.hpp"

namespace weft::detail::solvers {

template <class Step>
concept SkipsMatrices = requires(const Step& step) { step.skips(index_t{}); };

template <class Step>
struct EachEntry {
  static constexpr const char* name = Step::name;
  Step step;
  index_t rows;
  Divider<std::uint64_t> threads;  ///< For each column.
  Divider<std::uint64_t> columns;

  WEFT_INLINE void run(index_t matrix, index_t column, index_t first_row, index_t spacing) const {
    if constexpr (SkipsMatrices<Step>) {
      if (step.skips(matrix)) return;
    }
    for (index_t row = first_row; row < rows; row += spacing) step(matrix, row, column);
  }

  WEFT_INLINE void operator()(index_t flat) const {
    const std::uint64_t line = threads.quotient(flat);
    const std::uint64_t matrix = columns.quotient(line);
    run(static_cast<index_t>(matrix), static_cast<index_t>(line - matrix * columns.divisor),
        static_cast<index_t>(flat - line * threads.divisor), static_cast<index_t>(threads.divisor));
  }
};

/// Calls `step(matrix, row, column)`, with neighbouring threads or iterations going down a column. A step may have
/// `skips(matrix)`, for the matrices that it would leave as they are.
template <class Step>
void for_each_entry(const Evaluation& evaluation, const Extents& a, const Step& step) {
  const index_t lines = a.batch.product() * a.columns;
  if (lines == 0 || a.rows == 0) return;
  // Where there are many entries, a GPU's thread takes several, which then share the work of finding their column.
  const index_t share = lesser<index_t>(lines * a.rows >> 19, 16);
  const index_t fewest = lesser<index_t>(a.rows, 8);
  const index_t threads = share > 1 ? lesser(ceil_div(a.rows, share * fewest) * fewest, a.rows) : a.rows;
  const EachEntry<Step> job{step, a.rows, Divider<std::uint64_t>(threads), Divider<std::uint64_t>(a.columns)};
  if (run_unless_on_host(evaluation, Step::name, lines * threads, job)) return;
  share_among_threads(evaluation, lines, a.rows, [&](index_t first, index_t last) {
    const EachEntry<Step> own = job;  // which no store can alias
    const index_t columns = a.columns;
    for (index_t line = first, matrix = first / columns, column = first % columns; line < last; ++line) {
      own.run(matrix, column, 0, 1);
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
