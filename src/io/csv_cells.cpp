#include "io/csv_cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "io/common.hpp"

namespace weft::detail {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view typeset_minus = "\xE2\x88\x92";

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

std::string_view trimmed(std::string_view cell) {
  while (!cell.empty() && (is_blank(cell.front()) || cell.starts_with(no_break_space))) {
    cell.remove_prefix(is_blank(cell.front()) ? 1 : no_break_space.size());
  }
  while (!cell.empty() && (is_blank(cell.back()) || cell.ends_with(no_break_space))) {
    cell.remove_suffix(is_blank(cell.back()) ? 1 : no_break_space.size());
  }
  return cell;
}

/// Past the quote that closes the one at `at`. Two in a row stand for one.
const char* past_quotes(const char* at, const char* end) {
  while (at != end && *at == '"') {
    at = std::find(at + 1, end, '"');
    if (at != end) ++at;
  }
  return at;
}

/// The first delimiter or line end. Numbers are too short for `memchr`, so this tests eight bytes at a time.
const char* find_cell_end(const char* at, const char* end, char delimiter) {
  const char other = delimiter == ' ' ? '\t' : delimiter;
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    const auto matches = [word](unsigned char c) { return ((word ^ c * ones) - ones) & ~(word ^ c * ones); };
    const std::uint64_t found = (matches(delimiter) | matches(other) | matches('\n') | matches('\r')) & ones << 7U;
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  return std::find_if(at, end, [&](char c) { return c == delimiter || c == other || ends_line(c); });
}

bool equals_ignoring_case(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

template <class T>
std::errc read_whole_cell(std::string_view cell, T& value) {
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return end == cell.data() + cell.size() ? error : std::errc::invalid_argument;
}

template <class T>
bool parse_real(std::string_view cell, char decimal, T& value) {
  // For `long double`, libstdc++ 12 may read on to a zero byte, which only the copy below has.
  if (Real<T> && decimal == '.' && read_whole_cell(cell, value) == std::errc{}) return true;
  // The rarer spellings go through a copy.
  std::string plain(cell);
  if (plain.starts_with(typeset_minus)) plain.replace(0, typeset_minus.size(), 1, '-');
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  for (char& c : plain) {
    if (c == '.' && decimal != '.') return false;
    c = c == decimal ? '.' : c == 'D' || c == 'd' ? 'e' : c;  // Fortran's exponent
  }
  const std::errc error = read_whole_cell(plain, value);
  // A number too small for the type rounds to zero.
  if (long double wide = 0; error == std::errc::result_out_of_range && read_whole_cell(plain, wide) == std::errc{}) {
    value = std::fabs(wide) < 1 ? static_cast<T>(wide) : 0;
    return std::fabs(wide) < 1;
  }
  return error == std::errc{};
}

/// `1+2j`, `(1+2j)`, `1 + 2i`, `2j` or `1`.
template <class T>
bool parse_complex(std::string_view cell, char decimal, Complex<T>& value) {
  if (cell.starts_with('(') && cell.ends_with("j)")) cell = trimmed(cell.substr(1, cell.size() - 2));
  value = {};
  if (!cell.ends_with('j') && !cell.ends_with('i')) return parse_real(cell, decimal, value.re);
  cell.remove_suffix(1);
  std::size_t sign = cell.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 0 && (cell[sign - 1] == 'e' || cell[sign - 1] == 'E')) {
    sign = cell.find_last_of("+-", sign - 1);
  }
  if (sign == std::string_view::npos || sign == 0) return parse_real(cell, decimal, value.im);
  if (!parse_real(trimmed(cell.substr(0, sign)), decimal, value.re)) return false;
  if (!parse_real(trimmed(cell.substr(sign + 1)), decimal, value.im)) return false;
  value.im = cell[sign] == '-' ? -value.im : value.im;
  return true;
}

template <class T>
bool parse_cell(std::string_view cell, char decimal, void* to) {
  T& value = *static_cast<T*>(to);
  if constexpr (is_complex<T>) {
    return parse_complex(cell, decimal, value);
  } else if constexpr (Real<T>) {
    return parse_real(cell, decimal, value);
  } else if constexpr (is_half<T>) {
    double wide = 0;
    const bool parsed = parse_real(cell, decimal, wide);
    value = T(wide);
    return parsed && std::isinf(static_cast<float>(value)) == std::isinf(wide);
  } else {
    if constexpr (std::is_same_v<T, bool>) {
      value = cell == "1" || equals_ignoring_case(cell, "true");
      if (value || cell == "0" || equals_ignoring_case(cell, "false")) return true;
    } else if (read_whole_cell(cell, value) == std::errc{}) {
      return true;
    }
    long double wide = 0;  // NumPy writes 3 as 3.000000000000000000e+00
    if (!parse_real(cell, decimal, wide) || !is_whole_value<T>(wide)) return false;
    value = static_cast<T>(wide);
    return true;
  }
}

}  // namespace

std::string_view split_row(std::string_view text, char delimiter, Cells& cells) {
  cells.clear();
  const char* at = text.data();
  const char* const end = at + text.size();
  for (bool more = true; more;) {
    while (at != end && is_blank(*at) && (*at != delimiter || delimiter == ' ')) ++at;
    const char* const start = at;
    at = find_cell_end(past_quotes(at, end), end, delimiter);
    std::string_view cell = trimmed({start, at});
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') cell = trimmed(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    more = at != end && !ends_line(*at);
    if (more) ++at;
  }
  return next_line({at, end});
}

std::string_view first_line(std::string_view text) { return {text.begin(), std::ranges::find_if(text, ends_line)}; }

std::string_view first_row(std::string_view text) {
  const auto bounds_cell = [](char c) { return std::string_view("\t;|,\r\n").find(c) != std::string_view::npos; };
  const char* at = text.begin();
  while (at != text.end() && !ends_line(*at)) {
    const bool opens = *at == '"' && (at == text.begin() || bounds_cell(at[-1]));
    const char* const past = opens ? past_quotes(at, text.end()) : at;
    at = opens && past != text.end() && bounds_cell(*past) ? past : at + 1;
  }
  return {text.begin(), at};
}

std::string_view next_line(std::string_view text) {
  text.remove_prefix(first_line(text).size());
  return text.substr(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
}

bool starts_with_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  // Spreadsheets translate them, but keep the capitals and the last mark.
  const auto in_name = [](unsigned char c) { return (c >= 'A' && c <= 'Z') || c == '/' || c == '0' || c > 127; };
  const std::string_view name{text.begin() + 1, std::find_if_not(text.begin() + 1, text.end(), in_name)};
  const std::string_view rest = text.substr(1 + name.size());
  return name == "N/A" || name == "NV" || name == "N/D" ||
         (!name.empty() && (rest.starts_with('!') || rest.starts_with('?')));
}

bool is_comment(std::string_view text) {
  while (!text.empty() && text.front() == ' ') text.remove_prefix(1);
  return text.starts_with('#') && !starts_with_error(text);
}

bool has_open_quote(std::string_view cell) {
  // Within quotes that `split_row` has removed, the others come in pairs.
  return cell.starts_with('"') && cell.find_first_not_of('"') % 2 == 1 && std::ranges::any_of(cell, ends_line);
}

bool is_missing(std::string_view cell) {
  const auto equals = [&](std::string_view word) { return equals_ignoring_case(cell, word); };
  return std::ranges::any_of(std::array{"", "na", "n/a", "#n/a", "null"}, equals);
}

CellParser parser_for(NpyType type) {
  CellParser parser = nullptr;
  visit_type(type, [&]<class T>(T) { parser = parse_cell<T>; });
  return parser;
}

bool is_number(std::string_view cell, char decimal) {
  cf64 number;
  bool truth = false;
  return parse_cell<cf64>(cell, decimal, &number) || parse_cell<bool>(cell, decimal, &truth);
}

}  // namespace weft::detail
