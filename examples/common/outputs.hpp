/// @file
/// The files that one run writes.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "dsl/files.hpp"

namespace app {

/// Output files that change together or not at all, and never replace an input or each other.
class Outputs {
 public:
  explicit Outputs(std::vector<std::string> input_paths);

  /// Prepares a file, or throws if it cannot or must not be written. An empty path gives null.
  weft::OutputFile* add(const std::string& path);

  /// Puts every file in place, once all of them are complete.
  void commit();

  /// The paths, as in "a.npy and b.png".
  std::string names() const;

  /// Whether one of the files is standard output, which must then carry nothing else.
  bool use_standard_output() const;

 private:
  std::vector<std::string> input_paths_;
  std::list<weft::OutputFile> files_;
};

}  // namespace app
