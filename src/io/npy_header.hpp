/// @file
/// The header of a `.npy` file: a signature, a version, a length and a Python dictionary.
#pragma once

#include <string>

#include "dsl/npy.hpp"

namespace weft::detail {

/// A descriptor without its byte order, such as `f4`.
inline std::string code_of(NpyType type) { return type.kind + std::to_string(type.size); }

/// Reads versions 1 to 3. Throws for other files, malformed headers, structured types and more than `max_rank` axes.
NpyHeader read_npy_header(const InputFile& file);

/// The header of a row-major array, in version 1, padded to at least `length` bytes.
std::string format_npy_header(NpyType type, const Dims& shape, std::size_t length = 0);

}  // namespace weft::detail
