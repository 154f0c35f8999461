/// @file
/// The outermost layer of a MAT-file, which matio takes on trust: it reports success on a file that is cut short, and
/// stops inflating before the checksum.
#pragma once

#include <string>
#include <vector>

#include "dsl/files.hpp"

namespace weft::detail {

/// Where one variable of a version 5 file lies.
struct MatElement {
  index_t offset = 0;
  index_t bytes = 0;
  bool compressed = false;
  bool checked = false;       ///< Whether `check_mat_element` has nothing more to find.
  std::string object_name{};  ///< If it is an object of a modern class, which matio leaves without a name.
};

/// The variables of a version 5 file, and none for other versions. Throws if the file is truncated.
///
/// It checks all but the compressed numeric arrays, whose data matio leaves alone until it is asked for them.
std::vector<MatElement> read_mat_elements(const InputFile& file);

/// Throws unless a compressed variable inflates to its length with the right checksum.
void check_mat_element(const InputFile& file, const MatElement& element);

}  // namespace weft::detail
