/// @file
/// Runs a real program in a scratch directory, and reads what it wrote.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "support/scratch_directory.hpp"

namespace weft::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// The grey levels of a picture, row by row from the top.
struct GreyLevels {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<std::uint8_t> levels;

  int at(std::int64_t row, std::int64_t column) const { return levels.at(row * columns + column); }
};

/// Reads any PNG file, or throws.
GreyLevels read_png(const std::string& path);

class Program : public testing::Test, protected ScratchDirectory {
 protected:
  /// The environment variable `variable` can name another build of the program.
  Program(const char* built_path, const char* variable);

  /// `arguments` and `before` are shell text. `before` runs first, and if it ends in `|` it feeds the program.
  /// If it ends in a space, it launches the program.
  Outcome run(const std::string& arguments, const std::string& before = "true") const;

  /// Expects a failure whose message has `cause`, and which leaves every file as it was.
  void expect_refusal(const std::string& arguments, const std::string& cause, const std::string& before = "true") const;

  virtual std::string device() const { return "cpu"; }

  /// Skips the test if the machine lacks `device()`.
  void SetUp() override;

 private:
  std::string name_;
  std::string program_;
};

/// Tests that run with `--device cpu` and `--device gpu`.
template <class Fixture>
class OnDevice : public Fixture, public testing::WithParamInterface<std::string> {
 protected:
  std::string device() const override { return GetParam(); }
};

#define WEFT_ON_EACH_DEVICE(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("cpu", "gpu"), [](const auto& test) { return test.param; })

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace weft::test
