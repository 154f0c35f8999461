/// @file
/// Deflate and its checksum, through zlib.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>
#include <vector>

#include "dsl/files.hpp"

namespace weft::detail {

/// Deflate cannot shrink anything by more than this.
inline constexpr index_t highest_deflate_ratio = 1032;

/// The CRC-32 of what `crc` covers followed by `bytes`.
std::uint32_t extend_crc(std::uint32_t crc, std::string_view bytes);

/// Appends `head` and `body` as one bare deflate stream, and returns its length. Threads do not change the result.
index_t write_deflated(OutputFile& file, std::string_view head, std::string_view body);

/// The same for a stream in memory, in zlib's wrapper, as pieces that follow one another. `bytes` is not empty.
std::vector<std::string> zlib_stream_of(std::string_view bytes);

/// Reads a deflate stream that lies in part of a file.
class Inflater {
 public:
  enum class Wrapper : std::uint8_t { none, zlib };

  Inflater(const InputFile& file, index_t offset, index_t bytes, Wrapper wrapper);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Returns the number of bytes, which falls short at the end of the stream or at damage.
  index_t read(char* to, index_t bytes);

  /// Whether the stream ends here, and passes its wrapper's check.
  bool ends_here();

 private:
  const InputFile& file_;
  index_t offset_;
  index_t end_;
  std::string input_;
  z_stream stream_{};
  int status_;
};

}  // namespace weft::detail
