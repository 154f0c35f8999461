#include "io/deflate.hpp"

#include <vector>

#include "host/parallel.hpp"
#include "io/common.hpp"
#include "io/deflate_piece.hpp"

namespace weft::detail {
namespace {

/// Pieces are deflated apart. They are long beside the window of 32 KiB, so little is lost.
constexpr index_t piece_bytes = 1 << 20;

}  // namespace

std::uint32_t extend_crc(std::uint32_t crc, std::string_view bytes) {
  if (bytes.empty()) return crc;
  const int threads = threads_for(std::ssize(bytes), copying_share);
  const index_t share = ceil_div<index_t>(std::ssize(bytes), threads);
  const auto part = [&](index_t i) { return bytes.substr(i * share, share); };
  std::vector<uLong> sums(threads);
  parallel_ranges(threads, threads, [&](index_t first, index_t last) {
    for (index_t i = first; i < last; ++i) sums[i] = crc32_z(0, as_zlib_bytes(part(i)), part(i).size());
  });
  uLong total = crc;
  for (int i = 0; i < threads; ++i) total = crc32_combine(total, sums[i], std::ssize(part(i)));
  return static_cast<std::uint32_t>(total);
}

index_t write_deflated(OutputFile& file, std::string_view head, std::string_view body) {
  const index_t pieces = std::max<index_t>(ceil_div(std::ssize(body), piece_bytes), 1);
  return write_pieces(file, pieces, [&](index_t i, std::string& to) {
    const std::string_view piece = body.substr(i * piece_bytes, piece_bytes);
    deflate_piece(i == 0 ? std::string(head).append(piece) : piece, i + 1 == pieces, to);
  });
}

std::vector<std::string> zlib_stream_of(std::string_view bytes) {
  const index_t count = ceil_div(std::ssize(bytes), piece_bytes);
  std::vector<std::string> pieces(count + 2);
  pieces.front() = "\x78\x9C";  // deflate with a window of 32 KiB, at the default level
  parallel_ranges(threads_for(std::ssize(bytes), parsing_share), count, [&](index_t first, index_t last) {
    std::string roomy;
    for (index_t i = first; i < last; ++i) {
      deflate_piece(bytes.substr(i * piece_bytes, piece_bytes), i + 1 == count, roomy);
      pieces[i + 1] = roomy;
    }
  });
  const uLong sum = adler32_z(1, as_zlib_bytes(bytes), bytes.size());
  for (const unsigned shift : {24U, 16U, 8U, 0U}) pieces.back() += static_cast<char>(sum >> shift);
  return pieces;
}

Inflater::Inflater(const InputFile& file, index_t offset, index_t bytes, Wrapper wrapper)
    : file_(file),
      offset_(offset),
      end_(offset + bytes),
      status_(inflateInit2(&stream_, wrapper == Wrapper::zlib ? MAX_WBITS : -MAX_WBITS)) {
  if (status_ != Z_OK) fail("zlib", {zError(status_)});
}

Inflater::~Inflater() { inflateEnd(&stream_); }

index_t Inflater::read(char* to, index_t bytes) {
  constexpr index_t shortest_input = 1 << 12;
  index_t done = 0;
  while (done < bytes && status_ == Z_OK) {
    const index_t wanted = std::min(bytes - done, piece_bytes);
    if (stream_.avail_in == 0) {
      input_.resize(std::min(end_ - offset_, std::max(wanted, shortest_input)));
      file_.read(offset_, input_.data(), std::ssize(input_));
      offset_ += std::ssize(input_);
      stream_.next_in = as_zlib_bytes(input_);
      stream_.avail_in = static_cast<uInt>(input_.size());
    }
    stream_.next_out = reinterpret_cast<Bytef*>(to + done);
    stream_.avail_out = static_cast<uInt>(wanted);
    status_ = inflate(&stream_, Z_NO_FLUSH);
    done += wanted - stream_.avail_out;
  }
  return done;
}

bool Inflater::ends_here() {
  char more = 0;
  return read(&more, 1) == 0 && status_ == Z_STREAM_END;
}

}  // namespace weft::detail
