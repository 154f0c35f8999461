// Functions whose exactness a user's floating-point flags could spoil. This file is built with such flags.
#include <gtest/gtest.h>

#include <cstdint>

#include "dsl/executors.hpp"
#include "dsl/functions.hpp"
#include "dsl/generators.hpp"

namespace weft::test {
namespace {

/// In memory, so that nothing is folded, and long enough for the vectorised loop.
template <class T>
Tensor<T, 1> repeated(T value) {
  return Host{1}.eval(full<T>({100}, value));
}

template <class E>
auto first_of(const E& x) {
  return Host{1}.eval(x)(0);
}

TEST(FastMath, RemaindersAndQuotientsStayExact) {
  EXPECT_EQ(first_of(fmod(repeated(5.5), repeated(2.0))), 1.5);
  EXPECT_EQ(first_of(fmod(repeated(5.5F), repeated(2.0F))), 1.5F);
  EXPECT_EQ(first_of(floor_divide(repeated<std::int16_t>(41), repeated<std::int16_t>(41))), 1);
}

TEST(FastMath, ArctanhOfALargeNumberIsAQuarterTurn) {
  const cf32 result = first_of(arctanh(repeated(cf32{1e20F, 1})));
  EXPECT_NEAR(result.re, 0, 1e-19);
  EXPECT_NEAR(result.im, 1.5707964, 1e-6);
}

}  // namespace
}  // namespace weft::test
