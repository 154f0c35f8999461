/// @file
/// Runs the real `sarbp` in a scratch directory, and reads what it wrote.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sarbp/model.hpp"
#include "support/scratch_directory.hpp"

namespace weft::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Sarbp : public testing::Test, protected ScratchDirectory {
 protected:
  /// `arguments` and `before`, a command to run first, are shell text. The variable WEFT_SARBP can name the program.
  Outcome run(const std::string& arguments, const std::string& before = "true") const;

  /// Runs on `device()`, and returns the image. Throws if the program fails.
  Image image_from(const std::string& arguments) const;

  /// Expects a failure whose message has `cause`, and which leaves every file as it was.
  void expect_refusal(const std::string& arguments, const std::string& cause, const std::string& before = "true") const;

  /// The grey levels of a PNG file, as real parts.
  Image picture(const std::string& name) const;

  virtual std::string device() const { return "cpu"; }
};

/// Tests that run with `--device cpu` and `--device gpu`.
class SarbpOnDevice : public Sarbp, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;
  std::string device() const override { return GetParam(); }
};

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace weft::test
