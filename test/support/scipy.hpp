/// @file
/// SciPy as the reference in a test.
#pragma once

#include <initializer_list>
#include <string>

#include "support/arrays.hpp"

namespace weft::test {

/// The expression's value, converted to `part` or to pairs of it.
Array evaluate_in_python(const std::string& expression, std::initializer_list<Array> arguments, detail::NpyType part,
                         bool complex, int rank);

/// The value of a Python expression, as a tensor on the host: `scipy<float, 1>("signal.resample(a, b)", x, 64)`.
///
/// It sees `np`, SciPy's `signal`, `fft`, `linalg` and `special`, and the arguments as `a`, `b` and so on. These are
/// numbers, or tensors in any memory. Floating-point and complex ones arrive in double precision.
///
/// A Python exception, a result of another rank, or a missing SciPy throws, which fails the test. The interpreter is
/// the environment's `WEFT_TEST_PYTHON`, or else CMake's, or else `python3`. It starts once in each process, which
/// takes about a second, so a test should loop over many cases.
template <class T, int Rank, class... Arguments>
Tensor<T, Rank> scipy(const std::string& expression, const Arguments&... arguments) {
  const Array result = evaluate_in_python(expression, {array_of(arguments)...}, detail::npy_type<detail::real_t<T>>(),
                                          detail::is_complex<T>, Rank);
  return detail::dense_tensor<T, Rank>(result.shape, result.buffer);
}

}  // namespace weft::test
