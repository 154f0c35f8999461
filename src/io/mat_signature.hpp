/// @file
/// The header of a MAT-file, which can be recognised in a build without matio too.
#pragma once

#include "dsl/files.hpp"

namespace weft::detail {

inline constexpr index_t mat_header_bytes = 128;

/// Each field starts with its type and its length, and is padded to a multiple of these bytes.
inline constexpr index_t mat_tag_bytes = 8;

struct MatSignature {
  int version = 0;  ///< 1 for MATLAB's versions 5 to 7, 2 for 7.3, and 0 if there is no signature.
  bool big_endian = false;
};

MatSignature mat_signature(const InputFile& file);

}  // namespace weft::detail
