/// @file
/// Finds the recordings that some tests read.
#pragma once

#include <cstdlib>
#include <string>

namespace weft::test {

/// The environment's `WEFT_TEST_DATA`, or else CMake's. When it is empty, the tests that need it skip.
inline std::string data_directory() {
  const char* const setting = std::getenv("WEFT_TEST_DATA");
  return setting != nullptr ? setting : WEFT_TEST_DATA;
}

}  // namespace weft::test
