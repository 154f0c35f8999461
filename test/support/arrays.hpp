/// @file
/// Seeded random tensors, and the comparison of a result with its reference.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "dsl/npy.hpp"

namespace weft::test {

/// Dense numbers on the host, whose type and rank are run-time values.
struct Array {
  detail::NpyType part;  ///< The type of an element, or of each half of a complex one.
  bool complex;
  detail::Dims shape;
  detail::Handle<detail::Buffer> buffer;

  index_t parts() const { return shape.product() * (complex ? 2 : 1); }
};

/// The elements of a dense tensor that fills its buffer.
template <class T, int Rank>
Array array_over(const Tensor<T, Rank>& dense) {
  return {detail::npy_type<detail::real_t<T>>(), detail::is_complex<T>, dense.shape(), dense.buffer()};
}

/// A copy of a number, or of a tensor or view in any memory.
template <class X>
Array array_of(const X& x) {
  if constexpr (Expression<X>) {
    return array_over(Host{1}.copy(x));
  } else {
    const auto scalar = Host{1}.empty<X>(Shape<0>{});
    scalar() = x;
    return array_over(scalar);
  }
}

void fill_randomly(const Array& array, std::uint64_t seed);
double relative_error(const Array& actual, const Array& expected);
testing::AssertionResult agrees(const Array& actual, const Array& expected, double tolerance);

/// A tensor in the executor's memory. Real and imaginary parts are uniform from -1 to 1, or over an integer's range.
template <class T, class Exec, std::size_t Rank>
Tensor<T, Rank> random_tensor(const Exec& exec, const Shape<Rank>& shape, std::uint64_t seed) {
  const auto staged = Host{1}.empty<T>(shape);
  fill_randomly(array_over(staged), seed);
  return exec.copy(staged);
}

/// The same, from a braced list.
template <class T, class Exec, std::size_t Rank>
Tensor<T, Rank> random_tensor(const Exec& exec, const Extent (&shape)[Rank], std::uint64_t seed) {
  return random_tensor<T>(exec, detail::to_shape(shape), seed);
}

/// `|actual - expected| / |expected|` in the L2 norm, for tensors of any types in any memory. It is infinite unless
/// the shapes are equal and the same elements are NaN or infinite. Real infinities must be equal too.
template <Expression A, Expression B>
double relative_error(const A& actual, const B& expected) {
  return relative_error(array_of(actual), array_of(expected));
}

/// For `EXPECT_TRUE`: whether the relative error is at most `tolerance`. If not, it names the worst element.
template <Expression A, Expression B>
testing::AssertionResult agrees(const A& actual, const B& expected, double tolerance) {
  return agrees(array_of(actual), array_of(expected), tolerance);
}

}  // namespace weft::test
