// Sorting and searching, against the standard library and NumPy's answers.
#include <cmath>
#include <cstring>

#include "dsl/searching.hpp"
#include "support/heap.hpp"
#include "support/layouts.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsNan;

constexpr double inf = INFINITY;
constexpr double nan = NAN;

WEFT_TEST_SUITE(Sorting);
WEFT_TEST_SUITE(Searching);

/// NumPy's order.
template <class T>
bool before(T a, T b) {
  if constexpr (std::is_integral_v<T>) return a < b;
  return !std::isnan(static_cast<double>(a)) && !(static_cast<double>(a) >= static_cast<double>(b));
}

/// Any bit patterns, NaNs of both signs among them, with many ties, near ties and special values.
template <class T>
Tensor<T, 2> awkward(Random& random, index_t rows, index_t length) {
  const double special[] = {0.0, -0.0, 1, -1, inf, -inf, nan, -nan};
  const auto x = Host{}.empty<T>({rows, length});
  std::uint64_t bits = 0;
  for (T& value : std::span(x.data(), x.size())) {
    bits = random() % 3 == 0 ? bits ^ random() % 8 : std::uint64_t{random()} << 32U | random();
    std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    if (std::is_same_v<T, bool> || random() % 4 == 0) value = detail::convert<T>(special[random() % 8]);
  }
  return x;
}

template <class T, class Exec>
void check_type(const Exec& exec, std::initializer_list<Shape<2>> shapes) {
  Random random(sizeof(T));
  for (const auto& [rows, length] : shapes) {
    SCOPED_TRACE(detail::join({typeid(T).name(), ", ", rows, " rows of ", length}));
    const auto host = awkward<T>(random, rows, length);
    const auto x = exec.copy(host);
    const auto sorted = Host{}.copy(exec.eval(sort(x)));
    const auto order = values(exec, argsort(x));
    std::vector<index_t> expected(length);
    index_t wrong = 0;
    for (index_t row = 0; row < rows; ++row) {
      const T* const in = &host(row, 0);
      std::iota(expected.begin(), expected.end(), 0);
      std::stable_sort(expected.begin(), expected.end(), [&](index_t a, index_t b) { return before(in[a], in[b]); });
      for (index_t i = 0; i < length; ++i) {
        const T value = in[expected[i]];
        wrong +=
            order[row * length + i] != expected[i] || before(value, sorted(row, i)) || before(sorted(row, i), value);
      }
    }
    EXPECT_EQ(wrong, 0);
  }
}

TYPED_TEST(Sorting, OrdersEveryType) {
  const std::initializer_list<Shape<2>> shapes{{30, 7}, {3, 700}, {1, 10000}, {2, 9300}};
  [&]<class... T>(T...) { (check_type<T>(this->exec(), shapes), ...); }(bool{}, std::int8_t{}, std::uint16_t{}, int{},
                                                                        std::int64_t{}, std::uint64_t{}, f16{}, bf16{});
}

TYPED_TEST(Sorting, OrdersRowsOfEveryKindOfLength) {
  const std::initializer_list<Shape<2>> shapes{{1, 1},    {700, 2},  {300, 9},  {300, 10}, {600, 64}, {70, 127},
                                               {35, 511}, {1, 33},   {1, 13},   {17, 512}, {9, 23},   {9, 1000},
                                               {2, 4096}, {2, 8192}, {2, 2305}, {2, 9216}, {5, 9217}, {2, 40001}};
  check_type<float>(this->exec(), shapes);
  check_type<double>(this->exec(), shapes);
}

/// The host stretches such keys, and so needs no second look at their last bits.
TEST(SortingOnHost, OrdersWideIntegersOfANarrowRange) {
  const Host cpu;
  const auto x = vector_on<std::int64_t>(cpu, {2, -1, 0, 2, -3, 1, -1});
  EXPECT_THAT(values(cpu, argsort(x)), ElementsAre(4, 1, 6, 2, 5, 0, 3));
}

TEST(SortingOnThreads, SharesALongRowOrManyRows) {
  check_type<float>(Host{5}, {{1, 90001}, {2, 70000}, {300, 300}});
  Random random(6);
  const auto marks = awkward<bool>(random, 1, 90001);
  EXPECT_EQ(elements(nonzero(Host{5}, marks)[1]), elements(nonzero(Host{1}, marks)[1]));
}

TYPED_TEST(Sorting, KeepsEachElementsBits) {
  const auto x = vector_on<double>(this->exec(), {0.0, -nan, -0.0, -inf, nan});
  std::vector<bool> signs;
  for (const double value : values(this->exec(), sort(x))) signs.push_back(std::signbit(value));
  EXPECT_THAT(signs, ElementsAre(true, true, false, false, true));
}

TYPED_TEST(Sorting, TakesAnyViewAndAxis) {
  auto& exec = this->exec();
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Shape<3> shape = random_shape<3>(random, 3000);
    const auto axis = static_cast<int>(between(random, 0, 2));
    auto x = random_view<float>(exec, random, shape);
    const auto out = random_view<float>(exec, random, shape).tensor;
    exec.assign(out, sort(x.tensor, axis));
    const auto sorted = Host{}.copy(out);
    const auto middles = Host{}.copy(exec.eval(median(x.tensor, axis, keepdims)));
    for_each_index(middles.shape(), [&](Shape<3> at) {
      const float middle = middles(at[0], at[1], at[2]);
      std::vector<float> expected;
      std::vector<float> found;
      for (; at[axis] < shape[axis]; ++at[axis]) {
        expected.push_back(x.at(at));
        found.push_back(sorted(at[0], at[1], at[2]));
      }
      std::ranges::sort(expected);
      ASSERT_EQ(found, expected);
      ASSERT_EQ(middle, (expected[(shape[axis] - 1) / 2] + expected[shape[axis] / 2]) / 2);
    });
  }
}

TYPED_TEST(Sorting, TakesLazyOverlappingAndEmptyInputs) {
  auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {3, 1, 2});
  EXPECT_THAT(values(exec, argsort(-x)), ElementsAre(0, 2, 1));
  exec.assign(flip(x), sort(x));
  EXPECT_THAT(elements(x), ElementsAre(3, 2, 1));
  EXPECT_THAT(values(exec, sort(exec.template empty<float>({3, 0}))), IsEmpty());
  EXPECT_ERROR("sort: ", sort(x, 1));
  EXPECT_ERROR("2^32", argsort(broadcast_to(slice(x, 0), {index_t{1} << 32})));
  EXPECT_GT(count_lines(exec.explain(median(broadcast_to(x, {1 << 20, 3}))), "kernel: "), 2);
}

TYPED_TEST(Sorting, MediansAndPercentilesFollowNumpy) {
  auto& exec = this->exec();
  const auto median_of = [&](const std::vector<double>& list) { return exec.item(median(vector_on(exec, list))); };
  EXPECT_EQ(median_of({inf, 1, 2}), 2);
  EXPECT_EQ(median_of({inf, 1}), inf);
  EXPECT_EQ(median_of({1.5e308, 1.5e308}), 1.5e308);
  EXPECT_THAT(median_of({inf, -inf}), IsNan());
  EXPECT_THAT(median_of({1, -nan, 2, 3, 4}), IsNan());
  EXPECT_THAT(median_of({}), IsNan());
  EXPECT_EQ(exec.item(median(vector_on<f16>(exec, {4, 1}))), 2.5F);

  const Tensor<std::int8_t, 3> x = reshape(vector_on<std::int8_t>(exec, {10, -7, 4, 3, 2, 1, 127, -128}), {2, 2, 2});
  EXPECT_THAT(values(exec, median(x, {0, 2})), ElementsAre(1.5, 3.5));
  EXPECT_THAT(values(exec, percentile(x, 25, -1)), ElementsAre(-2.75, 3.25, 1.25, -64.25));
  EXPECT_THAT(values(exec, percentile(x, {0, 90, 100})), ElementsAre(-128, testing::DoubleNear(45.1, 1e-12), 127));
  EXPECT_THAT(values(exec, percentile(x, {0, 100}, {1, 2})), ElementsAre(-7, -128, 10, 127));
  EXPECT_THAT(percentile(x, {0, 50, 100}, 1, keepdims).shape(), ElementsAre(3, 2, 1, 2));
  EXPECT_THAT(percentile(x, 5, keepdims).shape(), ElementsAre(1, 1, 1));
  EXPECT_THAT(values(exec, percentile(exec.template empty<float>({2, 0}), 5, 1)), ElementsAre(IsNan(), IsNan()));
  EXPECT_ERROR("percentile: the percent", percentile(x, 100.5));
  EXPECT_ERROR("percentile: the percent", percentile(x, {5, nan}));
  EXPECT_ERROR("median: ", median(x, {0, 0}));
}

TYPED_TEST(Sorting, MediansInALoopUseFlatMemory) {
  auto& exec = this->exec();
  const Tensor<std::uint8_t, 2> dense = reshape(vector_on(exec, std::vector<std::uint8_t>(1000000, 7)), {1000, 1000});
  const auto x = transpose(dense);
  const auto heap_after = [&](int calls) {
    for (int i = 0; i < calls; ++i) EXPECT_EQ(exec.item(median(reshape(x, {-1}))), 7);
    return heap_bytes();
  };
  const int calls = this->on_gpu ? 200 : 10;
  const index_t settled = heap_after(calls);
  EXPECT_LT(heap_after(calls) - settled, 16384);
}

TYPED_TEST(Sorting, UniqueMergesZerosAndNans) {
  auto& exec = this->exec();
  const auto x = vector_on<double>(exec, {2, nan, -0.0, inf, 2, -nan, 0, -1});
  EXPECT_THAT(elements(unique(exec, flip(x))), ElementsAre(-1, 0, 2, inf, IsNan()));
  EXPECT_THAT(elements(unique(exec, slice(x, range(0, 0)))), IsEmpty());
  Random random(2);
  const auto many = awkward<std::int16_t>(random, 300, 200);
  auto expected = elements(many);
  std::ranges::sort(expected);
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  EXPECT_EQ(elements(unique(exec, transpose(exec.copy(many)))), expected);

  const auto floats = awkward<float>(random, 300, 200);
  EXPECT_THAT(elements(unique(exec, exec.copy(floats))),
              testing::Pointwise(testing::NanSensitiveFloatEq(), elements(scipy<float, 1>("np.unique(a)", floats))));
}

/// The GPU sorts only the bits that differ. The last element alone widens the range.
TYPED_TEST(Sorting, UniqueTakesManyIntegersOfANarrowRange) {
  std::vector<int> numbers(this->on_gpu ? 17'000'003 : 1003);
  for (const auto& [low, last] : {std::pair{1 << 20, 70000}, {-(1 << 20), 300}, {-2, 200}, {(1 << 24) - 1, 1 << 25}}) {
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = low + static_cast<int>(i % 3);
    numbers[0] = low + 1;
    numbers.back() = low + last;
    numbers[numbers.size() - 2] = low + 255;
    EXPECT_THAT(elements(unique(this->exec(), vector_on(this->exec(), numbers))),
                ElementsAre(low, low + 1, low + 2, low + std::min(last, 255), low + std::max(last, 255)));
  }
}

TYPED_TEST(Searching, NonzeroListsIndicesInRowMajorOrder) {
  auto& exec = this->exec();
  Random random(3);
  for (int trial = 0; trial < 10; ++trial) {
    auto x = random_view<float>(exec, random, random_shape<3>(random, 100000));
    std::vector<index_t> expected[3];
    for_each_index(x.tensor.shape(), [&](const Shape<3>& at) {
      for (int axis = 0; axis < 3 && x.at(at) != 0; ++axis) expected[axis].push_back(at[axis]);
    });
    const auto found = nonzero(exec, x.tensor);
    for (int axis = 0; axis < 3; ++axis) ASSERT_EQ(elements(found[axis]), expected[axis]);
  }
  EXPECT_THAT(elements(nonzero(exec, vector_on<float>(exec, {-0.0F, NAN, 0, 1e-45F}))[0]), ElementsAre(1, 3));
  EXPECT_THAT(elements(nonzero(exec, vector_on<float>(exec, {0, 0}))[0]), IsEmpty());
  EXPECT_THAT(elements(nonzero(exec, exec.template empty<bool>({2, 0}))[1]), IsEmpty());
}

TYPED_TEST(Searching, SearchsortedFindsEitherEndOfTies) {
  auto& exec = this->exec();
  Random random(4);
  const auto check = [&]<class T>(T /*type*/, index_t length) {
    auto table = elements(awkward<T>(random, 1, length));
    std::ranges::sort(table, before<T>);
    const auto sought = awkward<T>(random, 20, 30);
    std::vector<index_t> left;
    std::vector<index_t> right;
    for (const T value : elements(transpose(sought))) {
      left.push_back(std::ranges::lower_bound(table, value, before<T>) - table.begin());
      right.push_back(std::ranges::upper_bound(table, value, before<T>) - table.begin());
    }
    EXPECT_EQ(values(exec, searchsorted(vector_on(exec, table), transpose(exec.copy(sought)))), left);
    EXPECT_EQ(values(exec, searchsorted(vector_on(exec, table), transpose(exec.copy(sought)), Side::right)), right);
  };
  for (const index_t length : {0, 1, 2, 333, 5000}) {
    check(float{}, length);
    check(std::int64_t{}, length);
  }
  EXPECT_EQ(exec.item(searchsorted(vector_on<int>(exec, {1, 2, 3}), 2.5)), 2);
}

TYPED_TEST(Searching, InterpFollowsNumpy) {
  auto& exec = this->exec();
  const auto xp = vector_on<double>(exec, {1, 2, 4, 4, 5, 6});
  const auto fp = vector_on<double>(exec, {10, 20, 0, 7, inf, inf});
  const auto x = vector_on<float>(exec, {-INFINITY, 1, 1.25, 3, 4, 4.5, 5.5, 6, 9, NAN});
  EXPECT_THAT(values(exec, interp(x, xp, fp)), ElementsAre(10, 10, 12.5, 10, 7, inf, inf, inf, inf, IsNan()));
  EXPECT_THAT(values(exec, interp(slice(x, range(0, none, 8)), xp, fp, -1, -2)), ElementsAre(-1, -2));
  EXPECT_THAT(values(exec, interp(slice(x, range(0, none, 8)), xp, fp, none, 0)), ElementsAre(10, 0));
  EXPECT_EQ(exec.item(interp(3.0, slice(xp, range(0, 1)), slice(fp, range(1, 2)))), 20);
  EXPECT_ERROR("6 places but 1 values", interp(x, xp, slice(fp, range(0, 1))));
  EXPECT_ERROR("no points", interp(x, slice(xp, range(0, 0)), slice(fp, range(0, 0))));
}

TYPED_TEST(Searching, HistogramFollowsNumpy) {
  auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {0, -0.0F, 0.1F, 0.7F, 0.9F, 1, 1.5, NAN, -INFINITY});
  EXPECT_THAT(values(exec, histogram(x, 10, 0, 1)), ElementsAre(2, 1, 0, 0, 0, 0, 0, 1, 0, 2));
  EXPECT_THAT(values(exec, histogram(x, 2, 1, 1)), ElementsAre(2, 2));
  EXPECT_THAT(values(exec, histogram(x, vector_on<double>(exec, {-inf, 0, 1, 1, 1.5}))), ElementsAre(1, 5, 0, 2));
  constexpr std::int64_t now = 1'700'000'000'000'000'000;
  const auto times = vector_on<std::int64_t>(exec, {-now, now, now + 1, now + 60, now + 100, now + 110});
  EXPECT_THAT(values(exec, histogram(times, vector_on<std::int64_t>(exec, {now, now + 50, now + 100}))),
              ElementsAre(2, 2));
  const auto [counts, edges] = histogram(exec, slice(x, range(0, 7)), 3);
  EXPECT_THAT(elements(counts), ElementsAre(3, 2, 2));
  EXPECT_THAT(elements(edges), ElementsAre(0, 0.5, 1, 1.5));
  EXPECT_THAT(elements(histogram(exec, slice(x, range(0, 0)), 2).counts), ElementsAre(0, 0));

  const auto out = vector_on<index_t>(exec, {5, 5});
  EXPECT_ERROR("in order", exec.assign(out, histogram(x, vector_on<double>(exec, {0, 2, 1}))));
  EXPECT_ERROR("in order", exec.assign(out, histogram(x, vector_on<double>(exec, {0, nan, 1}))));
  EXPECT_THAT(elements(out), ElementsAre(5, 5));
  EXPECT_ERROR("not finite", histogram(exec, x));
  EXPECT_ERROR("reversed", histogram(x, 3, 1, 0));
  EXPECT_ERROR("bins", histogram(x, 0, 0, 1));
}

TYPED_TEST(Searching, UnevenPointsMatchNumpy) {
  auto& exec = this->exec();
  Random random(7);
  const auto x = awkward<float>(random, 7, this->on_gpu ? 160000 : 10000);  // enough for a guide
  for (const index_t count : {2, 100, 20000}) {
    auto sorted = elements(awkward<float>(random, 1, 4 * count + 20));
    std::erase_if(sorted, [](float value) { return !std::isfinite(value); });
    sorted.resize(count);
    std::ranges::sort(sorted);
    const auto points = vector_on(Host{}, std::vector<double>(sorted.begin(), sorted.end()));
    const auto edges = exec.copy(points);
    EXPECT_EQ(values(exec, histogram(exec.copy(x), edges)),
              elements(scipy<index_t, 1>("np.histogram(a[~np.isnan(a)].astype(float), b)[0]", x, points)));
    EXPECT_EQ(values(exec, searchsorted(vector_on(exec, sorted), exec.copy(x))),
              elements(scipy<index_t, 2>("np.searchsorted(b, a)", x, points)));
    const auto heights = scipy<double, 1>("np.arange(len(a)) + 1.0", points);
    EXPECT_THAT(values(exec, interp(exec.copy(x), edges, exec.copy(heights))),
                testing::Pointwise(testing::NanSensitiveDoubleNear(1e-9),
                                   elements(scipy<double, 2>("np.interp(a, b, c)", x, points, heights))));
  }
}

TYPED_TEST(Searching, HistogramCountsFewBinsOrMany) {
  Random random(5);
  const auto host = awkward<std::uint16_t>(random, 400, 300);
  for (const index_t bins : {1, 256, 8192, 262144}) {
    std::vector<index_t> expected(bins);
    for (const index_t value : elements(host)) ++expected[value * bins / 65536];
    EXPECT_EQ(values(this->exec(), histogram(flip(this->exec().copy(host)), bins, 0, 65536)), expected);
  }
  const auto x = reshape(vector_on<int>(this->exec(), {0, 3, 1, 3, 1, 3, 2, 3}), {2, 4}).tensor();
  EXPECT_THAT(values(this->exec(), histogram(transpose(slice(x, range(), range(0, 4, 2))), 4, 0, 4)),
              ElementsAre(1, 2, 1, 0));
  EXPECT_THAT(values(this->exec(), histogram(slice(x, range(), range(0, 3)), 4, 0, 4)), ElementsAre(1, 2, 1, 2));
}

}  // namespace
}  // namespace weft::test
