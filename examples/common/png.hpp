/// @file
/// Pictures as PNG files.
#pragma once

#include <cstdint>
#include <functional>

#include "dsl/files.hpp"
#include "dsl/tensor.hpp"

namespace app {

/// The most pixels along a side that libpng, and so most viewers, will read.
inline constexpr weft::index_t longest_png_side = 1'000'000;

/// Fills `rows`, which has a picture's bytes from row `top` on. Several threads call it at once.
using Painter = std::function<void(weft::index_t top, const weft::Tensor<std::uint8_t, 2>& rows)>;

/// Writes a picture that is painted a strip at a time, so that it is never whole in memory. Row 0 is at the top, and
/// the last axis holds a grey level, or red, green and blue. The caller commits the file.
void write_png(weft::OutputFile& file, const weft::Shape<3>& shape, const Painter& paint);

/// The same for a dense picture in host memory.
void write_png(weft::OutputFile& file, const weft::Tensor<const std::uint8_t, 3>& picture);

}  // namespace app
