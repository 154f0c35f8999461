// Views that rearrange elements by a fixed rule, against plain loops.
#include "dsl/generators.hpp"
#include "dsl/joins.hpp"
#include "dsl/repeats.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

WEFT_TEST_SUITE(Rearranging);

using Index3 = Shape<3>;

/// Compares `lazy`, and a view of it that is read out of order, with `element(index)`.
template <class Exec, class E, class Element>
void expect_elements(const Exec& exec, const E& lazy, const Element& element) {
  std::vector<int> expected;
  for_each_index(lazy.shape(), [&](const auto& index) { expected.push_back(element(index)); });
  ASSERT_EQ(values(exec, lazy), expected);
  if (expected.empty()) return;
  ASSERT_EQ(values(exec, flip(transpose(lazy))), elements(flip(transpose(view(expected.data(), lazy.shape())))));
  ASSERT_EQ(count_lines(exec.explain(lazy), ""), 1);
}

template <class Exec>
Tensor<int, 2> two_by_three(const Exec& exec) {
  return reshape(vector_on<int>(exec, {0, 1, 2, 3, 4, 5}), {2, 3});
}

TYPED_TEST(Rearranging, AxesFollowNumPy) {
  const auto x = two_by_three(this->exec());
  EXPECT_THAT(expand_dims(x, {0, -2}).shape(), ElementsAre(1, 2, 1, 3));
  EXPECT_THAT(elements(squeeze(expand_dims(transpose(x), 1), -2)), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(elements(flatten(transpose(x))), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(elements(diagonal(x)), ElementsAre(0, 4));
  EXPECT_THAT(elements(diagonal(x, 1)), ElementsAre(1, 5));
  EXPECT_THAT(elements(diagonal(x, 1, 1, 0)), ElementsAre(3));
  EXPECT_THAT(elements(diagonal(x, INT64_MIN)), IsEmpty());
  EXPECT_THAT(elements(sliding_window(x, 2)), ElementsAre(0, 1, 1, 2, 3, 4, 4, 5));
  EXPECT_THAT(elements(sliding_window(x, {2, 2})), ElementsAre(0, 1, 3, 4, 1, 2, 4, 5));
  EXPECT_THAT(elements(sliding_window(flatten(x), 3, 0, 2)), ElementsAre(0, 1, 2, 2, 3, 4));
  EXPECT_THAT(elements(downsample(flatten(x), 4, 0, 1)), ElementsAre(1, 5));
  const auto [across, down] = meshgrid(slice(x, 0), slice(x, range(), 0));
  EXPECT_THAT(elements(across), ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(elements(down), ElementsAre(0, 0, 0, 3, 3, 3));
  const auto [first, second] = meshgrid(Indexing::ij, arange(3), slice(x, range(), 0));
  EXPECT_THAT(first.shape(), ElementsAre(3, 2));
  EXPECT_THAT(elements(second), ElementsAre(0, 3, 0, 3, 0, 3));
  EXPECT_THAT(values(this->exec(), eye<int>(2, 3, 1)), ElementsAre(0, 1, 0, 0, 0, 1));
  EXPECT_THAT(values(this->exec(), eye<int>(2)), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(values(this->exec(), eye<int>(2, 1, INT64_MIN)), ElementsAre(0, 0));
  EXPECT_THAT(values(this->exec(), diagonal(eye<int>(3))), ElementsAre(1, 1, 1));
  EXPECT_THAT(values(this->exec(), slice(eye<int>(3, 5, -1), range(), range(none, none, -2))),
              ElementsAre(0, 0, 0, 0, 0, 1, 0, 0, 0));
  std::vector<int> band(std::size_t{300} * 200);
  for (std::size_t column = 0; column < 200; ++column) band[(column + 70) * 200 + column] = 1;
  EXPECT_TRUE(values(this->exec(), eye<int>(300, 200, -70)) == band);

  this->exec().copy(diagonal(x), vector_on<int>(this->exec(), {8, 9}));
  EXPECT_THAT(elements(x), ElementsAre(8, 1, 2, 3, 9, 5));
}

TEST(Rearranging, BadArgumentsAreRefused) {
  const auto x = two_by_three(Host{});
  EXPECT_ERROR("squeeze: axis 1 of shape (2, 3) does not have extent 1", squeeze(x, 1));
  EXPECT_ERROR("expand_dims: axis 3 is out of range", expand_dims(x, 3));
  EXPECT_ERROR("expand_dims: axes (0, -4) repeat", expand_dims(x, {0, -4}));
  EXPECT_ERROR("diagonal: axes (1, -1) repeat", diagonal(x, 0, 1, -1));
  EXPECT_ERROR("a window of 4 does not fit axis 1", sliding_window(x, 4));
  EXPECT_ERROR("the hop must be at least 1", sliding_window(x, 1, 0, 0));
  EXPECT_ERROR("overlaps itself", Host{}.assign(sliding_window(x, 2), 0));
  EXPECT_ERROR("overlaps itself", Host{}.assign(flatten(sliding_window(flatten(transpose(x)), 2)), 0));
  EXPECT_ERROR("downsample: the factor must be at least 1", downsample(x, 0));
  EXPECT_ERROR("upsample: the phase must be from 0 to 1, not 2", upsample(x, 2, 0, 2));
  EXPECT_ERROR("repeat: the count -1 for axis 0", repeat(x, -1, 0));
  EXPECT_ERROR("tile: the count 9223372036854775807 for axis 1", tile(x, INT64_MAX));
  EXPECT_ERROR("only a constant can pad the empty axis 0", pad(slice(x, range(0, 0)), 1, PadMode::edge));
  EXPECT_ERROR("concat: shapes (2, 3) and (3, 2) differ", concat(x, transpose(x)));
  EXPECT_ERROR("stack: axis 3 is out of range", stack(x, x, 3));
  EXPECT_ERROR("eye: shape (-1, -1) has a negative extent", eye(-1));
}

/// Where `mode` sends `index`, found by bouncing off the ends.
index_t padded_index(PadMode mode, index_t index, index_t extent) {
  if (mode == PadMode::edge || extent == 1) return std::clamp<index_t>(index, 0, extent - 1);
  const index_t repeated = mode == PadMode::symmetric ? 1 : 0;
  while (index < 0 || index >= extent) {
    if (mode == PadMode::wrap) {
      index += index < 0 ? extent : -extent;
    } else {
      index = index < 0 ? -index - repeated : 2 * (extent - 1) - index + repeated;
    }
  }
  return index;
}

TYPED_TEST(Rearranging, PadModesAndTileMatchALoop) {
  Random random(1);
  for (int trial = 0; trial < 60 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const auto shape = random_shape<3>(random, 1500);
    auto x = random_view<int>(this->exec(), random, shape);
    const auto mode = static_cast<PadMode>(trial % 4);
    const Index3 before{between(random, 0, 2), 0, between(random, 0, 70)};
    const auto padded = pad(x.tensor, {{before[0], 1}, {0, trial % 3}, {before[2], between(random, 0, 70)}}, mode);
    expect_elements(this->exec(), padded, [&](Index3 i) {
      for (int axis = 0; axis < 3; ++axis) i[axis] = padded_index(mode, i[axis] - before[axis], shape[axis]);
      return x.at(i);
    });
    const auto tiled = tile(x.tensor, {trial % 3, between(random, 1, 9)});
    ASSERT_EQ(tiled.shape()[1], shape[1] * (trial % 3));
    expect_elements(this->exec(), tiled, [&](const Index3& i) { return x.at(i); });
  }
}

TYPED_TEST(Rearranging, RepeatAndUpsampleMatchALoop) {
  Random random(2);
  for (int trial = 0; trial < 60 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto x = random_view<int>(this->exec(), random, random_shape<3>(random, 1000));
    const int axis = trial % 3;
    const index_t factor = between(random, 1, trial % 4 == 0 ? 70 : 5);
    const index_t phase = between(random, 0, factor - 1);
    const auto source = [&](Index3 i) {
      i[axis] /= factor;
      return x.at(i);
    };
    ASSERT_EQ(repeat(x.tensor, factor, axis).shape()[axis], x.tensor.shape()[axis] * factor);
    expect_elements(this->exec(), repeat(x.tensor, factor, axis), source);
    expect_elements(this->exec(), upsample(x.tensor, factor, axis - 3, phase),
                    [&](const Index3& i) { return i[axis] % factor == phase ? source(i) : 0; });
  }
}

TYPED_TEST(Rearranging, ConcatAndStackMatchALoop) {
  const auto& exec = this->exec();
  Random random(3);
  for (int trial = 0; trial < 80 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const int axis = trial % 3;
    auto shape = random_shape<3>(random, 2000);
    const index_t split = shape[axis];
    auto a = random_view<int>(exec, random, shape);
    shape[axis] = between(random, 1, trial % 2 == 0 ? 2 : 40);
    auto b = random_view<std::int16_t>(exec, random, shape);
    shape[axis] = 0;
    const auto joined = concat(a.tensor, full<int>(shape, 7), b.tensor, axis - 3);
    ASSERT_EQ(joined.size(), a.tensor.size() + b.tensor.size());
    expect_elements(exec, joined, [&](Index3 i) {
      if (i[axis] < split) return a.at(i);
      i[axis] -= split;
      return int{b.at(i)};
    });

    const auto plane = random_shape<2>(random, 3000);
    auto c = random_view<int>(exec, random, plane);
    auto d = random_view<int>(exec, random, plane);
    expect_elements(exec, stack(c.tensor, d.tensor + 10, axis), [&](const Index3& i) {
      const Shape<2> rest{i[axis == 0 ? 1 : 0], i[axis == 2 ? 1 : 2]};
      return i[axis] == 0 ? c.at(rest) : d.at(rest) + 10;
    });
  }
}

TYPED_TEST(Rearranging, LargeAndTransposedInputsMatchALoop) {
  const auto& exec = this->exec();
  Random random(4);
  for (int trial = 0; trial < 24 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const Index3 shape{between(random, 1, 12), between(random, 8, 50), between(random, 8, 90)};
    auto x = random_view<int>(exec, random, shape);
    // Each axis in turn is the one that lies along memory.
    const auto stored = exec.copy(swapaxes(x.tensor, trial % 3, 2));
    const auto turned = swapaxes(stored, trial % 3, 2);
    const int axis = trial / 3 % 3;
    expect_elements(exec, pad(turned, 9, PadMode::symmetric), [&](Index3 i) {
      for (int k = 0; k < 3; ++k) i[k] = padded_index(PadMode::symmetric, i[k] - 9, shape[k]);
      return x.at(i);
    });
    expect_elements(exec, repeat(turned, 2 + trial % 4, axis), [&](Index3 i) {
      i[axis] /= 2 + trial % 4;
      return x.at(i);
    });
    const auto other = swapaxes(exec.copy(stored), trial % 3, 2);
    const auto joined = concat(turned, other, axis);
    expect_elements(exec, joined, [&](const Index3& i) { return x.at(i); });
    exec.assign(joined, exec.eval(flip(joined)));
    ASSERT_EQ(elements(other), elements(flip(x.tensor)));
  }
}

TYPED_TEST(Rearranging, ManyShortRowsAndSmallPlanesMatchALoop) {
  const auto& exec = this->exec();
  Random random(6);
  for (int trial = 0; trial < 18 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const Index3 shape{trial < 9 ? 700 : 2, trial < 9 ? between(random, 1, 5) : 700, between(random, 1, 4)};
    auto x = random_view<int>(exec, random, shape);
    const int axis = trial % 3;
    expect_elements(exec, pad(x.tensor, 1, PadMode::reflect), [&](Index3 i) {
      for (int k = 0; k < 3; ++k) i[k] = padded_index(PadMode::reflect, i[k] - 1, shape[k]);
      return x.at(i);
    });
    expect_elements(exec, upsample(x.tensor, 2, axis),
                    [&](Index3 i) { return std::exchange(i[axis], i[axis] / 2) % 2 == 0 ? x.at(i) : 0; });
    expect_elements(exec, concat(x.tensor, x.tensor, axis), [&](const Index3& i) { return x.at(i); });
  }
}

TYPED_TEST(Rearranging, OverlappingViewsOfARuleMatchALoop) {
  const auto& exec = this->exec();
  Random random(5);
  for (int trial = 0; trial < 20; ++trial) {
    auto column = random_view<int>(exec, random, random_shape<1>(random, 300));
    auto row = random_view<int>(exec, random, random_shape<1>(random, 300));
    expect_elements(exec, toeplitz(column.tensor, row.tensor),
                    [&](const Shape<2>& i) { return i[0] >= i[1] ? column.at({i[0] - i[1]}) : row.at({i[1] - i[0]}); });
  }
}

TYPED_TEST(Rearranging, AConcatOfTensorsIsWritable) {
  const auto& exec = this->exec();
  const auto x = two_by_three(exec);
  const auto turned = concat(slice(x, range(), range(2, 3)), slice(x, range(), range(0, 2)), 1);
  exec.assign(turned, x);
  EXPECT_THAT(elements(x), ElementsAre(1, 2, 0, 4, 5, 3));
  exec.assign(turned, vector_on<int>(exec, {7, 8, 9}));
  EXPECT_THAT(elements(x), ElementsAre(8, 9, 7, 8, 9, 7));
  EXPECT_ERROR("a view of concat() is not writable", exec.assign(flip(turned), x));
}

TYPED_TEST(Rearranging, KronMatchesALoop) {
  const auto& exec = this->exec();
  Random random(8);
  for (int trial = 0; trial < 40; ++trial) {
    const Shape<2> block{between(random, 1, 3), between(random, 1, 6)};
    auto a = random_view<int>(exec, random, Shape<2>{between(random, 1, 40), 4 * between(random, 1, 40)});
    auto b = random_view<int>(exec, random, block);
    const auto product = kron(a.tensor, b.tensor);
    std::vector<int> expected;
    for_each_index(product.shape(), [&](const Shape<2>& i) {
      expected.push_back(a.at({i[0] / block[0], i[1] / block[1]}) * b.at({i[0] % block[0], i[1] % block[1]}));
    });
    ASSERT_EQ(values(exec, product), expected) << "trial " << trial;
  }
}

TYPED_TEST(Rearranging, KronAndToeplitzFollowSciPy) {
  const auto& exec = this->exec();
  const auto x = two_by_three(exec);
  const auto v = vector_on<int>(exec, {1, 10});
  EXPECT_THAT(values(exec, kron(x, expand_dims(v, 1))), ElementsAre(0, 1, 2, 0, 10, 20, 3, 4, 5, 30, 40, 50));
  EXPECT_THAT(values(exec, kron(v, x)), ElementsAre(0, 1, 2, 0, 10, 20, 3, 4, 5, 30, 40, 50));
  const Host cpu;
  const auto deep = expand_dims(two_by_three(cpu), {0, 1, 2});
  EXPECT_THAT(values(cpu, kron(deep, cpu.copy(v))), ElementsAre(0, 0, 1, 10, 2, 20, 3, 30, 4, 40, 5, 50));
  EXPECT_THAT(kron(v, x).shape(), ElementsAre(2, 6));
  EXPECT_THAT(tile(v, {2, 1, 3}).shape(), ElementsAre(2, 1, 6));
  EXPECT_THAT(repeat(x, 2).shape(), ElementsAre(12));
  EXPECT_THAT(values(exec, toeplitz(v, slice(x, 1))), ElementsAre(1, 4, 5, 10, 1, 4));
  EXPECT_THAT(values(exec, toeplitz(v)), ElementsAre(1, 10, 10, 1));
  const auto hermitian = cpu.eval(toeplitz(vector_on<cf32>(cpu, {{1, 2}, {3, 4}})));
  EXPECT_THAT(elements(imag(hermitian)), ElementsAre(2, -4, 4, 2));
}

}  // namespace
}  // namespace weft::test
