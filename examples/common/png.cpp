#include "common/png.hpp"

#include <png.h>
#include <zlib.h>

#include <csetjmp>
#include <exception>
#include <string>
#include <vector>

namespace app {
namespace {

using weft::index_t;
using Picture = weft::Tensor<const std::uint8_t, 3>;

/// Exceptions must not cross libpng's C frames, so its callbacks leave their failures here.
struct Destination {
  weft::OutputFile& file;
  std::exception_ptr write_error;
  std::string png_error;
};

void append(png_structp png, png_bytep bytes, std::size_t count) {
  auto& destination = *static_cast<Destination*>(png_get_io_ptr(png));
  try {
    destination.file.write(bytes, static_cast<index_t>(count));
  } catch (...) {
    destination.write_error = std::current_exception();
  }
  if (destination.write_error) png_longjmp(png, 1);
}

void give_up(png_structp png, png_const_charp message) {
  static_cast<Destination*>(png_get_error_ptr(png))->png_error = message;
  png_longjmp(png, 1);
}

/// libpng fails by jumping back to the first line, so nothing here may have a destructor.
bool encode(png_structp png, png_infop info, const Picture& picture, png_bytep row) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  const auto [height, width, colours] = picture.shape();
  const bool grey = colours == 1;
  png_set_IHDR(png, info, static_cast<png_uint_32>(width), static_cast<png_uint_32>(height), 8,
               grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  // Speckle and noise do not repeat, so searching for matches would cost time and save nothing. In a figure
  // most pixels are like the one above or the one before.
  png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, grey ? PNG_FILTER_AVG : PNG_FILTER_SUB | PNG_FILTER_UP);
  png_set_compression_strategy(png, Z_RLE);
  png_set_compression_buffer_size(png, std::size_t{1} << 18U);
  png_write_info(png, info);
  const auto [row_stride, column_stride, colour_stride] = picture.strides();
  for (index_t i = 0; i < height; ++i) {
    const std::uint8_t* pixels = picture.data() + i * row_stride;
    for (index_t j = 0; j < width; ++j) {
      for (index_t c = 0; c < colours; ++c) row[j * colours + c] = pixels[j * column_stride + c * colour_stride];
    }
    png_write_row(png, row);
  }
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

void write_png(weft::OutputFile& file, const weft::Tensor<std::uint8_t, 2>& picture) {
  const auto [height, width] = picture.shape();
  const auto [row_stride, column_stride] = picture.strides();
  write_png(file, Picture(weft::view(picture.data(), {height, width, 1}, {row_stride, column_stride, 1})));
}

void write_png(weft::OutputFile& file, const Picture& picture) {
  Destination destination{file, nullptr, "out of memory"};
  std::vector<png_byte> row(picture.shape()[1] * picture.shape()[2]);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &destination, give_up, nullptr);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, &destination, append, [](png_structp) {});
  const bool encoded = info != nullptr && encode(png, info, picture, row.data());
  png_destroy_write_struct(&png, &info);
  if (destination.write_error) std::rethrow_exception(destination.write_error);
  if (!encoded) file.fail({"cannot be encoded as PNG: ", destination.png_error});
}

}  // namespace app
