/// @file
/// Tables of numbers as text.
#pragma once

#include <optional>
#include <string>

#include "dsl/npy.hpp"

namespace weft {

/// What `load_csv` cannot, or should not, work out from the file.
/// @ingroup files
struct CsvOptions {
  /// The headings of the columns to read, in order and with commas between them. Other columns may then hold anything.
  std::string columns{};
  index_t skip_rows = 0;            ///< Lines to pass over first. Titles and headings in words need none.
  char delimiter = 0;               ///< A space stands for any run of spaces and tabs.
  char decimal = 0;                 ///< A point or a comma.
  std::optional<double> missing{};  ///< The value of an empty cell, `NA`, `N/A`, `#N/A` or `null`.
  std::optional<bool> comments{};   ///< Whether a line among the rows that starts with `#` is a comment.
};

/// How `save_csv` lays out a table.
/// @ingroup files
struct CsvFormat {
  std::string columns{};  ///< A heading for each column, with commas between them.
  char delimiter = ',';   ///< A comma, a semicolon, a bar, a tab or a space.
};

namespace detail {

NpyArray read_csv(const std::string& path, NpyType type, int rank, const CsvOptions& options);
void write_csv(OutputFile& file, NpyType type, const RawTensor& dense, const CsvFormat& format);
void write_csv(const std::string& path, NpyType type, const RawTensor& dense, const CsvFormat& format);

template <class Destination, class E>
void save_table(Destination& to, const E& x, const CsvFormat& format) {
  static_assert(E::rank == 1 || E::rank == 2, "weft: save_csv writes a vector or a matrix; reshape() other tensors");
  write_csv(to, npy_type<typename E::value_type>(), raw(dense_on_host(x)), format);
}

}  // namespace detail

/// Reads a table of numbers from a file, a pipe or `-` into host memory. `Rank` 1 takes a single column or row.
///
/// It finds the delimiter and the decimal mark, and passes over titles, headings, comments and empty rows. Anything
/// else that is not a value of type `T`, or could be read in two ways, throws with its line and column.
/// @ingroup files
template <class T, int Rank = 2>
Tensor<T, Rank> load_csv(const std::string& path, const CsvOptions& options = {}) {
  static_assert(Rank == 1 || Rank == 2, "weft: load_csv reads a vector or a matrix");
  return detail::read_csv(path, detail::npy_type<std::remove_const_t<T>>(), Rank, options).template tensor<T, Rank>();
}

/// Writes a matrix, or a vector as a column, in the fewest digits that read back exactly.
/// After a failure, the path is as it was.
/// @ingroup files
template <Expression E>
void save_csv(const std::string& path, const E& x, const CsvFormat& format = {}) {
  detail::save_table(path, x, format);
}

/// The same, into a file that the caller commits.
/// @ingroup files
template <Expression E>
void save_csv(OutputFile& file, const E& x, const CsvFormat& format = {}) {
  detail::save_table(file, x, format);
}

}  // namespace weft
