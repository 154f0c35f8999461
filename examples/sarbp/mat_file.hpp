/// @file
/// Numeric arrays from MATLAB's MAT-files, through matio.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dsl/files.hpp"
#include "dsl/tensor.hpp"

struct _mat_t;    // NOLINT(bugprone-reserved-identifier,readability-identifier-naming): matio's own names
struct matvar_t;  // NOLINT(readability-identifier-naming): matio's name

namespace app {

/// Whether the file starts as a MAT-file of level 5 (which MATLAB calls -v6 and -v7) or of version 7.3 does.
bool is_mat_file(const weft::InputFile& file);

/// A group of named arrays in a MAT-file: the fields of one struct, or else the file's own variables.
class MatRecord {
 public:
  /// Finds the group that has an array called `key`; among several structs, the one called `preferred_name`.
  /// Throws if there is none, or if the file is truncated or damaged.
  MatRecord(const weft::InputFile& file, const std::string& preferred_name, const char* key);

  /// A real row or column of any numeric class.
  weft::Tensor<double, 1> vector(const char* name) const;

  /// A real or complex matrix of any numeric class, transposed, since MATLAB stores it column by column.
  weft::Tensor<weft::cf32, 2> transposed_matrix(const char* name) const;

 private:
  struct Release {
    void operator()(_mat_t* file) const;
    void operator()(matvar_t* variable) const;
  };

  matvar_t* find(const char* name) const;
  const matvar_t& load(const char* name) const;
  void check_matio(bool succeeded) const;

  const weft::InputFile& file_;
  std::unique_ptr<_mat_t, Release> mat_;
  std::vector<std::unique_ptr<matvar_t, Release>> variables_;
  matvar_t* struct_ = nullptr;
};

}  // namespace app
