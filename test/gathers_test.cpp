// Gathers, scatters and the other special destinations, against plain loops.
#include "dsl/gathers.hpp"

#include "dsl/destinations.hpp"
#include "dsl/generators.hpp"
#include "dsl/reductions.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

WEFT_TEST_SUITE(Gathers);

/// Indices from `-extent` to `extent - 1`, behind random strides.
template <class Index, class Exec, std::size_t Rank>
Embedded<Index, Rank> random_indices(const Exec& exec, Random& random, const Shape<Rank>& shape, index_t extent) {
  auto indices = random_view<Index>(exec, random, shape);
  for (Index& index : indices.mirror) index = static_cast<Index>(between(random, -extent, extent - 1));
  exec.copy(indices.storage, view(indices.mirror.data(), {indices.mirror.size()}));
  return indices;
}

/// Reads `chosen`, then assigns to it, as a loop in row-major order does through `element(index)`.
template <class Exec, class Chosen, class Target, class Element>
void expect_gather_and_scatter(const Exec& exec, const Chosen& chosen, Target& x, const Element& element) {
  std::vector<int> expected;
  for_each_index(chosen.shape(), [&](const auto& i) { expected.push_back(element(i)); });
  ASSERT_EQ(values(exec, chosen), expected);
  ASSERT_EQ(values(exec, transpose(chosen)), elements(transpose(view(expected.data(), chosen.shape()))));

  std::iota(expected.begin(), expected.end(), 100);
  exec.assign(chosen, exec.copy(view(expected.data(), chosen.shape())));
  int next = 100;
  for_each_index(chosen.shape(), [&](const auto& i) { element(i) = next++; });
  ASSERT_EQ(elements(x.storage), x.mirror);
}

TYPED_TEST(Gathers, TakeMatchesALoop) {
  Random random(1);
  for (int trial = 0; trial < 80 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const auto shape = random_shape<2>(random, 10000);
    const int axis = trial % 2;
    auto x = random_view<int>(this->exec(), random, shape);
    auto indices =
        random_indices<int>(this->exec(), random, random_shape<2>(random, trial % 4 < 2 ? 200 : 12), shape[axis]);
    expect_gather_and_scatter(this->exec(), take(x.tensor, indices.tensor, axis - 2), x, [&](Shape<3> i) -> int& {
      const index_t chosen = indices.at({i[axis], i[axis + 1]}) + shape[axis];
      return axis == 0 ? x.at({chosen, i[2]}) : x.at({i[0], chosen});
    });
  }
}

TYPED_TEST(Gathers, ManyIndicesAndTransposedInputsMatchALoop) {
  Random random(5);
  // On a GPU, one block of threads takes up to 4096 indices.
  for (const Shape<2>& count : {Shape<2>{3, 5}, {64, 64}, {17, 241}}) {
    for (int trial = 0; trial < 8 && !this->HasFailure(); ++trial) {
      const int axis = trial % 2;
      Shape<2> shape{9, 9};
      shape[axis] = trial < 4 ? 40 : 20000;
      auto x = random_view<int>(this->exec(), random, shape);
      if (trial % 4 < 2) x.tensor = Tensor<int, 2>(x.storage.data(), shape, {1, shape[0]}, x.storage.buffer());
      auto indices = random_indices<int>(this->exec(), random, count, shape[axis]);
      expect_gather_and_scatter(this->exec(), take(x.tensor, indices.tensor, axis), x, [&](Shape<3> i) -> int& {
        const index_t chosen = indices.at({i[axis], i[axis + 1]}) + shape[axis];
        return axis == 0 ? x.at({chosen, i[2]}) : x.at({i[0], chosen});
      });
    }
  }
}

/// The host moves rows by their size in bytes, and runs an input's formula on groups of them.
TEST(GathersOnHost, RowsOfEveryWidthMatchALoop) {
  const Host cpu{1};
  Random random(6);
  for (index_t width = 1; width < 1200; width += 1 + width / 20) {
    auto x = random_view<std::uint8_t>(cpu, random, Shape<2>{30, width});
    auto indices = random_indices<int>(cpu, random, Shape<1>{width < 100 ? 1100 : 40}, 30);
    std::vector<std::uint8_t> rows;
    std::vector<index_t> sums;
    for_each_index(Shape<2>{indices.tensor.size(), width}, [&](const Shape<2>& i) {
      rows.push_back(x.at({indices.at({i[0]}) + 30, i[1]}));
      sums.push_back(rows.back() + i[1]);
    });
    ASSERT_EQ(values(cpu, take(x.tensor, indices.tensor, 0)), rows) << width;
    ASSERT_EQ(values(cpu, take(x.tensor + arange(width), indices.tensor, 0)), sums) << width;
  }
}

TYPED_TEST(Gathers, TakeAlongAxisMatchesALoop) {
  Random random(2);
  for (int trial = 0; trial < 80 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const auto shape = random_shape<3>(random, 3000);
    const int axis = trial % 3;
    auto x = random_view<int>(this->exec(), random, shape);
    auto index_shape = broadcastable(random, shape);
    index_shape[axis] = between(random, 1, 40);
    auto indices = random_indices<index_t>(this->exec(), random, index_shape, shape[axis]);
    const auto chosen = take_along_axis(x.tensor, indices.tensor, axis);
    expect_gather_and_scatter(this->exec(), chosen, x, [&](Shape<3> i) -> int& {
      i[axis] = indices.at(i) + shape[axis];
      return x.at(i);
    });
  }
}

TYPED_TEST(Gathers, ALargeGatherReachesItsEnd) {
  const auto& exec = this->exec();
  std::vector<int> backwards(this->on_gpu ? (1 << 22) + 3 : 50000);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  const auto x = vector_on(exec, backwards);
  std::reverse(backwards.begin(), backwards.end());
  EXPECT_TRUE(values(exec, take(x, x)) == backwards);
}

TYPED_TEST(Gathers, AStrayIndexIsNamedAndNothingIsWritten) {
  const auto& exec = this->exec();
  const auto x = vector_on<int>(exec, {1, 2, 3});
  std::vector<int> list(200'000, -3);
  list[150'000] = -4;
  list[190'000] = 3;
  const auto indices = vector_on(exec, list);
  const auto out = vector_on(exec, list);
  const char* const message = "take: index -4, at (150000";
  EXPECT_ERROR(message, exec.assign(out, take(x, indices)));
  EXPECT_EQ(elements(out), list);
  EXPECT_ERROR(message, exec.assign(take(x, indices), out));
  EXPECT_ERROR("index 3, at (0", exec.assign(take(x, slice(indices, range(190'000, none))), slice(out, range(0, 1))));
  const auto few = slice(indices, range(149'000, 151'000, 2));
  EXPECT_ERROR("take: index -4, at (500", exec.eval(take(x, few)));
  EXPECT_ERROR("take: index -4, at (500", exec.assign(take(x, few), slice(out, range(0, 1))));
  EXPECT_THAT(elements(x), ElementsAre(1, 2, 3));
  EXPECT_ERROR("out of range for axis 0 of shape (0", exec.eval(take(slice(x, range(0, 0)), x)));
  EXPECT_THAT(values(exec, take(x, slice(indices, range(0, 0)))), IsEmpty());
}

// A GPU's `eval` gathers before it hears from the check.
TYPED_TEST(Gathers, EvalNamesTheFirstStrayIndexHoweverFarItIs) {
  const auto& exec = this->exec();
  const auto x = vector_on<int>(exec, {1, 0, 7});
  for (const std::size_t count : {5, 20'000}) {
    for (const int stray : {3, INT32_MAX, INT32_MIN}) {
      std::vector<int> list(count, 1);
      list[count - 2] = stray;
      const auto indices = vector_on(exec, list);
      const std::string message = detail::join({"take: index ", stray, ", at (", count - 2});
      EXPECT_ERROR(message, exec.eval(take(x, indices)));
      // The last element of `x` would be a stray index too.
      EXPECT_ERROR(message, exec.eval(take(x, take(x, indices))));
      EXPECT_THAT(values(exec, take(x, take(x, slice(indices, range(0, 2))))), ElementsAre(1, 1));
    }
  }
}

// With this many indices, a GPU's `eval` leaves the check to the gather, unless a view hides some of them.
TYPED_TEST(Gathers, EvalChecksMillionsOfIndices) {
  const auto& exec = this->exec();
  constexpr index_t rows = 2049;
  constexpr index_t columns = 4099;
  const auto x = exec.eval(reshape(arange<int>(rows * 5), {rows, 5}));
  const auto stored = exec.eval(reshape(arange<int>(rows * columns * 2) % 9 - 4, {rows, columns * 2}));
  const auto indices = downsample(stored, 2);
  const auto chosen = take_along_axis(x, indices, 1);
  const auto expected = slice(x, range(), range(0, 1)) + (indices + 5) % 5;
  EXPECT_TRUE(exec.item(all(exec.eval(chosen) == expected)));
  const bool lists_check = exec.explain(chosen).find("check") != std::string::npos;
  EXPECT_EQ(lists_check, (std::is_same_v<TypeParam, Host>));

  for (const int stray : {5, -6, INT32_MIN}) {
    exec.assign(slice(indices, rows - 1, range(columns - 2, columns)), stray);
    const std::string message = detail::join({"take_along_axis: index ", stray, ", at (2048, 4097)"});
    EXPECT_ERROR(message, exec.eval(chosen));
    EXPECT_ERROR(message, exec.eval(slice(chosen, range(0, 1))));
  }
  const auto good = slice(indices, range(0, -1));
  EXPECT_EQ(exec.item(max(exec.eval(take_along_axis(slice(x, range(0, -1)), good, 1)))), (rows - 1) * 5 - 1);
}

TEST(Gathers, MistakesAreRefused) {
  const Host cpu;
  const auto x = vector_on<int>(cpu, {0, 1, 1, 0});
  EXPECT_ERROR("out of range", cpu.eval(take(x, vector_on<std::uint64_t>(cpu, {UINT64_MAX}))));
  EXPECT_ERROR("a view of take() is not writable", cpu.assign(flip(take(x, x)), x));
  const Tensor<int, 2> square = reshape(x, {2, 2});
  EXPECT_ERROR("differ along axis 0", take_along_axis(square, expand_dims(x, 1)));
  EXPECT_ERROR("overlaps itself", cpu.assign(take_along_axis(expand_dims(x, 0), square), square));
  EXPECT_ERROR("masked: shape (2, 2) does not broadcast", masked(x, square));
  EXPECT_ERROR("is zipped to", cpu.assign(zip(x, slice(x, range(0, 1))), zip(x, x)));
  EXPECT_EQ(cpu.item(take(x, slice(x, 1))), 1);
}

TYPED_TEST(Gathers, ReadEverythingBeforeWritingAndFuse) {
  const auto& exec = this->exec();
  const auto x = vector_on<int>(exec, {2, 0, 3, 1});
  exec.assign(x, take(x, x));
  EXPECT_THAT(elements(x), ElementsAre(3, 2, 1, 0));
  exec.assign(take(x, x), x);
  EXPECT_THAT(elements(x), ElementsAre(0, 1, 2, 3));
  const auto total = sum(take(x * 10, vector_on<int>(exec, {1, -1, 1})));
  EXPECT_EQ(exec.item(total), 50);
  EXPECT_EQ(count_lines(exec.explain(total), "temporary"), 0);
}

TYPED_TEST(Gathers, MaskedAssignmentMatchesALoop) {
  const auto& exec = this->exec();
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const auto shape = random_shape<2>(random, 5000);
    auto x = random_view<int>(exec, random, shape);
    auto y = random_view<int>(exec, random, broadcastable(random, shape));
    exec.assign(masked(x.tensor, y.tensor > 4), y.tensor);
    for_each_index(shape, [&](const auto& i) { x.at(i) = y.at(i) > 4 ? y.at(i) : x.at(i); });
    ASSERT_EQ(elements(x.storage), x.mirror) << "trial " << trial;
  }
}

struct Three {
  WEFT_FN auto operator()(int a, int b) const { return Values{a + b, a - b, a * b}; }
};

TYPED_TEST(Gathers, OneKernelFillsSeveralOutputs) {
  const auto& exec = this->exec();
  Random random(4);
  for (int trial = 0; trial < 40; ++trial) {
    const auto shape = random_shape<2>(random, 8000);
    auto a = random_view<int>(exec, random, shape);
    auto b = random_view<float>(exec, random, shape);
    auto c = random_view<std::int8_t>(exec, random, shape);
    auto y = random_view<int>(exec, random, broadcastable(random, shape));
    const auto outputs = zip(a.tensor, b.tensor, c.tensor);
    const auto results = map(Three{}, a.tensor, y.tensor);
    ASSERT_EQ(count_lines(exec.explain(outputs, results), ""), 1);
    exec.assign(outputs, results);
    for_each_index(shape, [&](const auto& i) {
      b.at(i) = static_cast<float>(a.at(i) - y.at(i));
      c.at(i) = static_cast<std::int8_t>(a.at(i) * y.at(i));
      a.at(i) += y.at(i);
    });
    ASSERT_EQ(elements(a.storage), a.mirror) << "trial " << trial;
    ASSERT_EQ(elements(b.storage), b.mirror) << "trial " << trial;
    ASSERT_EQ(elements(c.storage), c.mirror) << "trial " << trial;
  }
}

TYPED_TEST(Gathers, ComplexPartsAreWritableAndOutputsMayOverlap) {
  const auto& exec = this->exec();
  const auto z = vector_on<cf32>(exec, {{1, 2}, {3, 4}, {5, 6}, {7, 8}});
  EXPECT_THAT(elements(imag(slice(reshape(z, {2, 2}), 1))), ElementsAre(6, 8));
  EXPECT_THAT(elements(real(flatten(transpose(reshape(z, {2, 2}))))), ElementsAre(1, 5, 3, 7));
  EXPECT_THAT(elements(imag(reshape(flatten(transpose(reshape(z, {2, 2}))), {2, 2}))), ElementsAre(2, 6, 4, 8));
  exec.assign(zip(real(z), imag(z)), zip(flip(imag(z)), real(z)));
  EXPECT_THAT(elements(real(z)), ElementsAre(8, 6, 4, 2));
  EXPECT_THAT(elements(imag(z)), ElementsAre(1, 3, 5, 7));

  const auto x = vector_on<float>(exec, {0, 0, 0, 0, 0});
  const auto ends = zip(slice(x, range(0, 4)), slice(x, range(1, 5)));
  exec.assign(ends, zip(real(z), imag(z)));
  EXPECT_THAT(elements(x), ElementsAre(8, 1, 3, 5, 7));
  const auto first = slice(x, range(0, 4));
  EXPECT_EQ(count_lines(exec.explain(zip(real(z), imag(z)), zip(first, first)), ""), 1);
  exec.assign(imag(z), first);
  EXPECT_THAT(elements(imag(z)), ElementsAre(8, 1, 3, 5));
}

}  // namespace
}  // namespace weft::test
