/// @file
/// Working out how a table is written, and where its numbers start.
#pragma once

#include <utility>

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
  std::string_view rows;  ///< What follows the titles and headings.
  char delimiter = ',';
  char decimal = '.';
  std::vector<index_t> columns;  ///< The cells to read from each row.
  index_t width = 0;             ///< Cells past this many must be empty.
  bool fills_cells = false;      ///< Whether empty cells have a value.
  std::optional<bool> comments{};
};

/// Throws for a file that is not text, is empty, has several lines but no numbers, or could be read in two ways.
CsvDialect find_dialect(const CsvText& file, const CsvOptions& options);

/// The cells up to the last that is not empty.
index_t used_width(const Cells& cells);

/// Throws if the comment at the start of `rows` could as well be a row whose first cell starts with `#`.
void check_comment(const CsvText& file, const CsvDialect& dialect, std::string_view rows);

/// Whether a line of empty cells is a row of missing values, as pandas writes one, and not a gap.
bool is_row_of_missing(const CsvDialect& dialect, std::string_view line, const Cells& cells);

/// Calls `visit(cells)` for each row but comments and gaps, until it returns false.
template <class Visit>
void for_each_csv_row(const CsvText& file, const CsvDialect& dialect, std::string_view rows, const Visit& visit) {
  Cells cells;
  while (!rows.empty()) {
    if (is_comment(rows) && dialect.comments.value_or(true)) {
      if (!dialect.comments) check_comment(file, dialect, rows);
      rows = next_line(rows);
      continue;
    }
    const std::string_view row = std::exchange(rows, split_row(rows, dialect.delimiter, cells));
    if ((used_width(cells) > 0 || is_row_of_missing(dialect, first_line(row), cells)) && !visit(cells)) return;
  }
}

}  // namespace weft::detail
