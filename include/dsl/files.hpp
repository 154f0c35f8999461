/// @file
/// Files that are read with every length checked, and written whole or not at all.
#pragma once

#include <string>

#include "kernels/core/error.hpp"

namespace weft {

/// A regular file, open for reading at any offset. Its errors start with its path.
/// @ingroup files
class InputFile {
 public:
  /// Throws if the path cannot be opened, or names a directory, a pipe, a device or an empty file.
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// The path as it was given.
  const std::string& path() const { return path_; }

  /// The length in bytes.
  index_t size() const { return size_; }

  /// Throws unless the file holds `bytes` bytes at `offset`. Call it before allocating what a header asks for.
  void require(index_t offset, index_t bytes) const;

  /// Reads exactly `bytes` bytes, or throws.
  void read(index_t offset, void* to, index_t bytes) const;

  /// The `bytes` bytes at `offset`, or as many of them as exist.
  std::string peek(index_t offset, index_t bytes) const;

  /// Throws an `Error` that gives the path and then the parts of `cause`.
  [[noreturn]] void fail(detail::Message cause) const;

 private:
  std::string path_;
  int descriptor_ = -1;
  index_t size_ = 0;
};

/// A file that appears, or replaces an older one, only when it is committed. Its errors start with its path.
///
/// A symbolic link is followed, and a replaced file keeps its permissions. Devices, pipes and `/dev/stdout` cannot be
/// replaced, so they are written directly. To change several files or none, `finish` each and then `commit` each.
/// @ingroup files
class OutputFile {
 public:
  /// Throws if the path cannot be written, so that a program can find out before it computes.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Discards whatever has not been committed.
  ~OutputFile();

  /// The path as it was given.
  const std::string& path() const { return path_; }

  /// Appends bytes.
  void write(const void* from, index_t bytes);

  /// Whether `rewrite_start` works, which it does not for pipes, terminals and files that are open for appending.
  bool can_rewrite();

  /// Replaces the first bytes that were written.
  void rewrite_start(const void* from, index_t bytes);

  /// Ends the writing. It does everything that can fail for lack of space, and leaves the path as it was.
  void finish();

  /// Finishes, and puts the file in place in one step.
  void commit();

  /// Throws an `Error` that gives the path and then the parts of `cause`.
  [[noreturn]] void fail(detail::Message cause) const;

 private:
  void check(bool succeeded) const;
  void open_temporary();
  int descriptor();
  void discard() noexcept;

  std::string path_;
  std::string target_;     // the path with its links followed; empty when writing directly
  std::string temporary_;  // empty while the temporary file has no name
  int descriptor_ = -1;
  index_t written_ = 0;
  bool finished_ = false;
};

}  // namespace weft
