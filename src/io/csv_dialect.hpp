/// @file
/// Working out how a table is written, and where its numbers start.
#pragma once

#include "dsl/csv.hpp"
#include "io/csv_cells.hpp"

namespace weft::detail {

/// A whole file, for errors that point into it.
struct CsvText {
  std::string name;
  std::string_view text;

  /// Throws, with the line of `place` and, unless it is negative, the column that counts from 0.
  [[noreturn]] void fail_at(std::string_view place, index_t column, Message cause) const;
};

struct CsvDialect {
  std::string_view rows;  ///< From the first row of numbers on.
  char delimiter = ',';
  char decimal = '.';
  std::vector<index_t> columns;  ///< The cells to read from each row.
  index_t width = 0;             ///< Cells past this many must be empty.
};

/// Throws for a file that is not text, is empty, has several lines but no numbers, or could be read in two ways.
CsvDialect find_dialect(const CsvText& file, const CsvOptions& options);

/// The cells up to the last that is not empty.
index_t used_width(const Cells& cells);

/// Calls `visit(cells)` for each row but comments and empty ones, until it returns false.
template <class Visit>
void for_each_csv_row(std::string_view rows, char delimiter, const Visit& visit) {
  Cells cells;
  while (!rows.empty()) {
    if (is_comment(rows)) {
      rows = next_line(rows);
      continue;
    }
    rows = split_row(rows, delimiter, cells);
    if (used_width(cells) > 0 && !visit(cells)) return;
  }
}

}  // namespace weft::detail
