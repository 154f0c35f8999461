/// @file
/// One piece of a bare deflate stream, so that threads can compress the pieces apart.
/// It is inline, because the programs write PNG files with it even when the library is built without zlib.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <string>
#include <string_view>

#include "kernels/core/error.hpp"

namespace weft::detail {

inline Bytef* as_zlib_bytes(std::string_view bytes) {
  return reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
}

/// The defaults are zlib's.
struct DeflateEffort {
  int level = Z_DEFAULT_COMPRESSION;
  int memory_level = 8;
  int strategy = Z_DEFAULT_STRATEGY;
};

/// A piece that is not the last ends on a byte, so that another can follow it.
inline void deflate_piece(std::string_view piece, bool last, std::string& to, const DeflateEffort& effort = {}) {
  constexpr uLong flush_bytes = 16;
  z_stream stream{};
  // Setting up the full 256 KiB of tables takes longer than deflating a short piece. The window has 262 bytes to spare.
  const auto bits = static_cast<int>(std::bit_width(piece.size() + 262));
  const int memory_level = std::min(bits - 6, effort.memory_level);
  int status =
      deflateInit2(&stream, effort.level, Z_DEFLATED, -std::min(bits, MAX_WBITS), memory_level, effort.strategy);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, deflateEnd);
  to.resize(deflateBound(&stream, piece.size()) + flush_bytes);
  stream.next_in = as_zlib_bytes(piece);
  stream.avail_in = static_cast<uInt>(piece.size());
  stream.next_out = as_zlib_bytes(to);
  stream.avail_out = static_cast<uInt>(to.size());
  if (status == Z_OK) status = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  if (status != (last ? Z_STREAM_END : Z_OK) || stream.avail_out == 0) fail("zlib", {zError(status)});
  to.resize(stream.total_out);
}

}  // namespace weft::detail
