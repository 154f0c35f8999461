/// @file
/// Cutting text into rows and cells, and reading a cell's number.
#pragma once

#include <string_view>
#include <vector>

#include "dsl/npy.hpp"

namespace weft::detail {

using Cells = std::vector<std::string_view>;

/// Fills `cells` from the first row of `text`, without their quotes and padding, and returns the rows after it.
/// An unclosed quote stays in its cell, which then runs to the end.
std::string_view split_row(std::string_view text, char delimiter, Cells& cells);

/// The lines after the first. A line ends in LF, CR or both.
std::string_view next_line(std::string_view text);

/// The text up to the first line end.
std::string_view first_line(std::string_view text);

/// The same, but a spreadsheet's wrapped cell, whose line ends are within quotes, does not end it.
std::string_view first_row(std::string_view text);

/// Whether a cell starts with a quote that is not closed where it should be, so that it has taken in later lines.
bool has_open_quote(std::string_view cell);

/// Whether the text starts with one of a spreadsheet's error values, such as `#DIV/0!`.
bool starts_with_error(std::string_view text);

/// Whether the first line starts with `#`, and is not a spreadsheet's mark for a failed cell.
bool is_comment(std::string_view text);

/// Whether the cell is empty, or one of the usual words for no value.
bool is_missing(std::string_view cell);

/// Stores the cell's value, or returns false if it has none of that type.
using CellParser = bool (*)(std::string_view cell, char decimal, void* to);

CellParser parser_for(NpyType type);

/// Whether the cell holds a real or complex number, or a truth value.
bool is_number(std::string_view cell, char decimal);

}  // namespace weft::detail
