#include "fused.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

WEFT_TEST_SUITE(LinkOrder);

TYPED_TEST(LinkOrder, BothKindsOfFileShareTensorsAndExecutors) {
  const auto x = vector_on<float>(this->exec(), {1, 2});
  EXPECT_THAT(elements(odd_numbers(this->exec(), x)), ElementsAre(3, 5));
  EXPECT_THAT(values(Host{}, 2 * Host{}.copy(x) + 1), ElementsAre(3, 5));
}

TYPED_TEST(LinkOrder, CopiesAndTransformsOfViewsNeedNoGpuCompiler) {
  const auto z = vector_on<cf32>(this->exec(), {1, 2});
  EXPECT_THAT(values(this->exec(), fft(reshape(flip(z), {1, 2}))), ElementsAre(cf32(3), cf32(1)));
  EXPECT_EQ(this->exec().item(slice(z, 1)), cf32(2));
}

}  // namespace
}  // namespace weft::test
