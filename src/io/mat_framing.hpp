/// @file
/// The outermost layer of a MAT-file, which matio takes on trust: it reports success on a file that is cut short, and
/// stops inflating before the checksum. Plain numeric variables are read here too, so that each is inflated only once.
#pragma once

#include <string>
#include <vector>

#include "dsl/npy.hpp"

namespace weft::detail {

/// Where one variable of a version 5 file lies.
struct MatElement {
  index_t offset = 0;
  index_t bytes = 0;
  bool compressed = false;
  std::string object_name{};  ///< If it is an object of a modern class, which matio leaves without a name.

  // These count from the start of the array's own tag, once that is inflated.
  index_t end = 0;
  index_t values = 0;  ///< The tag of the real parts, or 0 unless it is a numeric array.

  index_t count = 0;
  bool is_complex = false;
};

/// The variables of a version 5 file, and none for other versions. Throws if the file is truncated.
///
/// It verifies the checksums of all but the numeric arrays, whose values are left alone until they are asked for.
std::vector<MatElement> read_mat_elements(const InputFile& file);

/// The real or the imaginary parts of an array. MATLAB stores each in any type that holds them.
struct MatPart {
  const void* values = nullptr;  ///< Null stands for zeros.
  NpyType type{};
  Handle<Buffer> owner{};
};

struct MatValues {
  MatPart real;
  MatPart imaginary{};
};

/// The values of a numeric array. Throws if it is damaged.
MatValues read_mat_values(const InputFile& file, const MatElement& element);

}  // namespace weft::detail
