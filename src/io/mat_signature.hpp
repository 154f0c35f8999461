/// @file
/// The header of a MAT-file, which can be recognised in a build without matio too.
#pragma once

#include "dsl/files.hpp"

namespace weft::detail {

inline constexpr index_t mat_header_bytes = 128;

struct MatSignature {
  int version = 0;  ///< 1 for MATLAB's versions 5 to 7, 2 for 7.3, and 0 if there is no signature.
  bool big_endian = false;
};

MatSignature mat_signature(const InputFile& file);

}  // namespace weft::detail
