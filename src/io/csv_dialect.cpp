#include "io/csv_dialect.hpp"

#include <algorithm>
#include <numeric>

#include "io/common.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// A comma may be a decimal mark and a space may be padding, so they come last.
constexpr std::string_view usual_delimiters = "\t;|, ";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }
bool is_any_number(std::string_view cell) { return is_number(cell, '.') || is_number(cell, ','); }

std::string_view unsigned_part(std::string_view cell) {
  return cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
}

/// Whether the cell could be a whole number with one mark between its thousands, as `1,234` and `12.500` could.
bool could_be_thousands(std::string_view cell) {
  cell = unsigned_part(cell);
  const std::size_t mark = cell.find_first_of(".,");
  return mark <= 3 && cell.size() == mark + 4 && cell[0] != '0' && is_digits(cell.substr(0, mark)) &&
         is_digits(cell.substr(mark + 1));
}

/// What follows the byte order mark, the skipped lines and Excel's `sep=` line, which may narrow `delimiters`.
std::string_view find_start(const CsvText& file, const CsvOptions& options, std::string_view& delimiters) {
  std::string_view text = file.text;
  const auto refuse = [&](const char* cause) { fail(file.name.c_str(), {cause}); };
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) refuse("is in UTF-16; save it as UTF-8");
  if (text.starts_with("PK\3\4") || text.starts_with("\xD0\xCF\x11\xE0"))
    refuse("is a workbook or a zip archive; export CSV");
  if (text.starts_with("\x1F\x8B")) refuse("is compressed with gzip; unpack it first");
  if (text.substr(0, 1024).find('\0') != nowhere) refuse("is not text in UTF-8: it holds zero bytes");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // the end of file of DOS
  if (text.starts_with("sep=") && text.size() > 4 && options.delimiter == 0) delimiters = text.substr(4, 1);
  for (index_t line = 0; line < options.skip_rows && !text.empty(); ++line) text = next_line(text);
  return text;
}

/// The delimiter under which the first line is all numbers, or else the first that cuts it.
char delimiter_of(std::string_view line, std::string_view delimiters, const CsvOptions& options) {
  if (delimiters.size() == 1) return delimiters[0];
  Cells cells;
  char cutting = 0;
  for (const char delimiter : delimiters) {
    split_row(line, delimiter, cells);
    if (used_width(cells) < 2 || delimiter == options.decimal) continue;
    const auto fits = [&](std::string_view cell) {
      // Between spaces, a comma could as well be a delimiter.
      if (delimiter == ' ' && options.decimal != ',') return is_missing(cell) || is_number(cell, '.');
      return is_missing(cell) || (is_any_number(cell) && !cell.ends_with(','));
    };
    if (std::ranges::all_of(cells, fits)) return delimiter;
    if (cutting == 0) cutting = delimiter;
  }
  if (cutting != 0) return cutting;
  // One column, perhaps with empty ones after it.
  const std::size_t found = line.find_first_of(options.decimal == ',' ? ";|" : ";|,");
  return found != nowhere ? line[found] : options.decimal == ',' ? ';' : ',';
}

/// A title or heading has no number, and does not start like a mistyped one. Some cell must not be empty.
bool is_words(const Cells& cells, char delimiter) {
  const auto first = std::ranges::find_if(cells, [](std::string_view cell) { return !cell.empty(); });
  if (starts_with_error(*first)) return false;
  const std::size_t digit = first->find_first_not_of("+-.,($");
  if ((digit != nowhere && is_digit((*first)[digit])) || std::ranges::all_of(cells, is_missing)) return false;
  // Spaces cut a sentence too, which may well mention a number.
  return delimiter == ' ' ? !is_any_number(*first) : std::ranges::none_of(cells, is_any_number);
}

/// Removes the first row or comment from `text`.
std::string_view take_row(std::string_view& text) {
  const std::string_view row = is_comment(text) ? first_line(text) : first_row(text);
  text = next_line(text.substr(row.size()));
  return row;
}

/// Takes the first line with all of `options.columns` as the headings.
CsvDialect after_headings(const CsvText& file, std::string_view text, std::string_view delimiters,
                          const CsvOptions& options) {
  Cells wanted;
  split_row(options.columns, ',', wanted);
  Cells cells;
  while (!text.empty()) {
    std::string_view line = take_row(text);
    if (is_comment(line)) line.remove_prefix(line.find('#') + 1);  // as NumPy writes headings
    CsvDialect best;
    for (const char delimiter : delimiters) {
      split_row(line, delimiter, cells);
      CsvDialect dialect{text, delimiter, '.', {}, delimiter == ' ' ? used_width(cells) : std::ssize(cells)};
      for (const std::string_view name : wanted) {
        const auto found = std::ranges::find(cells, name);
        if (found == cells.end()) break;
        if (std::ranges::count(cells, name) > 1) file.fail_at(line, -1, {"two columns are called ", in_quotes(name)});
        dialect.columns.push_back(found - cells.begin());
      }
      if (dialect.columns.size() == wanted.size() && dialect.width > best.width) best = dialect;
      if (best.width > 1) break;
    }
    if (best.width > 0) return best;
  }
  fail(file.name.c_str(), {"no line has all of the headings ", in_quotes(options.columns)});
}

/// Under one heading, `1,5` is more likely one number than two.
void check_lone_heading(const CsvText& file, const Cells& headings, const Cells& row) {
  if (used_width(headings) == 1 && headings.size() == 1 && row.size() == 2 && is_digits(unsigned_part(row[0])) &&
      !row[1].empty() && is_number({row[0].begin(), row[1].end()}, ',')) {
    file.fail_at(row[0], -1,
                 {in_quotes({row[0].begin(), row[1].end()}),
                  " under one heading could be one number or two; set decimal or delimiter to ','"});
  }
}

/// Empty cells at the end of the first row are columns only if they have headings, or can be given a value.
index_t width_of(const Cells& headings, const Cells& row, char delimiter, const CsvOptions& options) {
  if (delimiter == ' ') return used_width(row);
  return options.missing ? std::ssize(row) : std::clamp(used_width(headings), used_width(row), std::ssize(row));
}

/// Takes the first line that is not words as the first row.
CsvDialect after_words(const CsvText& file, std::string_view text, std::string_view delimiters,
                       const CsvOptions& options) {
  std::string_view heading;
  const char* start = nullptr;  // of the rows, the first of which may hold no number
  int headings = 0;
  Cells cells;
  while (!text.empty()) {
    const std::string_view line = take_row(text);
    if (is_comment(line)) continue;
    const char delimiter = delimiter_of(line, delimiters, options);
    split_row(line, delimiter, cells);
    if (start == nullptr) start = line.data();
    if (used_width(cells) == 0) continue;
    if (is_words(cells, delimiter)) {
      heading = line;
      start = text.data();
      ++headings;
      continue;
    }
    Cells above;
    split_row(heading, delimiter, above);
    if (delimiter == ',' && delimiters.size() > 1 && options.decimal == 0) check_lone_heading(file, above, cells);
    // A line that is cut as this one is, and has a number, is a row with a mistake.
    if (used_width(above) == used_width(cells) && std::ranges::any_of(above, is_any_number)) start = heading.data();
    CsvDialect dialect{{start, text.end()}, delimiter, '.', {}, width_of(above, cells, delimiter, options)};
    dialect.columns.resize(dialect.width);
    std::iota(dialect.columns.begin(), dialect.columns.end(), 0);
    return dialect;
  }
  if (headings == 0) fail(file.name.c_str(), {"is empty: it has neither numbers nor headings"});
  if (headings > 1) file.fail_at(heading, -1, {"the file ends at ", in_quotes(heading), " without a row of numbers"});
  split_row(heading, delimiter_of(heading, delimiters, options), cells);
  return {text, ',', '.', std::vector<index_t>(used_width(cells)), 0};
}

/// The first cell that can be read in only one way decides.
char decimal_of(const CsvText& file, const CsvDialect& dialect) {
  // Where semicolons delimit, a point often marks thousands. Elsewhere only commas raise the question.
  const bool may_have_commas = dialect.rows.find(dialect.delimiter == ',' ? '"' : ',') != nowhere;
  const bool doubts_points = dialect.delimiter == ';';
  if (!may_have_commas && !(doubts_points && dialect.rows.find('.') != nowhere)) return '.';
  char decimal = 0;
  std::string_view doubtful;
  for_each_csv_row(file, dialect, dialect.rows, [&](const Cells& cells) {
    for (const index_t column : dialect.columns) {
      const std::string_view cell = column < std::ssize(cells) ? cells[column] : "";
      const std::size_t mark = cell.find_first_of(".,");
      if (mark == nowhere || decimal != 0 || !is_number(cell, cell[mark])) continue;
      if (!could_be_thousands(cell)) decimal = cell[mark];
      if (doubtful.empty() && (cell[mark] == ',' || doubts_points)) doubtful = cell;
    }
    return decimal == 0;
  });
  if (decimal != 0 || doubtful.empty()) return decimal != 0 ? decimal : '.';
  file.fail_at(doubtful, -1, {in_quotes(doubtful), " could hold a decimal mark or a mark of thousands; set decimal"});
}

}  // namespace

void CsvText::fail_at(std::string_view place, index_t column, Message cause) const {
  index_t line = 1;
  for (const char* at = text.data(); at < place.data(); ++at) {
    line += *at == '\n' || (*at == '\r' && (at + 1 == text.end() || at[1] != '\n')) ? 1 : 0;
  }
  fail(name.c_str(), {"line ", line, column < 0 ? "" : join({", column ", column + 1}), ": ", join(cause)});
}

index_t used_width(const Cells& cells) {
  index_t width = std::ssize(cells);
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

void check_comment(const CsvText& file, const CsvDialect& dialect, std::string_view rows) {
  Cells cells;
  split_row(first_line(rows), dialect.delimiter, cells);
  const bool reads_first = std::ranges::count(dialect.columns, 0) > 0;
  // Prose has a space after the mark, and a row that is commented out has its number.
  if (cells[0].starts_with("# ") || (dialect.delimiter == ' ' && cells[0] == "#")) return;
  if (reads_first && (dialect.columns.size() == 1 || is_any_number(cells[0].substr(1)))) return;
  const auto fits = [&](index_t column) { return column == 0 || is_any_number(cells[column]); };
  if (std::ssize(cells) >= dialect.width && used_width(cells) <= dialect.width &&
      std::ranges::all_of(dialect.columns, fits)) {
    file.fail_at(cells[0], -1, {in_quotes(cells[0]), " could start a comment or a row; set comments"});
  }
}

bool is_row_of_missing(const CsvDialect& dialect, std::string_view line, const Cells& cells) {
  if (dialect.width == 1) return line.find('"') != nowhere;
  return dialect.fills_cells && std::ssize(cells) >= dialect.width;
}

CsvDialect find_dialect(const CsvText& file, const CsvOptions& options) {
  std::string_view delimiters = options.delimiter != 0 ? std::string_view(&options.delimiter, 1) : usual_delimiters;
  const std::string_view text = find_start(file, options, delimiters);
  CsvDialect dialect = (options.columns.empty() ? after_words : after_headings)(file, text, delimiters, options);
  dialect.fills_cells = options.missing.has_value();
  dialect.comments = options.comments;
  dialect.decimal = options.decimal != 0 ? options.decimal : decimal_of(file, dialect);
  return dialect;
}

}  // namespace weft::detail
