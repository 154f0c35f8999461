// Strips of the picture are compressed on all cores, which libpng cannot do. Each ends on a byte and refers to nothing
// before it, so in order they are one zlib stream.
#include "common/png.hpp"

#include <zlib.h>

#include <algorithm>
#include <deque>
#include <future>
#include <string>
#include <vector>

#include "dsl/executors.hpp"
#include "io/deflate_piece.hpp"

namespace app {
namespace {

using weft::index_t;
using Bytes = std::vector<std::uint8_t>;

constexpr index_t strip_bytes = 1 << 20;

std::string big_endian(std::uint64_t word) {
  return {static_cast<char>(word >> 24U), static_cast<char>(word >> 16U), static_cast<char>(word >> 8U),
          static_cast<char>(word)};
}

std::string chunk(const char* type, const std::string& content) {
  const std::string body = type + content;
  return big_endian(content.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Stores a filter's number, and then each byte less the filter's guess from its neighbours. The average suits
/// speckle. In a figure most pixels are like the one above or the one before, and Paeth's filter picks which.
void filter_row(std::uint8_t* to, const std::uint8_t* row, const std::uint8_t* above, index_t width, index_t colours) {
  constexpr std::uint8_t average = 3;
  constexpr std::uint8_t paeth = 4;
  const auto store = [&](std::uint8_t filter, const auto& guess) {
    *to++ = filter;
    for (index_t k = 0; k < colours; ++k) to[k] = static_cast<std::uint8_t>(row[k] - guess(0, above[k], 0));
    for (index_t k = colours; k < width; ++k) {
      to[k] = static_cast<std::uint8_t>(row[k] - guess(row[k - colours], above[k], above[k - colours]));
    }
  };
  if (colours == 1) return store(average, [](int left, int up, int /*corner*/) { return (left + up) / 2; });
  store(paeth, [](int left, int up, int corner) {
    const auto miss = [&](int value) { return std::abs(left + up - corner - value); };
    return std::min({left, up, corner}, [&](int a, int b) { return miss(a) < miss(b); });
  });
}

struct Strip {
  std::string chunk;
  uLong checksum;  ///< Of the bytes before compression.
  index_t length;  ///< Likewise.
};

Strip encode(const weft::Shape<3>& shape, const Painter& paint, index_t top, index_t rows) {
  const index_t width = shape[1] * shape[2];
  // The filters look one row up, and above the picture all is zero.
  Bytes pixels((rows + 1) * width);
  const index_t blank = top == 0 ? 1 : 0;
  paint(top - 1 + blank, weft::view(pixels.data() + blank * width, weft::Shape<2>{rows + 1 - blank, width}));
  Bytes filtered(rows * (width + 1));
  for (index_t i = 0; i < rows; ++i) {
    filter_row(&filtered[i * (width + 1)], &pixels[(i + 1) * width], &pixels[i * width], width, shape[2]);
  }
  // Speckle and noise do not repeat, so searching for more than runs would cost time and save nothing.
  std::string packed;
  weft::detail::deflate_piece({reinterpret_cast<const char*>(filtered.data()), filtered.size()}, top + rows == shape[0],
                              packed, {Z_BEST_SPEED, MAX_MEM_LEVEL, Z_RLE});
  return {chunk("IDAT", packed), adler32_z(1, filtered.data(), filtered.size()), std::ssize(filtered)};
}

}  // namespace

void write_png(weft::OutputFile& file, const weft::Shape<3>& shape, const Painter& paint) {
  const auto put = [&](const std::string& bytes) { file.write(bytes.data(), std::ssize(bytes)); };
  const index_t height = shape[0];
  const std::string form{8, shape[2] == 1 ? '\0' : '\2', 0, 0, 0};  // bits, grey or RGB, and the standard methods
  const std::string zlib_header = "\x78\x01";
  put("\x89PNG\r\n\x1a\n" + chunk("IHDR", big_endian(shape[1]) + big_endian(height) + form) +
      chunk("IDAT", zlib_header));

  const index_t strip_rows = std::max<index_t>(strip_bytes / (shape[1] * shape[2]), 4);
  const int threads = weft::Host{}.threads();
  std::deque<std::future<Strip>> strips;
  uLong checksum = 1;
  for (index_t top = 0; top < height || !strips.empty(); strips.pop_front()) {
    for (; top < height && std::ssize(strips) <= threads; top += strip_rows) {
      const index_t rows = std::min(strip_rows, height - top);
      strips.push_back(std::async(std::launch::async, [&, top, rows] { return encode(shape, paint, top, rows); }));
    }
    const Strip strip = strips.front().get();
    put(strip.chunk);
    checksum = adler32_combine(checksum, strip.checksum, strip.length);
  }
  put(chunk("IDAT", big_endian(checksum)) + chunk("IEND", ""));
}

void write_png(weft::OutputFile& file, const weft::Tensor<const std::uint8_t, 3>& picture) {
  write_png(file, picture.shape(), [&](index_t top, const weft::Tensor<std::uint8_t, 2>& rows) {
    std::copy_n(&picture(top, 0, 0), rows.size(), rows.data());
  });
}

}  // namespace app
