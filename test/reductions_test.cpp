#include "dsl/reductions.hpp"

#include <cmath>

#include "dsl/functions.hpp"
#include "dsl/generators.hpp"
#include "support/lines.hpp"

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
  check_random_sums<float, 8, 4>(this->exec(), 20, 20'000);
  check_random_sums<std::int8_t, 4, 2>(this->exec(), 30, 100'000);
  check_random_sums<cf64, 3, 2>(this->exec(), 30, 100'000);
}

/// Nine different values make ties everywhere.
template <std::size_t Count, class Exec>
void check_random_argmax(const Exec& exec) {
  Random random(Count);
  for (int trial = 0; trial < 40; ++trial) {
    auto lines = random_lines<float, Count>(exec, random);
    auto& x = lines.view;
    for (int i = 0; i < 3; ++i) x.mirror[random() % x.mirror.size()] = trial % 2 == 0 ? 10 : NAN;
    exec.copy(x.storage, view(x.mirror.data(), {x.mirror.size()}));
    std::vector<index_t> expected;
    lines.for_each([&](const auto& line) {
      std::size_t best = 0;
      for (std::size_t i = 1; i < line.size() && !std::isnan(x.at(line[best])); ++i) {
        if (!(x.at(line[i]) <= x.at(line[best]))) best = i;
      }
      expected.push_back(static_cast<index_t>(best));
    });
    ASSERT_EQ(values(exec, argmax(x.tensor, lines.axes, keepdims)), expected) << "trial " << trial;
  }
}

TYPED_TEST(Reductions, ArgmaxFindsTheFirstInRowMajorOrder) {
  check_random_argmax<1>(this->exec());
  check_random_argmax<2>(this->exec());
  check_random_argmax<3>(this->exec());
}

/// The first true element comes early, late or never.
template <std::size_t Count, class Exec>
void check_first_truths(const Exec& exec) {
  Random random(Count);
  for (int trial = 0; trial < 40; ++trial) {
    auto lines = random_lines<std::int8_t, Count>(exec, random);
    auto& x = lines.view;
    const index_t rarity = index_t{1} << between(random, 1, 16);
    for (std::int8_t& value : x.mirror) value = random() % rarity == 0 ? 1 : 0;
    exec.copy(x.storage, view(x.mirror.data(), {x.mirror.size()}));
    std::vector<index_t> expected;
    lines.for_each([&](const auto& line) {
      const auto first = std::ranges::find_if(line, [&](const auto& i) { return x.at(i) != 0; });
      expected.push_back(first == line.end() ? 0 : first - line.begin());
    });
    ASSERT_EQ(values(exec, argmax(x.tensor, lines.axes, keepdims)), expected) << "trial " << trial;
    ASSERT_EQ(values(exec, argmax(x.tensor > 0, lines.axes, keepdims)), expected) << "trial " << trial;
    ASSERT_EQ(values(exec, argmin(exec.eval(x.tensor < 1), lines.axes, keepdims)), expected) << "trial " << trial;
  }
}

TYPED_TEST(Reductions, ArgmaxOfAConditionFindsItsFirstPlace) {
  check_first_truths<1>(this->exec());
  check_first_truths<2>(this->exec());
  check_first_truths<3>(this->exec());
}

/// Columns of bytes, with every length of a batch's last group.
TYPED_TEST(Reductions, BytesThatLieApartMatchALoop) {
  const auto& exec = this->exec();
  Random random(5);
  for (index_t rows = 1; rows < 5000; rows += rows < 170 ? 1 : rows) {
    auto x = random_view<std::int8_t>(exec, random, Shape<2>{rows, between(random, 1, 300)});
    std::vector<index_t> sums(x.tensor.shape()[1]);
    std::vector<index_t> peaks(sums.size());
    for_each_index(x.tensor.shape(), [&](const Shape<2>& i) {
      sums[i[1]] += x.at(i);
      if (x.at(i) > x.at({peaks[i[1]], i[1]})) peaks[i[1]] = i[0];
    });
    ASSERT_EQ(values(exec, sum(x.tensor, {0})), sums) << rows << " rows";
    ASSERT_EQ(values(exec, argmax(x.tensor, {0})), peaks) << rows << " rows";
  }
}

TYPED_TEST(Reductions, InterleavedChannelsMatchALoop) {
  const auto& exec = this->exec();
  Random random(6);
  for (index_t channels = 2; channels < 67; ++channels) {
    const index_t rows = between(random, 1, channels % 2 == 0 ? 3000 : 150'000) / channels + 1;
    std::vector<float> samples(2 * rows * channels);
    std::vector<float> sums(2 * channels);
    std::vector<float> peaks(sums.size(), -INFINITY);
    for (index_t i = 0; i < std::ssize(samples); ++i) {
      const index_t line = i / (rows * channels) * channels + i % channels;
      samples[i] = static_cast<float>(-between(random, 1, 200));
      sums[line] += samples[i];
      peaks[line] = std::max(peaks[line], samples[i]);
    }
    const Tensor<float, 3> x = reshape(vector_on(exec, samples), {2, rows, channels});
    ASSERT_EQ(values(exec, sum(x, {1})), sums) << rows << " x " << channels;
    ASSERT_EQ(values(exec, max(x, {1})), peaks) << rows << " x " << channels;
    const auto ones_per_channel = exec.eval(ones<float>({channels}));
    ASSERT_EQ(values(exec, sum(x * ones_per_channel, {1})), sums) << rows << " x " << channels;
  }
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
  EXPECT_EQ(exec.item(argmax(vector_on<float>(exec, {-5, -2, -9}))), 1);
  EXPECT_EQ(exec.item(argmax(vector_on<float>(exec, {0.25F, 0.75F, 0.5F}))), 1);
  EXPECT_EQ(exec.item(argmax(vector_on(exec, std::vector<float>(999, -INFINITY)))), 0);
  const auto bytes = vector_on<std::int8_t>(exec, {127, 127, -128, 3});
  EXPECT_THAT(values(exec, min(Tensor<std::int8_t, 2>(reshape(bytes, {2, 2})), {1})), ElementsAre(127, -128));
  EXPECT_THAT(values(exec, argmin(Tensor<std::int8_t, 2>(reshape(bytes, {2, 2})), 0)), ElementsAre(1, 1));
}

TYPED_TEST(Reductions, ANanAnywhereReachesTheExtreme) {
  const auto& exec = this->exec();
  EXPECT_TRUE(std::isnan(exec.item(max(vector_on<float>(exec, {1, NAN, 2})))));
  for (const index_t place : {0, 1, 777, 99'999}) {
    std::vector<float> numbers(100'000, 1);
    numbers[place] = NAN;
    const auto x = vector_on(exec, numbers);
    EXPECT_TRUE(std::isnan(exec.item(max(x))));
    EXPECT_TRUE(std::isnan(exec.item(min(x))));
    EXPECT_EQ(exec.item(argmax(x)), place);
  }
}

TYPED_TEST(Reductions, InfinitiesOfBothSignsAreNoNan) {
  std::vector<float> numbers(1000, -INFINITY);
  numbers[0] = 0;
  numbers[704] = numbers[999] = INFINITY;
  const auto x = vector_on(this->exec(), numbers);
  EXPECT_EQ(this->exec().item(min(x)), -INFINITY);
  EXPECT_EQ(this->exec().item(argmax(x)), 704);
}

/// Row i has its first `peak` at i, and ties from there on.
template <class T>
void expect_first_peaks(T low, T peak) {
  for (index_t length = 1; length <= 200; ++length) {
    std::vector<T> rows(length * length);
    for (index_t i = 0; i < length * length; ++i) rows[i] = i % length < i / length ? low : peak;
    std::vector<index_t> expected(length);
    std::iota(expected.begin(), expected.end(), 0);
    ASSERT_EQ(values(Host{1}, argmax(view(rows.data(), {length, length}), 1)), expected) << length;
  }
}

TEST(ReductionsOnHost, ArgmaxFindsTheFirstPeakAtEveryPlace) {
  expect_first_peaks<float>(-INFINITY, -1);
  expect_first_peaks<float>(2e38F, 3e38F);
  expect_first_peaks<float>(1, NAN);
  expect_first_peaks<double>(1, 2);
  expect_first_peaks<std::int8_t>(-128, 127);
}

TYPED_TEST(Reductions, EmptyAxes) {
  const auto& exec = this->exec();
  const auto x = exec.template empty<float>({0, 3});
  EXPECT_THAT(values(exec, sum(x, {0})), ElementsAre(0, 0, 0));
  EXPECT_EQ(exec.item(sum(x)), 0);
  EXPECT_THAT(values(exec, max(x, {1})), IsEmpty());
  EXPECT_THAT(values(exec, argmax(exec.template empty<float>({0, 1}), {1})), IsEmpty());
  EXPECT_EQ(exec.item(prod(x)), 1);
  EXPECT_FALSE(exec.item(any(x)));
  EXPECT_ERROR("argmin: axis 0 of shape (0, 3) is empty", argmin(x, 0));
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

TYPED_TEST(Reductions, KeepdimsLeavesAxesOfExtentOne) {
  const auto& exec = this->exec();
  const Tensor<float, 3> x = reshape(vector_on<float>(exec, {1, 2, 3, 4, 5, 6, 7, 8}), {2, 2, 2});
  EXPECT_THAT(sum(x, keepdims).shape(), ElementsAre(1, 1, 1));
  EXPECT_THAT(sum(x, {0, -1}, keepdims).shape(), ElementsAre(1, 2, 1));
  EXPECT_THAT(values(exec, sum(x, 1, keepdims)), ElementsAre(4, 6, 12, 14));
  EXPECT_THAT(values(exec, prod(x, {0, 2}, keepdims)), ElementsAre(60, 672));
}

TYPED_TEST(Reductions, TruthAndCloseness) {
  const auto& exec = this->exec();
  const Tensor<float, 2> x = reshape(vector_on<float>(exec, {0, -0.0F, 0, NAN, 0.5F, 0}), {3, 2});
  EXPECT_THAT(values(exec, any(x, {1})), ElementsAre(false, true, true));
  const auto close = [&](float a, float b, auto... options) {
    return exec.item(allclose(vector_on<float>(exec, {1, a}), vector_on<float>(exec, {1, b}), options...));
  };
  EXPECT_TRUE(close(1000, 1000.005F));
  EXPECT_FALSE(close(1000, 1000.02F));
  EXPECT_TRUE(close(INFINITY, INFINITY));
  EXPECT_FALSE(close(1, INFINITY));
  EXPECT_FALSE(close(NAN, NAN));
  EXPECT_TRUE(close(NAN, NAN, 0.0, 0.0, true));
}

/// Lines are decided at their start, further on, or never.
TYPED_TEST(Reductions, TruthMatchesALoopWhereverItIsDecided) {
  const auto& exec = this->exec();
  Random random(7);
  for (int trial = 0; trial < 60; ++trial) {
    const Shape<2> shape{between(random, 1, trial % 2 == 0 ? 200 : 3),
                         between(random, 1, trial % 2 == 0 ? 3000 : 90'000)};
    auto x = random_view<float>(exec, random, shape);
    const index_t rarity = index_t{1} << between(random, 1, 18);
    for (float& value : x.mirror) value = random() % rarity == 0 ? 1 : 0;
    exec.copy(x.storage, view(x.mirror.data(), {x.mirror.size()}));
    std::vector<bool> expected(shape[0]);
    for_each_index(shape, [&](const Shape<2>& i) { expected[i[0]] = expected[i[0]] || x.at(i) != 0; });
    ASSERT_THAT(values(exec, any(x.tensor, {1})), testing::ElementsAreArray(expected)) << "trial " << trial;
    expected.flip();
    ASSERT_THAT(values(exec, all(x.tensor < 1, {1})), testing::ElementsAreArray(expected)) << "trial " << trial;
  }
}

struct Interval {
  float low;
  float high;
  int count;
};

struct Hull {
  WEFT_FN Interval operator()(const Interval& a, const Interval& b) const {
    return {minimum(a.low, b.low), maximum(a.high, b.high), a.count + b.count};
  }
};

TYPED_TEST(Reductions, TakeAUsersOperator) {
  const auto& exec = this->exec();
  std::vector<Interval> intervals(100'001, {2, 3, 1});
  intervals[777] = {1, 2, 1};
  intervals.back() = {3, 4, 1};
  const Interval hull = exec.item(reduce(vector_on(exec, intervals), Hull{}, Interval{INFINITY, -INFINITY, 0}, {0}));
  EXPECT_THAT(hull, testing::FieldsAre(1, 4, 100'001));
}

template <class T>
struct Site {
  using component_type = T;
  T words[144];
};

TYPED_TEST(Reductions, LargeStructsAddByComponentInTwoLaunches) {
  const auto& exec = this->exec();
  constexpr int rows = 2001;
  // Float cannot hold the sums of these, and double holds them exactly.
  const auto word = [](int column, int k) { return cf32(16'777'215, static_cast<float>(column * 1000 + k)); };
  std::vector<Site<cf32>> sites(std::size_t{rows} * 2);
  for (int i = 0; i < rows * 2; ++i) {
    for (int k = 0; k < 144; ++k) sites[i].words[k] = word(i % 2, k);
  }
  const Tensor<Site<cf32>, 2> field = reshape(vector_on(exec, sites), {rows, 2});
  const auto totals = sum<Site<cf64>>(flip(field, 1), {0});
  EXPECT_LE(count_lines(exec.explain(totals), "kernel: "), 2);
  const auto results = values(exec, totals);
  for (int k = 0; k < 288; ++k)
    ASSERT_EQ(results[k / 144].words[k % 144], cf64(word(1 - k / 144, k % 144)) * double{rows});
}

TYPED_TEST(Reductions, NarrowTypesAddInWideOnes) {
  const auto& exec = this->exec();
  const auto halves = exec.copy(Host{}.eval(ones<f16>({5000})));
  EXPECT_EQ(exec.item(sum(halves)), 5000);
  EXPECT_EQ(exec.item(sum(halves > 0)), std::int64_t{5000});
  EXPECT_EQ(exec.item(sum<double>(vector_on<float>(exec, {1e8F, 1, -1e8F}))), 1);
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

TYPED_TEST(Reductions, CountBatchesPastTwoToThe31) {
  if (!this->on_gpu) GTEST_SKIP() << "the host always counts in 64 bits";
  const auto row = vector_on(this->exec(), std::vector<float>(1 << 16, 1));
  constexpr index_t rows = (1 << 18) + 1024;
  EXPECT_EQ(this->exec().item(sum<double>(broadcast_to(row, {rows, 1 << 16}))), static_cast<double>(rows << 16));
}

/// Long rows meet out of order.
TEST(HostReductions, WideColumnsMatchALoop) {
  const Host cpu;
  Random random(7);
  for (const index_t rows : {3, 9, 131, 270}) {
    const auto x = cpu.empty<std::int8_t>({rows, 1100});
    std::vector<index_t> sums(1100);
    std::vector<index_t> peaks(1100);
    for_each_index(x.shape(), [&](const Shape<2>& i) {
      const auto [row, column] = std::pair(i[0], i[1]);
      x(row, column) = static_cast<std::int8_t>(random() % 50);
      sums[column] += x(row, column);
      if (x(row, column) > x(peaks[column], column)) peaks[column] = row;
    });
    EXPECT_EQ(values(cpu, sum(x, {0})), sums) << rows << " rows";
    EXPECT_EQ(values(cpu, argmax(x, {0})), peaks) << rows << " rows";
  }
}

TEST(HostReductions, DoNotDependOnTheThreadCount) {
  const auto x = Host{}.eval(reshape(sin(arange<float>(1'200'000)), {30'000, 40}));
  EXPECT_EQ(Host{1}.item(sum(x)), Host{3}.item(sum(x)));
  EXPECT_EQ(values(Host{1}, sum(x, 0)), values(Host{3}, sum(x, 0)));
}

}  // namespace
}  // namespace weft::test
