// The references and comparisons that other tests rely on.
#include <limits>

#include "support/executors.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Support, ScipyEvaluatesExpressionsAndReportsMistakes) {
  const Host host;
  const auto x = vector_on<float>(host, {1, 2, 3});
  const auto z = vector_on<Complex<std::int16_t>>(host, {{1, -2}, {3, 4}});
  EXPECT_THAT(elements(scipy<int, 1>("signal.convolve(a, [b, c])", x, 1, 2.0)), ElementsAre(1, 4, 7, 6));
  EXPECT_THAT(elements(scipy<cf32, 2>("np.outer(a, [1, 1j]).T", z)),
              ElementsAre(cf32(1, -2), cf32(3, 4), cf32(2, 1), cf32(-4, 3)));
  const auto failing = [&](const char* expression) { return [=] { scipy<float, 1>(expression, x); }; };
  EXPECT_THAT(failing("a[7]"), ThrowsMessage<std::runtime_error>(HasSubstr("IndexError")));
  EXPECT_THAT(failing("a[0]"), ThrowsMessage<std::runtime_error>(HasSubstr("rank 1")));
  EXPECT_THAT(failing("fft.fft(a)"), ThrowsMessage<std::runtime_error>(HasSubstr("is complex")));
  EXPECT_EQ((scipy<double, 2>("a.T", host.empty<float>({0, 3})).shape()), (Shape<2>{3, 0}));
}

TEST(Support, ComparisonsSeeShapesErrorsAndNans) {
  const Host host;
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const auto expected = vector_on<double>(host, {3, 4, nan});
  EXPECT_DOUBLE_EQ(relative_error(vector_on<float>(host, {3, 5, nan}), expected), 0.2);
  EXPECT_FALSE(agrees(vector_on<float>(host, {3, 4, 0}), expected, 1));
  EXPECT_FALSE(agrees(vector_on<float>(host, {3, 4}), expected, 1));
  EXPECT_TRUE(agrees(random_tensor<cf32>(host, {5, 7}, 1), random_tensor<cf64>(host, {5, 7}, 1), 1e-7));
  EXPECT_FALSE(agrees(random_tensor<cf32>(host, {5, 7}, 1), random_tensor<cf32>(host, {5, 7}, 2), 1));
}

}  // namespace
}  // namespace weft::test
