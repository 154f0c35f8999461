/// @file
/// Pictures as PNG files.
#pragma once

#include <cstdint>

#include "dsl/files.hpp"
#include "dsl/tensor.hpp"

namespace app {

/// The most pixels that libpng allows along a side.
inline constexpr weft::index_t longest_png_side = 1'000'000;

/// Writes grey levels from host memory, with row 0 at the top. The caller commits the file.
void write_png(weft::OutputFile& file, const weft::Tensor<std::uint8_t, 2>& picture);

/// The same in colour: the last axis holds red, green and blue.
void write_png(weft::OutputFile& file, const weft::Tensor<const std::uint8_t, 3>& picture);

}  // namespace app
