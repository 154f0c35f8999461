/// @file
/// The header of a `.npy` file: a signature, a version, a length and a Python dictionary.
#pragma once

#include <functional>
#include <string>

#include "dsl/npy.hpp"

namespace weft::detail {

/// A descriptor without its byte order, such as `f4`.
inline std::string code_of(NpyType type) { return type.kind + std::to_string(type.size); }

/// As many as exist of the bytes at an offset.
using Peek = std::function<std::string(index_t offset, index_t bytes)>;

/// Reads versions 1 to 3. Throws for other files, malformed headers, structured types and more than `max_rank` axes.
NpyHeader read_npy_header(const std::string& name, const Peek& peek);

/// NumPy's name for what a descriptor stands for, such as `float32`.
std::string type_name(const std::string& descriptor);

/// The length of the data. Throws unless the header has this type and rank.
index_t npy_data_bytes(const std::string& name, const NpyHeader& header, NpyType type, int rank);

/// The array whose data `read(to)` gives as a file holds it.
NpyArray load_npy_data(const std::string& name, const NpyHeader& header, NpyType type,
                       const std::function<void(char*)>& read);

/// The header of a row-major array, in version 1, padded to at least `length` bytes.
std::string format_npy_header(NpyType type, const Dims& shape, std::size_t length = 0);

}  // namespace weft::detail
