/// @file
/// How samples are stored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kernels/core/config.hpp"

namespace app {

using weft::index_t;

/// A sample is one part, or two for I and Q. A part's value is (stored - `zero`) * `scale`.
struct Encoding {
  char kind = 'f';  ///< `f` for floating point, `i` for signed integers and `u` for unsigned ones.
  int part_bytes = 4;
  bool complex = false;
  bool big_endian = false;
  double zero = 0;
  double scale = 1;

  int parts() const { return complex ? 2 : 1; }
  int sample_bytes() const { return parts() * part_bytes; }

  /// Whether the parts stay integers on their way to the executor. All others travel as floats.
  bool is_narrow() const { return kind != 'f' && part_bytes <= 2; }
  int unpacked_bytes() const { return is_narrow() ? part_bytes : int{sizeof(float)}; }

  /// As SigMF has it, such as `ci16_le`.
  std::string name() const;
};

/// For a SigMF datatype, or a usual extension of raw files such as `cs16`. Integers are scaled to between -1 and 1.
std::optional<Encoding> encoding_named(const std::string& name);

/// Copies `count` samples that lie `stride` bytes apart. Narrow parts only take this machine's byte order, and the
/// others become the floats that they stand for.
void unpack(const Encoding& encoding, const char* from, index_t stride, index_t count, void* to);

}  // namespace app
