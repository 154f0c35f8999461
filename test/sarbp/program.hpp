/// @file
/// Runs the real `sarbp` in a scratch directory, and reads what it wrote.
#pragma once

#include <string>

#include "sarbp/model.hpp"
#include "support/program.hpp"

namespace weft::test {

class Sarbp : public Program {
 protected:
  Sarbp();

  /// Runs on `device()`, and returns the image. Throws if the program fails.
  Image image_from(const std::string& arguments, const std::string& before = "true") const;

  /// The grey levels of a PNG file, as real parts.
  Image picture(const std::string& name) const;
};

using SarbpOnDevice = OnDevice<Sarbp>;

}  // namespace weft::test
