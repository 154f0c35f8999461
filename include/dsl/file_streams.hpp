/// @file
/// Files and pipes whose length is not known in advance.
#pragma once

#include <optional>
#include <string>

#include "dsl/npy.hpp"

namespace weft {

/// A file, a pipe or a device, read once from start to end. Its errors start with its name.
/// @ingroup files
class InputStream {
 public:
  /// The path `-` is standard input. Throws if the path cannot be opened, or names a directory or a terminal.
  explicit InputStream(const std::string& path);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// The path as it was given, or "standard input".
  const std::string& name() const { return name_; }

  /// The bytes read or skipped so far.
  index_t position() const { return position_; }

  /// The bytes left, if this is a regular file. Whatever is added to it after it was opened is not read.
  std::optional<index_t> remaining() const;

  /// Reads `bytes` bytes, or fewer at the end, and returns their number.
  index_t read(void* to, index_t bytes);

  /// Lets up to this many threads share each long read of a regular file. One cannot keep up with a GPU.
  void use_threads(int threads) { threads_ = threads; }

  /// Passes over `bytes` bytes, or all that are left.
  void skip(index_t bytes);

  /// As many as exist of the `bytes` bytes that lie `offset` ahead. They can still be read, so a pipe's are kept in
  /// memory, with all before them.
  std::string peek(index_t offset, index_t bytes);

  /// Throws an `Error` that gives the name and then the parts of `cause`.
  [[noreturn]] void fail(detail::Message cause) const;

 private:
  index_t fetch(index_t offset, char* to, index_t bytes) const;
  index_t fetch_shared(char* to, index_t bytes) const;

  std::string name_;
  int descriptor_ = -1;
  int threads_ = 1;
  index_t position_ = 0;
  index_t start_ = 0;            // in a regular file, which standard input may be partway through
  std::optional<index_t> size_;  // from there on
  std::string ahead_;            // what was peeked from a pipe
};

/// Reads the header of a `.npy` file, and leaves the stream at the first element. Throws as `load_npy` does.
/// @ingroup files
NpyHeader read_npy_header(InputStream& stream);

namespace detail {

/// `NpyWriter` without its types.
class RawNpyWriter {
 public:
  RawNpyWriter(OutputFile& file, NpyType type, const Dims& row_shape, std::optional<index_t> rows);
  void append(const RawTensor& dense);
  void finish();

 private:
  std::string header(index_t rows) const;

  OutputFile* file_;
  NpyType type_;
  Dims shape_;  // of what has been appended
  std::optional<index_t> promised_rows_;
};

}  // namespace detail

/// Writes a `.npy` file of `Rank` axes in pieces along the first, so that it need not fit in memory.
/// @ingroup files
template <class T, int Rank>
class NpyWriter {
 public:
  /// `row_shape` has the other axes. `file` must be empty, and outlive the writer.
  ///
  /// The header holds the number of rows, and a pipe cannot go back to it. So this throws for a pipe without `rows`.
  NpyWriter(OutputFile& file, const Shape<Rank - 1>& row_shape, std::optional<index_t> rows = {})
      : writer_(file, detail::npy_type<T>(), row_shape, rows) {}

  /// Adds rows of any strides, in any memory.
  void append(const Tensor<const T, Rank>& rows) { writer_.append(detail::raw(detail::dense_on_host(rows))); }

  /// Completes the header, after which the caller commits the file. Throws if `rows` was given and proved wrong.
  void finish() { writer_.finish(); }

 private:
  detail::RawNpyWriter writer_;
};

}  // namespace weft
