/// @file
/// What the tests of matrix products share.
#pragma once

#include "dsl/matmul.hpp"
#include "support/executors.hpp"

namespace weft::test {

/// Whether this build has the library that the executor needs for floating-point matrices beyond 32 by 32.
template <class Exec>
bool multiplies_large(const Exec& exec) {
  const auto a = exec.template empty<float>({40, 40});
  return error_from([&] { exec.explain(matmul(a, a)); }) == "nothing was thrown";
}

}  // namespace weft::test
