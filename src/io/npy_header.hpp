/// @file
/// The header of a `.npy` file: a signature, a version, a length and a Python dictionary.
#pragma once

#include <string>

#include "dsl/files.hpp"
#include "kernels/core/layout.hpp"

namespace weft::detail {

struct NpyHeader {
  std::string descriptor;  ///< NumPy's string for the element type, such as `<f4`.
  bool fortran_order = false;
  Dims shape;
  index_t data_offset = 0;
};

/// Reads versions 1 to 3. Throws for other files, malformed headers, structured types and more than `max_rank` axes.
NpyHeader read_npy_header(const InputFile& file);

/// The header of a row-major array, in version 1.
std::string format_npy_header(const std::string& descriptor, const Dims& shape);

}  // namespace weft::detail
