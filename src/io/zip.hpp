/// @file
/// As much of the zip format as `.npz` files need: stored and deflated entries, of any size.
///
/// The libraries for it go back in their output to patch headers, which a pipe does not allow.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/deflate.hpp"

namespace weft::detail {

namespace zip {

inline constexpr std::string_view local_header = "PK\3\4";
inline constexpr std::string_view data_descriptor = "PK\7\10";
inline constexpr std::string_view central_header = "PK\1\2";
inline constexpr std::string_view directory_end = "PK\5\6";
inline constexpr std::string_view wide_directory_end = "PK\6\6";
inline constexpr std::string_view wide_directory_locator = "PK\6\7";

inline constexpr int stored = 0;
inline constexpr int deflated = 8;

/// A field of 32 bits holds this if its value is in the zip64 extension, whose number follows.
inline constexpr index_t widened = 0xFFFFFFFF;
inline constexpr int zip64_extension = 1;

}  // namespace zip

struct ZipEntry {
  std::string name;  ///< Only ever text: nothing is extracted.
  bool encrypted = false;
  int method = zip::stored;
  std::uint32_t crc = 0;
  index_t packed_bytes = 0;
  index_t bytes = 0;
  index_t offset = 0;  ///< Of its local header.
};

/// Throws unless the file is a zip archive whose entries lie within it and apart.
std::vector<ZipEntry> read_zip_directory(const InputFile& file);

/// Reads one entry from start to end.
class ZipEntryReader {
 public:
  /// Errors start with `name`. Throws for an entry that cannot be read, or cannot be as long as it claims.
  ZipEntryReader(const InputFile& file, const ZipEntry& entry, std::string name);

  /// As many as exist of the bytes at `offset`. It consumes them, and all before them.
  std::string peek(index_t offset, index_t bytes);

  /// Reads all that has not been consumed, and checks the entry's sum.
  void read_rest(char* to);

 private:
  void read(char* to, index_t bytes);

  const InputFile& file_;
  const ZipEntry& entry_;
  std::string name_;
  index_t data_offset_ = 0;
  std::string consumed_;
  std::optional<Inflater> inflater_;
};

/// Writes an archive from start to end, always with zip64's long fields.
class ZipWriter {
 public:
  explicit ZipWriter(OutputFile& file) : file_(file) {}

  /// An entry that holds `head` and then `body`.
  void add(const std::string& name, std::string_view head, std::string_view body, int method);

  void finish();

 private:
  void write(std::string_view bytes);

  OutputFile& file_;
  index_t position_ = 0;
  index_t entries_ = 0;
  std::string directory_;
};

}  // namespace weft::detail
