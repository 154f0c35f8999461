// Views of tensors and of expressions, and generators.
#include <cmath>

#include "dsl/functions.hpp"
#include "dsl/generators.hpp"
#include "dsl/shifts.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

WEFT_TEST_SUITE(Views);

template <class Exec, std::size_t Rank>
Tensor<int, Rank> counting(const Exec& exec, const Extent (&shape)[Rank]) {
  std::vector<int> numbers(detail::Dims(detail::to_shape(shape)).product());
  std::iota(numbers.begin(), numbers.end(), 0);
  return exec.copy(view(numbers.data(), shape));
}

TYPED_TEST(Views, SliceFollowsPython) {
  const auto x = counting(this->exec(), {6});
  EXPECT_THAT(elements(slice(x, range(1, -1))), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(elements(slice(x, range(-100, 100, 4))), ElementsAre(0, 4));
  EXPECT_THAT(elements(slice(x, range(none, none, -2))), ElementsAre(5, 3, 1));
  EXPECT_THAT(elements(slice(x, range(4, 0, -3))), ElementsAre(4, 1));
  EXPECT_THAT(elements(slice(x, range(-2, none, INT64_MAX))), ElementsAre(4));
  EXPECT_THAT(elements(slice(x, range(4, 2))), IsEmpty());
  const auto cube = counting(this->exec(), {2, 3, 4});
  EXPECT_THAT(elements(slice(cube, -1, range(), 3)), ElementsAre(15, 19, 23));
  EXPECT_THAT(slice(cube, newaxis, 0, range(), newaxis).shape(), ElementsAre(1, 3, 1, 4));
  EXPECT_ERROR("slice: index 3 is out of range for axis 1 of shape (2, 3, 4)", slice(cube, 0, 3));
  EXPECT_ERROR("step must not be 0", slice(x, range(0, 1, 0)));
}

TYPED_TEST(Views, PermuteFlipAndBroadcast) {
  const auto x = counting(this->exec(), {2, 1, 3});
  EXPECT_THAT(permute(x, {2, 0, 1}).shape(), ElementsAre(3, 2, 1));
  EXPECT_THAT(transpose(x).shape(), ElementsAre(3, 1, 2));
  EXPECT_THAT(elements(swapaxes(x, 0, -1)), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(elements(flip(x, -1)), ElementsAre(2, 1, 0, 5, 4, 3));
  EXPECT_THAT(elements(flip(x, {0, 2})), ElementsAre(5, 4, 3, 2, 1, 0));
  EXPECT_THAT(elements(broadcast_to(slice(x, 1), {2, 3})), ElementsAre(3, 4, 5, 3, 4, 5));
  EXPECT_ERROR("permute: axes (0, -3, 1) repeat", permute(x, {0, -3, 1}));
  EXPECT_ERROR("flip: axis 3 is out of range for shape (2, 1, 3)", flip(x, 3));
  EXPECT_ERROR("shape (2, 1, 3) does not broadcast to shape (2, 1, 4)", broadcast_to(x, {2, 1, 4}));
}

TYPED_TEST(Views, OfAnExpressionEqualViewsOfItsValue) {
  const auto& exec = this->exec();
  const auto lazy = counting(exec, {4, 1, 6}) * 100 + slice(arange<int>(5), range(), newaxis);
  const auto stored = exec.eval(lazy);
  const auto turn = [](const auto& x) {
    return flip(permute(slice(x, range(1, none), range(4, 0, -2)), {2, 0, 1}), 0);
  };
  EXPECT_EQ(values(exec, turn(lazy)), elements(turn(stored)));
  const auto fold = [&](const auto& x) { return slice(transpose(reshape(turn(x), {4, -1})), range(1, none)); };
  EXPECT_EQ(values(exec, fold(lazy)), elements(fold(stored)));
  EXPECT_EQ(count_lines(exec.explain(fold(lazy)), ""), 1);
  EXPECT_THAT(transpose(reshape(ones<int>({2, 3}), {6, 1})).shape(), ElementsAre(1, 6));
}

TYPED_TEST(Views, ReshapeReadsAndWritesInRowMajorOrder) {
  const auto& exec = this->exec();
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const auto shape = random_shape<3>(random, 5000);
    auto x = random_view<int>(exec, random, shape);
    const auto reshaped = reshape(x.tensor, {shape[trial % 3], -1, 1});
    ASSERT_EQ(values(exec, reshaped), elements(x.tensor)) << "trial " << trial;
    ASSERT_EQ(elements(reshape(flip(reshaped), {-1})), elements(flip(x.tensor))) << "trial " << trial;
    const auto part = [&](const auto& whole) {
      return slice(whole, range(trial % 2, none), range(trial % 5, none, 1 + trial / 50));
    };
    ASSERT_EQ(values(exec, part(reshaped)), elements(part(exec.eval(reshaped)))) << "trial " << trial;

    exec.assign(reshaped, reshape(counting(exec, {x.tensor.size()}), reshaped.shape()));
    int next = 0;
    for_each_index(shape, [&](const auto& i) { x.at(i) = next++; });
    ASSERT_EQ(elements(x.storage), x.mirror) << "trial " << trial;
  }
}

TYPED_TEST(Views, ViewsOfAReshapeKeepTheirOffsets) {
  const auto& exec = this->exec();
  Random random(5);
  for (int trial = 0; trial < 100; ++trial) {
    const auto shape = random_shape<3>(random, 3000);
    const auto x = random_view<int>(exec, random, shape).tensor;
    const index_t first = between(random, 0, shape[0] - 1);
    const auto part = [&](const auto& whole) { return flip(slice(whole, range(first, none)), trial % 2); };
    const auto lazy = part(reshape(part(reshape(x, {shape[0], -1})), {-1, 1}));
    const auto stepwise =
        exec.copy(part(exec.copy(reshape(exec.copy(part(exec.copy(reshape(x, {shape[0], -1})))), {-1, 1}))));
    ASSERT_EQ(values(exec, lazy), elements(stepwise)) << "trial " << trial;
    exec.assign(lazy, stepwise * 2);
    ASSERT_EQ(elements(lazy), values(exec, stepwise * 2)) << "trial " << trial;
  }
  EXPECT_THAT(values(exec, slice(reshape(slice(arange<int>(9), range(3, 9)), {2, 3}), 1)), ElementsAre(6, 7, 8));
}

struct Colour {
  std::uint8_t red, green, blue;
};

struct Brightness {
  WEFT_FN int operator()(Colour c) const { return c.red + c.green + c.blue; }
};

TYPED_TEST(Views, ShiftsReadElementsOfAnySize) {
  const auto pixels = vector_on<Colour>(this->exec(), {{1, 2, 3}, {4, 5, 6}});
  EXPECT_THAT(values(this->exec(), pad(map(Brightness{}, pixels), 1)), ElementsAre(0, 6, 15, 0));
}

TYPED_TEST(Views, AFlattenedSliceIsWritable) {
  const auto a = counting(this->exec(), {2, 4});
  const auto flat = reshape(slice(a, range(), range(0, 2)), {4});
  this->exec().assign(flat, flat * 2);
  EXPECT_THAT(elements(a), ElementsAre(0, 2, 2, 3, 8, 10, 6, 7));
}

TYPED_TEST(Views, AReshapeOfEvenStridesIsATensorAndCostsNothing) {
  const auto x = counting(this->exec(), {4, 64});
  const Tensor<int, 3> halves = reshape(slice(x, range(0, none, 2)), {2, 2, 32});
  EXPECT_EQ(halves.data(), x.data());
  EXPECT_THAT(halves.strides(), ElementsAre(128, 32, 1));
  EXPECT_THAT(this->exec().explain(reshape(x, {-1}) * 2), HasSubstr(this->on_gpu ? "256, packed" : "256, unit stride"));
  EXPECT_THAT(this->exec().explain(reshape(transpose(x), {-1}) * 2), HasSubstr("tiles"));
  EXPECT_ERROR("not evenly spaced", Tensor<int, 1>(reshape(transpose(x), {-1})));
  EXPECT_ERROR("the 256 elements of shape (4, 64) do not fill shape (3, -1)", reshape(x, {3, -1}));
  EXPECT_ERROR("negative extent", reshape(x, {-1, -1}));
}

TEST(ReshapedTensor, HasElementAccess) {
  const auto x = counting(Host{}, {2, 3});
  EXPECT_EQ(reshape(x, {3, 2})(2, 0), 4);
  EXPECT_EQ(flip(reshape(transpose(x), {6}))(1), 2);
}

TYPED_TEST(Views, RollAndPadMatchALoop) {
  const auto& exec = this->exec();
  Random random(2);
  for (int trial = 0; trial < 80; ++trial) {
    const auto shape = random_shape<3>(random, 8000);
    auto x = random_view<int>(exec, random, shape);
    const index_t shift = between(random, -400, 400);
    const index_t before = between(random, 0, 5);
    const auto lazy = pad(roll(x.tensor + 1, {shift, 1}, {-1, 0}), {{0, 1}, {0, 0}, {before, 3}}, -7);
    std::vector<int> expected;
    for_each_index(lazy.shape(), [&](Shape<3> i) {
      const bool inside = i[0] < shape[0] && i[2] >= before && i[2] < before + shape[2];
      i = {i[0] + shape[0] - 1, i[1], i[2] - before - shift + 500 * shape[2]};
      expected.push_back(inside ? x.at(i) + 1 : -7);
    });
    ASSERT_EQ(values(exec, lazy), expected) << "trial " << trial;
    const auto turned = transpose(view(expected.data(), lazy.shape()));
    ASSERT_EQ(values(exec, transpose(lazy)), elements(turned)) << "trial " << trial;
    ASSERT_EQ(count_lines(exec.explain(lazy), ""), 1);
  }
}

TYPED_TEST(Views, ShiftsFollowNumPy) {
  const auto& exec = this->exec();
  const auto x = counting(exec, {2, 3});
  EXPECT_THAT(values(exec, fftshift(x)), ElementsAre(5, 3, 4, 2, 0, 1));
  EXPECT_THAT(values(exec, fftshift(x, -1)), ElementsAre(2, 0, 1, 5, 3, 4));
  EXPECT_THAT(values(exec, ifftshift(x, {1})), ElementsAre(1, 2, 0, 4, 5, 3));
  EXPECT_THAT(values(exec, roll(x, 1)), ElementsAre(5, 0, 1, 2, 3, 4));
  EXPECT_THAT(pad(x, {1, 2}).shape(), ElementsAre(5, 6));
  EXPECT_THAT(values(exec, pad(slice(x, range(0, 1), range(0, 0)), 1, 9)),
              testing::AllOf(testing::SizeIs(6), testing::Each(9)));
  EXPECT_ERROR("pad: the widths -1 and -1 of axis 0", pad(x, -1));
  EXPECT_ERROR("roll: axis 2 is out of range", roll(x, 1, 2));
}

WEFT_TEST_SUITE(Generators);

TYPED_TEST(Generators, Constants) {
  const auto& exec = this->exec();
  EXPECT_THAT(values(exec, zeros<float>({2})), ElementsAre(0, 0));
  EXPECT_THAT(values(exec, ones<float>({1, 2})), ElementsAre(1, 1));
  EXPECT_EQ(exec.item(full({}, 2.5F)), 2.5F);
  static_assert(std::is_same_v<decltype(full({2}, 7))::value_type, std::int64_t>);
  EXPECT_ERROR("full: shape (2, -1) has a negative extent", full({2, -1}, 0));
}

/// nvcc resolves overloads by other rules when a braced list names a member of a class template.
template <class T>
struct Grid {
  index_t columns = 3;

  auto shapes(index_t rows) const {
    float memory[6] = {};
    const Host host{1};
    return std::array{view(memory, {rows, columns}).shape(), host.empty<float>({rows, columns}).shape(),
                      zeros({rows, columns}).shape(),        ones({rows, columns}).shape(),
                      full({rows, columns}, 2).shape(),      reshape(view(memory, {6}), {rows, columns}).shape()};
  }
};

TEST(BracedShapes, MayNameMembersOfAClassTemplate) {
  EXPECT_THAT(Grid<float>{}.shapes(2), testing::Each(ElementsAre(2, 3)));
  EXPECT_EQ(zeros({}).size(), 1);
}

TYPED_TEST(Generators, Ramps) {
  const auto& exec = this->exec();
  EXPECT_THAT(values(exec, arange(5, -2, -3)), ElementsAre(5, 2, -1));
  EXPECT_THAT(values(exec, arange(3, 3)), IsEmpty());
  EXPECT_EQ(exec.item(slice(arange(index_t{1} << 40), -1)), (index_t{1} << 40) - 1);
  EXPECT_THAT(values(exec, arange(0, 1, 0.25)), ElementsAre(0, 0.25, 0.5, 0.75));
  EXPECT_THAT(values(exec, linspace(0, 1, 4, false)), ElementsAre(0, 0.25, 0.5, 0.75));
  EXPECT_THAT(values(exec, linspace(2, 3, 1)), ElementsAre(2));
  EXPECT_EQ(values(exec, linspace(0.1, 0.7, 38)).back(), 0.7);
  EXPECT_ERROR("arange: the step must not be 0", arange(0, 1, 0));
  EXPECT_ERROR("not finite", arange(0, NAN));
  EXPECT_ERROR("linspace: the length must be", linspace(0, 1, -1));
}

}  // namespace
}  // namespace weft::test
