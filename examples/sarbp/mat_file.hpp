/// @file
/// Finding a group of arrays in a MAT-file.
#pragma once

#include <string>

#include "dsl/archives.hpp"

namespace app {

using weft::is_mat_file;

/// The fields of one struct, or else the file's own variables.
class MatRecord {
 public:
  /// Finds the group that has an array called `key`; among several structs, the one called `preferred_name`.
  /// Throws if there is none, or if the file is truncated or damaged.
  MatRecord(const weft::InputFile& file, const std::string& preferred_name, const std::string& key);

  /// A real row or column of any numeric class.
  weft::Tensor<double, 1> vector(const char* name) const;

  /// A real or complex matrix of any numeric class, transposed, since MATLAB stores it column by column.
  weft::Tensor<weft::cf32, 2> transposed_matrix(const char* name) const;

 private:
  weft::ArrayInfo checked_info(const char* name) const;

  const weft::InputFile& file_;
  weft::ArrayFile arrays_;
  std::string prefix_;
};

}  // namespace app
