#include <charconv>
#include <cmath>

#include "dsl/csv.hpp"
#include "io/common.hpp"
#include "io/csv_cells.hpp"

namespace weft::detail {
namespace {

/// Two doubles, a sign, `j` and a delimiter fit.
constexpr index_t longest_cell = 56;
constexpr index_t piece_cells = 1 << 14;

template <class T>
char* print(char* to, T value) {
  if constexpr (is_complex<T>) {
    to = print(to, value.re);
    if (!std::signbit(value.im)) *to++ = '+';
    to = print(to, value.im);
    *to++ = 'j';
    return to;
  } else if constexpr (is_half<T>) {
    return print(to, static_cast<float>(value));
  } else {
    return std::to_chars(to, to + longest_cell / 2, +value).ptr;
  }
}

/// Cells `first` to `last` of a table, each with the delimiter or the end of line after it.
template <class T>
char* print_cells(char* to, const void* table, index_t first, index_t last, index_t columns, char delimiter) {
  for (index_t column = first % columns; first < last; ++first) {
    to = print(to, static_cast<const T*>(table)[first]);
    column = column + 1 == columns ? 0 : column + 1;
    *to++ = column == 0 ? '\n' : delimiter;
  }
  return to;
}

std::string heading_line(const CsvFormat& format, index_t columns) {
  Cells headings;
  const bool one_line = split_row(format.columns, ',', headings).empty();
  if (!one_line || std::ssize(headings) != columns) {
    fail("save_csv",
         {in_quotes(format.columns), " is not one line of ", columns, " headings with commas between them"});
  }
  std::string line;
  for (const std::string_view heading : headings) {
    const char* const quote = heading.find_first_of("\t;|, \"#") != std::string_view::npos ? "\"" : "";
    line += join({quote, std::string(heading), quote}) + format.delimiter;
  }
  line.back() = '\n';
  return line;
}

}  // namespace

void write_csv(OutputFile& file, NpyType type, const RawTensor& dense, const CsvFormat& format) {
  if (std::string_view(",;|\t ").find(format.delimiter) == std::string_view::npos) {
    fail("save_csv", {"the delimiter must be one of , ; | tab and space, not ", in_quotes({&format.delimiter, 1})});
  }
  const index_t columns = dense.layout.rank() == 2 ? dense.layout.shape[1] : 1;
  const index_t cells = dense.layout.size();
  if (!format.columns.empty()) {
    const std::string line = heading_line(format, columns);
    file.write(line.data(), std::ssize(line));
  }
  decltype(&print_cells<float>) printer = nullptr;
  visit_type(type, [&]<class T>(T) { printer = print_cells<T>; });
  write_pieces(file, ceil_div(cells, piece_cells), [&](index_t piece, std::string& text) {
    const index_t first = piece * piece_cells;
    const index_t last = std::min(first + piece_cells, cells);
    text.resize((last - first) * longest_cell);
    text.resize(printer(text.data(), dense.first(), first, last, columns, format.delimiter) - text.data());
  });
}

void write_csv(const std::string& path, NpyType type, const RawTensor& dense, const CsvFormat& format) {
  replace_file("save_csv", path, [&](OutputFile& file) { write_csv(file, type, dense, format); });
}

}  // namespace weft::detail
