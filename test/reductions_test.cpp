#include "dsl/reductions.hpp"

#include <cmath>

#include "dsl/functions.hpp"
#include "dsl/generators.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

WEFT_TEST_SUITE(Reductions);

/// Small whole numbers add exactly in any order, so results must equal a plain loop's.
template <class T, int Rank, int Count, class Exec>
void check_random_sums(const Exec& exec, int trials, index_t limit) {
  Random random(Rank * 10 + Count);
  for (int trial = 0; trial < trials; ++trial) {
    const auto shape = random_shape<Rank>(random, limit);
    auto a = random_view<T>(exec, random, shape);
    auto b = random_view<T>(exec, random, broadcastable(random, shape));
    Shape<Rank> order = detail::every_axis<Rank>();
    std::shuffle(order.begin(), order.end(), random);
    std::sort(order.begin() + Count, order.end());
    const auto total = [&]<std::size_t... I>(std::index_sequence<I...>) {
      const Extent axes[] = {order[I]...};
      return sum(a.tensor + b.tensor, axes);
    }(std::make_index_sequence<Count>{});

    auto out = random_view<typename decltype(total)::value_type>(exec, random, total.shape());
    exec.assign(out.tensor, total);
    for_each_index(total.shape(), [&](const auto& i) { out.at(i) = {}; });
    for_each_index(shape, [&](const auto& i) {
      Shape<Rank - Count> kept;
      for (int axis = Count; axis < Rank; ++axis) kept[axis - Count] = i[order[axis]];
      out.at(kept) += a.at(i) + b.at(i);
    });
    ASSERT_TRUE(elements(out.storage) == out.mirror) << "trial " << trial << ": " << exec.explain(out.tensor, total);
  }
}

TYPED_TEST(Reductions, SumsMatchALoopForAnyAxesAndStrides) {
  check_random_sums<float, 2, 1>(this->exec(), 80, 90'000);
  check_random_sums<float, 3, 3>(this->exec(), 20, 300'000);
  check_random_sums<float, 4, 1>(this->exec(), 40, 50'000);
  check_random_sums<float, 4, 3>(this->exec(), 40, 300'000);
  check_random_sums<std::int8_t, 4, 2>(this->exec(), 30, 100'000);
  check_random_sums<cf64, 3, 2>(this->exec(), 30, 100'000);
}

TYPED_TEST(Reductions, LongAxesSplitIntoPartialResults) {
  const auto& exec = this->exec();
  constexpr index_t length = 100'003;
  for (const index_t width : {2, 5, 37}) {
    const auto x = exec.eval(slice(arange<float>(length), range(), newaxis) % 3 + arange<float>(width));
    const auto expected = values(exec, arange<float>(length - 1, (width + 1) * length - 1, length));
    EXPECT_THAT(exec.explain(sum(x, 0)), HasSubstr("partial results"));
    EXPECT_EQ(values(exec, sum(x, 0)), expected);
    EXPECT_EQ(values(exec, sum(exec.copy(transpose(x)), -1)), expected);
  }
}

TYPED_TEST(Reductions, ExtremesHaveNoWrongIdentity) {
  const auto& exec = this->exec();
  EXPECT_EQ(exec.item(max(vector_on<float>(exec, {-5, -2, -9}))), -2);
  EXPECT_EQ(exec.item(max(vector_on<float>(exec, {0.25F, 0.75F, 0.5F}))), 0.75F);
  EXPECT_EQ(exec.item(max(vector_on<float>(exec, {-INFINITY}))), -INFINITY);
  const auto bytes = vector_on<std::int8_t>(exec, {127, 127, -128, 3});
  EXPECT_THAT(values(exec, min(Tensor<std::int8_t, 2>(reshape(bytes, {2, 2})), {1})), ElementsAre(127, -128));
}

TYPED_TEST(Reductions, ANanAnywhereReachesTheExtreme) {
  const auto& exec = this->exec();
  for (const index_t place : {0, 1, 777, 99'999}) {
    std::vector<float> numbers(100'000, 1);
    numbers[place] = NAN;
    const auto x = vector_on(exec, numbers);
    EXPECT_TRUE(std::isnan(exec.item(max(x))));
    EXPECT_TRUE(std::isnan(exec.item(min(x))));
  }
}

TYPED_TEST(Reductions, EmptyAxes) {
  const auto& exec = this->exec();
  const auto x = exec.template empty<float>({0, 3});
  EXPECT_THAT(values(exec, sum(x, {0})), ElementsAre(0, 0, 0));
  EXPECT_EQ(exec.item(sum(x)), 0);
  EXPECT_THAT(values(exec, max(x, {1})), IsEmpty());
  EXPECT_ERROR("max: axis 0 of shape (0, 3) is empty", max(x));
  EXPECT_ERROR("sum: axis -3 is out of range for shape (0, 3)", sum(x, {-3}));
  EXPECT_ERROR("sum: axes (1, -1) repeat", sum(x, {1, -1}));
}

TYPED_TEST(Reductions, BroadcastIntoAHigherRank) {
  const auto& exec = this->exec();
  const Tensor<float, 2> x = reshape(vector_on<float>(exec, {1, 0, 1, 1}), {2, 2});
  const auto out = exec.template empty<float>({1, 2});
  exec.assign(out, sum(x, {0}));
  EXPECT_THAT(elements(out), ElementsAre(2, 1));
}

TYPED_TEST(Reductions, NarrowTypesAddInWideOnes) {
  const auto& exec = this->exec();
  const auto halves = exec.copy(Host{}.eval(ones<f16>({5000})));
  EXPECT_EQ(exec.item(sum(halves)), 5000);
  EXPECT_EQ(exec.item(sum(halves > 0)), std::int64_t{5000});
}

TYPED_TEST(Reductions, FuseWithTheirProducerAndConsumer) {
  const auto& exec = this->exec();
  const Tensor<float, 2> x = reshape(vector_on<float>(exec, {3, 4, 5, 12}), {2, 2});
  const auto out = vector_on<float>(exec, {100, 200});
  const auto norms = out + sqrt(sum(x * x, {1}));
  EXPECT_EQ(count_lines(exec.explain(out, norms), ""), 1);
  exec.assign(out, norms);
  EXPECT_THAT(elements(out), ElementsAre(105, 213));
  exec.assign(out, flip(norms));
  EXPECT_THAT(elements(out), ElementsAre(226, 110));
}

TYPED_TEST(Reductions, RunOnceHoweverOftenTheyAreUsed) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {1, 2, 5});
  const auto total = sum(x);
  const auto twice = (x + total) / total;
  EXPECT_EQ(count_lines(exec.explain(x, twice), "kernel: reduce"), 1);
  exec.assign(x, twice);
  EXPECT_THAT(elements(x), ElementsAre(1.125, 1.25, 1.625));
  exec.assign(slice(x, 2), total);
  EXPECT_THAT(elements(x), ElementsAre(1.125, 1.25, 4));
}

TYPED_TEST(Reductions, StayAccuratePastTwoToThe31Elements) {
  const auto tenths = vector_on(this->exec(), std::vector<float>(1 << 16, 0.1F));
  constexpr index_t rows = (1 << 15) + 3;
  const double expected = double{0.1F} * rows * (1 << 16);
  EXPECT_NEAR(this->exec().item(sum(broadcast_to(tenths, {rows, 1 << 16}))), expected, 3e-6 * expected);
}

using GpuReductions = OnExecutor<Gpu>;

TEST_F(GpuReductions, SplitWorkThatExceedsOneLaunch) {
  const auto terms = vector_on(exec(), std::vector<float>(4096, 1));
  const auto totals = exec().eval(sum(broadcast_to(terms, {(1 << 24) + 5, 4096}), -1));
  EXPECT_EQ(exec().item(min(totals)), 4096);
  EXPECT_EQ(exec().item(max(totals)), 4096);
}

TEST(HostReductions, DoNotDependOnTheThreadCount) {
  const auto x = Host{}.eval(reshape(sin(arange<float>(1'200'000)), {30'000, 40}));
  EXPECT_EQ(Host{1}.item(sum(x)), Host{3}.item(sum(x)));
  EXPECT_EQ(values(Host{1}, sum(x, 0)), values(Host{3}, sum(x, 0)));
}

}  // namespace
}  // namespace weft::test
