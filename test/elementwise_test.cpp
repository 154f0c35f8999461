// The planner and the elementwise kernels, over every kind of layout.
#include "dsl/functions.hpp"
#include "dsl/generators.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

WEFT_TEST_SUITE(Elementwise);

/// `out = a * b + a` must match a plain loop, and leave the rest of the destination's array alone.
template <class Out, class A, class B, int Rank, class Exec>
void check_random_layouts(const Exec& exec, int trials, index_t fewest = 1) {
  Random random(Rank);
  for (int trial = 0; trial < trials; ++trial) {
    auto shape = random_shape<Rank>(random, 50'000);
    shape[between(random, 0, Rank - 1)] *= detail::ceil_div(fewest, detail::Dims(shape).product());
    auto a = random_view<A>(exec, random, broadcastable(random, shape));
    auto b = random_view<B>(exec, random, broadcastable(random, shape));
    auto out = random_view<Out>(exec, random, shape);
    const auto formula = a.tensor * b.tensor + a.tensor;
    exec.assign(out.tensor, formula);
    for_each_index(shape, [&](const auto& i) { out.at(i) = static_cast<Out>(a.at(i) * b.at(i) + a.at(i)); });
    ASSERT_TRUE(elements(out.storage) == out.mirror) << "trial " << trial << ": " << exec.explain(out.tensor, formula);
    ASSERT_TRUE(elements(a.storage) == a.mirror);
  }
}

TYPED_TEST(Elementwise, MatchesALoopForAnyStridesAndRank) {
  check_random_layouts<float, float, float, 1>(this->exec(), 40);
  check_random_layouts<float, float, float, 2>(this->exec(), 150);
  check_random_layouts<float, float, float, 4>(this->exec(), 100);
  check_random_layouts<float, float, float, 8>(this->exec(), 30);
}

TYPED_TEST(Elementwise, MatchesALoopForAnyElementWidths) {
  check_random_layouts<std::uint8_t, std::uint8_t, std::uint8_t, 3>(this->exec(), 60);
  check_random_layouts<std::int16_t, std::int16_t, std::int16_t, 3>(this->exec(), 60);
  check_random_layouts<double, std::int8_t, float, 3>(this->exec(), 60);
  check_random_layouts<cf64, cf64, double, 3>(this->exec(), 60);
}

/// Large work is where the GPU's planner splits loops.
TYPED_TEST(Elementwise, MatchesALoopForLargeShapes) {
  check_random_layouts<float, float, float, 1>(this->exec(), 6, 300'000);
  check_random_layouts<float, float, float, 4>(this->exec(), 25, 300'000);
  check_random_layouts<std::uint8_t, std::uint8_t, std::uint8_t, 3>(this->exec(), 25, 300'000);
}

template <class T, int Rank, class Exec>
void check_random_copies(const Exec& exec) {
  Random random(sizeof(T));
  for (int trial = 0; trial < 25; ++trial) {
    const auto shape = random_shape<Rank>(random, 20'000);
    auto from = random_view<T>(exec, random, broadcastable(random, shape));
    auto to = random_view<T>(exec, random, shape);
    exec.assign(to.tensor, from.tensor);
    for_each_index(shape, [&](const auto& i) { to.at(i) = from.at(i); });
    ASSERT_TRUE(elements(to.storage) == to.mirror) << "trial " << trial << " with " << sizeof(T) << " bytes";
  }
}

template <class Word, int N>
struct Record {
  Word words[N];

  Record() = default;
  explicit Record(std::size_t seed) { std::iota(words, words + N, static_cast<Word>(seed)); }
  bool operator==(const Record&) const = default;
};

TYPED_TEST(Elementwise, CopiesElementsOfAnySize) {
  check_random_copies<std::int8_t, 3>(this->exec());
  check_random_copies<std::int16_t, 3>(this->exec());
  check_random_copies<float, 3>(this->exec());
  check_random_copies<cf32, 3>(this->exec());
  check_random_copies<cf64, 3>(this->exec());
  check_random_copies<Record<char, 3>, 3>(this->exec());
  check_random_copies<Record<int, 5>, 8>(this->exec());
}

template <class T, class Exec>
void check_transpose(const Exec& exec, index_t rows, index_t columns) {
  Random random(sizeof(T));
  std::vector<T> matrix(2 * rows * columns);
  for (T& value : matrix) value = static_cast<T>(random());
  const auto stored = vector_on(exec, matrix);
  for (const index_t step : {1, 2}) {
    const auto turned = values(exec, transpose(view(stored.data(), {rows, columns}, {step * columns, step})));
    std::vector<T> expected(rows * columns);
    for (index_t i = 0; i < rows * columns; ++i) expected[i % columns * rows + i / columns] = matrix[i * step];
    EXPECT_TRUE(turned == expected) << rows << " x " << columns << " of " << sizeof(T) << " bytes, step " << step;
  }
}

TYPED_TEST(Elementwise, TransposesWholeAndRaggedTiles) {
  for (const auto& [rows, columns] : {std::pair{64, 64}, {65, 127}, {1100, 260}, {9, 3001}, {3001, 9}, {70'001, 33}}) {
    check_transpose<std::uint8_t>(this->exec(), rows, columns);
    check_transpose<std::uint16_t>(this->exec(), rows, columns);
    check_transpose<std::uint32_t>(this->exec(), rows, columns);
    check_transpose<std::uint64_t>(this->exec(), rows, columns);
  }
}

struct WeighHalves {
  WEFT_FN float operator()(cf32 z, float weight) const { return z.real() + z.imag() * weight; }
};

/// The host has a loop of its own for real functions of complex floats, which works in blocks.
TYPED_TEST(Elementwise, KeepsTheHalvesOfComplexNumbersInOrder) {
  constexpr int size = 203;
  std::vector<cf32> numbers;
  std::vector<float> weights;
  std::vector<float> expected;
  for (int i = 0; i < size; ++i) {
    numbers.emplace_back(static_cast<float>(i), static_cast<float>(1000 - 3 * i));
    weights.push_back(static_cast<float>(i % 7));
    expected.push_back(numbers[i].real() + numbers[i].imag() * weights[i]);
  }
  const auto z = vector_on(this->exec(), numbers);
  EXPECT_EQ(values(this->exec(), map(WeighHalves{}, z, vector_on(this->exec(), weights))), expected);
}

/// That loop also narrows the results of comparisons.
TYPED_TEST(Elementwise, KeepsTheResultsOfComparisonsInOrder) {
  Random random(1);
  std::vector<float> numbers(461);
  for (float& number : numbers) number = static_cast<float>(between(random, -9, 9));
  const auto positive = values(this->exec(), vector_on(this->exec(), numbers) > 0);
  for (std::size_t i = 0; i < numbers.size(); ++i) ASSERT_EQ(positive[i], numbers[i] > 0) << i;
}

TYPED_TEST(Elementwise, MergesAxesIntoOneUnitStrideKernel) {
  const auto& exec = this->exec();
  const auto a = exec.template empty<float>({2, 3, 1, 4, 5, 8});
  const std::string plan = exec.explain(a * a + a);
  EXPECT_EQ(count_lines(plan, "kernel:"), 1);
  EXPECT_EQ(count_lines(plan, "temporary:"), 0);
  EXPECT_THAT(plan, HasSubstr(this->on_gpu ? "over 960, packed, 4 elements" : "over 960, unit stride"));
  // The same holds when every operand is turned round or reversed alike.
  const auto turned = flip(transpose(a));
  EXPECT_EQ(exec.explain(turned, turned * turned + turned), plan);
}

TYPED_TEST(Elementwise, ChoosesTheKernelFromTheStrides) {
  const auto& exec = this->exec();
  const auto a = exec.template empty<float>({128, 128});
  const auto wide = exec.template empty<float>({128, 256});
  const auto plan_with = [&](const auto& b) { return exec.explain(a * b + a); };
  EXPECT_THAT(plan_with(slice(wide, range(), range(1, 129))),
              HasSubstr(this->on_gpu ? "128 x 128, packed" : "unit stride"));
  EXPECT_THAT(plan_with(slice(a, 0)), HasSubstr(this->on_gpu ? "128 x 128, packed" : "128 x 128, unit stride"));
  EXPECT_THAT(plan_with(slice(wide, range(), range(0, none, 2))),
              HasSubstr(this->on_gpu ? "16384, packed" : "1 staged"));
  EXPECT_THAT(plan_with(transpose(a)), HasSubstr("tiles, 1 staged"));
}

TEST(ElementwiseOnHost, ReadsLongRowsWithEverySmallStep) {
  std::vector<float> numbers(30'000);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  for (index_t step = -5; step <= 5; ++step) {
    std::vector<float> expected(2500);
    for (index_t i = 0; i < 2500; ++i) expected[i] = static_cast<float>(15'000 + i * step);
    EXPECT_EQ(values(Host{}, view(&numbers[15'000], {2500}, {step})), expected) << step;
  }
}

// The buffer ends with the last element, so a sanitizer sees any vector that reads on.
TEST(ElementwiseOnHost, ReadsEveryOtherElementOfRowsOfAnyLength) {
  for (index_t columns = 1; columns <= 40; ++columns) {
    const index_t pitch = 2 * columns + 3;
    std::vector<float> numbers(2 * pitch + 2 * columns - 1);
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    std::vector<float> expected(3 * columns);
    for (index_t i = 0; i < 3 * columns; ++i) expected[i] = numbers[i / columns * pitch + i % columns * 2];
    EXPECT_EQ(values(Host{1}, view(numbers.data(), {3, columns}, {pitch, 2})), expected) << columns;
  }
}

TYPED_TEST(Elementwise, HandlesRankZeroAndEmptyShapes) {
  const auto& exec = this->exec();
  const auto one = exec.template empty<float>({});
  exec.assign(one, 3);
  EXPECT_EQ(exec.item(one * one + one), 12);
  const auto nothing = exec.template empty<float>({3, 0});
  EXPECT_THAT(exec.eval(nothing * one + nothing).shape(), ElementsAre(3, 0));
}

struct Particle {
  float mass;
  float speed;
  int id;
};

struct MakeParticle {
  WEFT_FN Particle operator()(index_t i, float mass) const {
    return {mass, static_cast<float>(i), static_cast<int>(i)};
  }
};

/// nvcc accepts no device lambda in a test's body, which is a private member.
template <class Exec>
std::vector<float> kinetic_energies(const Exec& exec, const Tensor<Particle, 1>& particles, float scale) {
  return values(exec, map([scale] WEFT_FN(Particle p) { return scale * p.mass * p.speed * p.speed; }, particles));
}

TYPED_TEST(Elementwise, MapsFunctorsAndLambdasOverStructs) {
  const auto particles = this->exec().eval(map(MakeParticle{}, arange(4), 2.0F));
  EXPECT_EQ(elements(particles)[3].id, 3);
  EXPECT_THAT(kinetic_energies(this->exec(), particles, 0.5F), ElementsAre(0, 1, 4, 9));
}

struct Sawtooth {
  WEFT_FN std::int8_t operator()(index_t i) const { return static_cast<std::int8_t>(i % 127); }
};

TYPED_TEST(Elementwise, ReachesPastTwoToThe31Elements) {
  const auto& exec = this->exec();
  constexpr index_t size = (index_t{1} << 31) + 4099;
  const auto huge = exec.eval(map(Sawtooth{}, arange(size)));
  for (const index_t i : {index_t{5}, (index_t{1} << 30) + 1, (index_t{1} << 31) - 1, index_t{1} << 31, size - 1}) {
    EXPECT_EQ(exec.item(slice(huge, i)), i % 127);
  }
  constexpr index_t step = (index_t{1} << 30) + 7;
  EXPECT_THAT(values(exec, slice(huge, range(none, none, -step))),
              ElementsAre((size - 1) % 127, (size - 1 - step) % 127, (size - 1 - 2 * step) % 127));
}

TEST(HostStreaming, WritesExactlyItsRowsWhenTheyExceedTheCache) {
  const Host cpu{2};
  constexpr index_t rows = 4801;
  constexpr index_t columns = 4999;
  const auto a = cpu.eval(reshape(arange<float>(rows * columns), {rows, columns}));
  const auto b = cpu.eval(arange<float>(columns));
  const auto framed = cpu.eval(zeros<float>({rows, columns + 2}));
  const auto out = slice(framed, range(), range(1, -1));
  if (detail::host_isa() != detail::Isa::baseline) {
    EXPECT_THAT(cpu.explain(out, a - b), HasSubstr("streamed"));
  }
  cpu.assign(out, a - b);
  index_t wrong = 0;
  for_each_index(framed.shape(), [&](const auto& i) {
    const index_t column = i[1] - 1;
    wrong += framed(i[0], i[1]) != (column < 0 || column == columns ? 0 : a(i[0], column) - b(column)) ? 1 : 0;
  });
  EXPECT_EQ(wrong, 0);

  const auto stepped = slice(a, range(), range(none, none, 2)) - slice(a, range(), range(1, 2));
  const auto left = slice(out, range(), range(0, stepped.shape()[1]));
  EXPECT_EQ(cpu.explain(left, stepped).find("streamed") != std::string::npos,
            detail::host_isa() != detail::Isa::baseline);
  cpu.assign(left, stepped);
  for_each_index(out.shape(), [&](const auto& i) {
    const float expected = 2 * i[1] < columns ? a(i[0], 2 * i[1]) - a(i[0], 1) : a(i[0], i[1]) - b(i[1]);
    wrong += out(i[0], i[1]) != expected ? 1 : 0;
  });
  EXPECT_EQ(wrong, 0);
}

TEST(HostThreads, GiveTheSameResultAndPassOnExceptions) {
  const auto ramp = arange<float>(200'001);
  EXPECT_TRUE(values(Host{1}, sqrt(ramp)) == values(Host{3}, sqrt(ramp)));
  EXPECT_THAT(Host{3}.explain(sqrt(ramp)), HasSubstr("3 threads"));
  const auto refuse = [](float x) { return x > 150'000 ? throw std::domain_error("too large") : x; };
  EXPECT_THROW(Host{3}.eval(map(refuse, ramp)), std::domain_error);
  EXPECT_ERROR("Host: the thread count must be from 1", Host{0});
}

}  // namespace
}  // namespace weft::test
