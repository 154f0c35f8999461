// Means, variances, norms, softmax and running totals.
#include "dsl/statistics.hpp"

#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>

#include "dsl/generators.hpp"
#include "dsl/reductions.hpp"
#include "dsl/scans.hpp"
#include "support/lines.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatEq;
using testing::IsEmpty;
using testing::IsNan;

WEFT_TEST_SUITE(Statistics);
WEFT_TEST_SUITE(Scans);

/// The mean is millions of times the spread, so that float has no digit to spare for it.
template <std::size_t Count, class Exec>
void check_random_variances(const Exec& exec) {
  Random random(Count);
  for (int trial = 0; trial < 50; ++trial) {
    auto lines = random_lines<float, Count>(exec, random);
    auto& x = lines.view;
    for (float& value : x.mirror) value += 1e7F;
    if (trial % 4 == 0) x.at({}) += 3000;
    exec.copy(x.storage, view(x.mirror.data(), {x.mirror.size()}));
    const auto results = values(exec, var(x.tensor, lines.axes));
    std::size_t next = 0;
    lines.for_each([&](const auto& line) {
      const auto count = static_cast<double>(line.size());
      double total = 0;
      double squares = 0;
      for (const auto& i : line) total += x.at(i);
      for (const auto& i : line) squares += std::pow(x.at(i) - total / count, 2);
      ASSERT_NEAR(results[next++], squares / count, 1e-5 * squares / count) << "trial " << trial;
    });
    if (testing::Test::HasFailure()) return;
  }
}

TYPED_TEST(Statistics, VarianceIsStableUnderALargeMean) {
  check_random_variances<1>(this->exec());
  check_random_variances<2>(this->exec());
}

TYPED_TEST(Statistics, FollowNumPy) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {2, 4, 4, 4, 5, 5, 7, 9});
  EXPECT_FLOAT_EQ(exec.item(stddev(x)), 2);
  EXPECT_FLOAT_EQ(exec.item(var(x, {0}, Ddof{1}, keepdims)), 32.0F / 7);
  EXPECT_EQ(exec.item(var(x, Ddof{9})), INFINITY);
  EXPECT_EQ(exec.item(var(vector_on(exec, std::vector<float>(1001, 1e30F)))), 0);
  EXPECT_THAT(exec.item(var(vector_on<float>(exec, {INFINITY}))), IsNan());
  EXPECT_THAT(exec.item(var(vector_on<float>(exec, {}))), IsNan());

  EXPECT_EQ(exec.item(mean(vector_on<std::int8_t>(exec, {127, 126}))), 126.5);
  EXPECT_EQ(exec.item(mean(arange<int>(1000) < 250)), 0.25);
  EXPECT_THAT(exec.item(mean(vector_on<std::int8_t>(exec, {}))), IsNan());

  const auto z = vector_on<cf32>(exec, {{3, 4}, {-5, 12}});
  EXPECT_FLOAT_EQ(exec.item(var(z)), 32);
  EXPECT_FLOAT_EQ(exec.item(norm(z)), std::sqrt(194.0F));
  EXPECT_FLOAT_EQ(exec.item(norm1(z)), 18);
  EXPECT_FLOAT_EQ(exec.item(norm_inf(z)), 13);
  EXPECT_EQ(exec.item(norm_inf(vector_on<cf32>(exec, {}))), 0);
}

template <std::size_t Count, class Exec>
void check_random_softmax(const Exec& exec, int trials) {
  Random random(Count);
  for (int trial = 0; trial < trials; ++trial) {
    auto lines = random_lines<float, Count>(exec, random);
    auto out = random_view<float>(exec, random, lines.view.tensor.shape());
    exec.assign(out.tensor, softmax(lines.view.tensor, lines.axes));
    lines.for_each([&](const auto& line) {
      double total = 0;
      for (const auto& i : line) total += std::exp(double{lines.view.at(i)});
      for (const auto& i : line) out.at(i) = static_cast<float>(std::exp(double{lines.view.at(i)}) / total);
    });
    const auto results = elements(out.storage);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_NEAR(results[i], out.mirror[i], 3e-6 * out.mirror[i]) << "trial " << trial;
    }
  }
}

TYPED_TEST(Statistics, SoftmaxMatchesTheFormula) {
  check_random_softmax<1>(this->exec(), 80);
  check_random_softmax<2>(this->exec(), 20);
}

TYPED_TEST(Statistics, SoftmaxTakesExtremeValues) {
  const auto& exec = this->exec();
  for (const std::size_t length : {3, 8192, 40'000}) {
    const auto with_last = [&](float others, float last) {
      std::vector<float> numbers(length, others);
      numbers.back() = last;
      return values(exec, softmax(vector_on(exec, numbers)));
    };
    EXPECT_THAT(with_last(1e30F, 1e30F), Each(FloatEq(1 / static_cast<float>(length))));
    const auto masked = with_last(-INFINITY, -1000);
    EXPECT_EQ(masked.front(), 0);
    EXPECT_EQ(masked.back(), 1);
    EXPECT_THAT(with_last(-INFINITY, -INFINITY), Each(IsNan()));
    EXPECT_THAT(with_last(0, INFINITY), Each(IsNan()));
    EXPECT_THAT(with_last(0, NAN), Each(IsNan()));
  }
}

/// Small whole numbers add exactly in any order.
template <class T, class Total, class Exec>
void check_random_cumsums(const Exec& exec, int trials) {
  Random random(sizeof(Total));
  for (int trial = 0; trial < trials; ++trial) {
    auto lines = random_lines<T, 1>(exec, random);
    auto out = random_view<Total>(exec, random, lines.view.tensor.shape());
    exec.assign(out.tensor, cumsum<Total>(lines.view.tensor, lines.axes[0]));
    lines.for_each([&](const auto& line) {
      Total total{};
      for (const auto& i : line) out.at(i) = total = static_cast<Total>(total + lines.view.at(i));
    });
    ASSERT_TRUE(elements(out.storage) == out.mirror) << "trial " << trial;
  }
}

TYPED_TEST(Scans, MatchALoopForAnyAxisAndStrides) {
  check_random_cumsums<float, float>(this->exec(), 100);
  check_random_cumsums<std::int8_t, std::int8_t>(this->exec(), 30);
  check_random_cumsums<std::int8_t, std::int64_t>(this->exec(), 30);
}

TYPED_TEST(Scans, CarryAcrossTheTilesOfAFewLongLines) {
  const auto& exec = this->exec();
  constexpr index_t length = 1'200'003;
  std::vector<std::int8_t> terms(3 * length);
  Random random(4);
  for (std::int8_t& term : terms) term = static_cast<std::int8_t>(random());
  std::vector<std::int64_t> expected(terms.begin(), terms.end());
  for (index_t i = 0; i < 3 * length; ++i) expected[i] += i % length > 0 ? expected[i - 1] : 0;
  const Tensor<std::int8_t, 3> x = reshape(vector_on(exec, terms), {1, 3, length});
  EXPECT_TRUE(values(exec, cumsum(x, 2)) == expected);
}

TYPED_TEST(Scans, FollowNumPy) {
  const auto& exec = this->exec();
  EXPECT_THAT(values(exec, cumsum(vector_on<std::int8_t>(exec, {100, 100}), 0)), ElementsAre(100, 200));
  const Tensor<float, 2> x = reshape(vector_on<float>(exec, {1, 2, 3, 4}), {2, 2});
  EXPECT_THAT(values(exec, cumprod(transpose(x))), ElementsAre(1, 3, 6, 24));
  EXPECT_THAT(values(exec, cumsum(vector_on<float>(exec, {1, INFINITY, 1, NAN}), 0)),
              ElementsAre(1, INFINITY, INFINITY, IsNan()));
  EXPECT_THAT(values(exec, cumsum(exec.template empty<float>({3, 0}), 1)), IsEmpty());
  EXPECT_ERROR("cumsum: axis 2 is out of range for shape (2, 2)", cumsum(x, 2));
  exec.assign(transpose(x), cumsum(x, -1));
  EXPECT_THAT(elements(x), ElementsAre(1, 3, 3, 7));
}

TYPED_TEST(Scans, FuseWithTheirProducerAndConsumer) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {1, 2, 3});
  const auto out = vector_on<float>(exec, {10, 20, 30});
  const auto energy = out + cumsum(x * x, 0);
  EXPECT_EQ(count_lines(exec.explain(out, energy), ""), 1);
  exec.assign(out, energy);
  EXPECT_THAT(elements(out), ElementsAre(11, 25, 44));
}

TYPED_TEST(Scans, WrapPastTwoToThe31Elements) {
  const auto& exec = this->exec();
  constexpr index_t piece = 1 << 20;
  constexpr index_t length = (index_t{1} << 31) + piece;
  const auto sums = exec.eval(cumsum<std::int8_t>(broadcast_to(vector_on<std::int8_t>(exec, {1}), {length}), 0));
  std::vector<std::int8_t> expected(piece);
  for (index_t i = 0; i < piece; ++i) expected[i] = static_cast<std::int8_t>(i + 1);
  const auto found = Host{1}.empty<std::int8_t>({piece});
  for (index_t start = 0; start < length; start += piece) {
    exec.copy(found, slice(sums, range(start, start + piece)));
    ASSERT_EQ(std::memcmp(found.data(), expected.data(), piece), 0) << "from " << start;
  }
}

TEST(HostScans, AreAccurateAndDoNotDependOnTheThreadCount) {
  const auto tenths = vector_on(Host{}, std::vector<float>(3'000'000, 0.1F));
  const auto sums = values(Host{1}, cumsum(tenths, 0));
  EXPECT_NEAR(sums.back(), 300'000, 10);
  EXPECT_TRUE(sums == values(Host{3}, cumsum(tenths, 0)));
}

TYPED_TEST(Scans, PartsOfAProductNeitherOverflowNorVanish) {
  const auto& exec = this->exec();
  std::vector<float> factors(4096, 0x1p100F);
  for (std::size_t i = 1; i < factors.size(); i += 2) factors[i] = 0x1p-100F;
  factors[1] = 0x1p-140F;
  const auto x = vector_on(exec, factors);
  EXPECT_EQ(exec.item(prod(x)), 0x1p-40F);
  EXPECT_EQ(values(exec, cumprod(x, 0)).back(), 0x1p-40F);
  EXPECT_EQ(exec.item(prod(slice(x, range(0, none, 2)))), INFINITY);
  // Neighbours whose product is subnormal would lose its last bit.
  EXPECT_EQ(exec.item(prod(vector_on<float>(exec, {0x1.000002p-70F, 0x1p-70F, 0x1p100F, 0x1p40F}))), 0x1.000002p0F);
  EXPECT_EQ(exec.item(prod(vector_on<float>(exec, {0x1p100F, -0x1p100F, 0x1p-100F, 0x1p-99F}))), -2);
  factors[0] = 0;
  std::fill(factors.begin() + 1, factors.end(), 1e30F);
  EXPECT_EQ(values(exec, cumprod(vector_on(exec, factors), 0)).back(), 0);

  std::vector<cf64> turns(40'000, cf64(0, 0x1p1000));
  for (std::size_t i = 1; i < turns.size(); i += 2) turns[i] = 0x1p-1000;
  EXPECT_EQ(values(exec, cumprod(vector_on(exec, turns), 0)).back(), cf64(1));
}

/// The factors have any size, down to subnormal, and each brings the product back to near 1.
TYPED_TEST(Scans, ProductsMatchALoopInDouble) {
  const auto& exec = this->exec();
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    auto x = random_view<float>(exec, random, Shape<2>{between(random, 1, 40), between(random, 1, 700)});
    const auto [rows, length] = x.tensor.shape();
    std::vector<double> expected;
    for_each_index(x.tensor.shape(), [&](const Shape<2>& i) {
      const double before = i[1] == 0 ? 1 : expected.back();
      const int power = std::clamp(static_cast<int>(between(random, -70, 70)) - std::ilogb(before), -140, 126);
      x.at(i) = std::ldexp(static_cast<float>(2 * between(random, -4, 3) + 1) / 7, power);
      expected.push_back(before * x.at(i));
    });
    exec.copy(x.storage, view(x.mirror.data(), {x.mirror.size()}));
    const auto running = values(exec, cumprod(x.tensor, 1));
    const auto totals = values(exec, prod(x.tensor, 1));
    for (index_t i = 0; i < rows * length; ++i) ASSERT_NEAR(running[i] / expected[i], 1, 1e-5) << "trial " << trial;
    for (index_t i = 0; i < rows; ++i) ASSERT_NEAR(totals[i] / expected[(i + 1) * length - 1], 1, 1e-5);
  }
}

/// Powers of two multiply exactly. Only in a few columns do parts of the product leave the range.
template <class T, class Exec>
void check_products_of_powers(const Exec& exec, T unit) {
  Random random(4);
  const Shape<2> shape{75, 600};
  std::vector<T> factors(shape[0] * shape[1]);
  std::vector<T> expected(shape[1], T{1});
  for (index_t column = 0; column < shape[1]; ++column) {
    std::vector<int> powers(shape[0], 1);
    for (index_t i = 1; i < shape[0]; i += 2) {
      powers[i] = static_cast<int>(between(random, 0, column % 300 == 299 ? 120 : 4));
      powers[i + 1] = -powers[i];
    }
    std::shuffle(powers.begin(), powers.end(), random);
    for (index_t row = 0; row < shape[0]; ++row) {
      const T turn = random() % 2 == 0 ? unit : T{1};
      factors[row * shape[1] + column] = turn * std::ldexp(1.0F, powers[row]);
      expected[column] *= turn;
    }
    expected[column] *= 2.0F;
  }
  const Tensor<T, 2> x = reshape(vector_on(exec, factors), shape);
  EXPECT_EQ(values(exec, prod(x, {0})), expected);
  EXPECT_EQ(values(exec, prod(exec.copy(transpose(x)), {1})), expected);
}

TYPED_TEST(Statistics, ProductsOfColumnsAndRowsStayInRange) {
  check_products_of_powers(this->exec(), -1.0F);
  check_products_of_powers(this->exec(), cf32(0, 1));
}

/// Products of eighth turns have parts within a rounding of 1, where the exponent changes.
template <class Real, class Exec>
void check_products_of_turns(const Exec& exec) {
  using T = Complex<Real>;
  Random random(8);
  for (const Shape<2> shape : {Shape<2>{200, 32}, Shape<2>{7, 100}, Shape<2>{300, 100}, Shape<2>{9000, 2}}) {
    std::vector<T> turns(shape[0] * shape[1]);
    for (T& turn : turns) turn = T(std::polar(1.0, static_cast<double>(random() % 8) * std::numbers::pi / 4));
    const Tensor<T, 2> x = reshape(vector_on(exec, turns), shape);
    for (const index_t axis : {0, 1}) {
      for (const auto& products : {values(exec, prod(x, axis)), values(exec, cumprod(x, axis))}) {
        for (const T& z : products) ASSERT_NEAR(std::hypot(z.re, z.im), 1, 1e-3) << shape[0] << " rows, axis " << axis;
      }
    }
  }
}

TYPED_TEST(Statistics, ProductsOfPhasorsKeepTheirSize) {
  check_products_of_turns<float>(this->exec());
  check_products_of_turns<double>(this->exec());
}

TYPED_TEST(Statistics, AVarianceTooLargeForItsTypeIsInfinite) {
  EXPECT_EQ(this->exec().item(var(vector_on<float>(this->exec(), {1e20F, -1e20F, 3e20F}))), INFINITY);
}

}  // namespace
}  // namespace weft::test
