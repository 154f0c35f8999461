// Tensors as handles: borrowing, element access, copies between memories, and printing.
#include <complex>
#include <iomanip>
#include <sstream>

#include "dsl/print.hpp"
#include "support/heap.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

TEST(Tensor, BorrowsAndSharesItsElements) {
  std::vector<float> samples{1, 2, 3, 4, 5, 6};
  const Tensor<float, 2> x = view(samples.data(), {samples.size() / 3, 3});
  const Tensor<const float, 2> reader = x;
  x(1, -1) = 9;
  EXPECT_EQ(samples[5], 9);
  EXPECT_EQ(reader(1, 2), 9);
  EXPECT_EQ(x.size(), 6);
  EXPECT_EQ(x.memory(), Memory::host);
  EXPECT_THAT(elements(view(samples.data() + 4, {3}, {-2})), ElementsAre(5, 3, 1));
  EXPECT_EQ(view(samples.data(), {})(), 1);
  EXPECT_ERROR("index 2 is out of range for axis 0 of shape (2, 3)", x(2, 0));
}

TEST(Tensor, ViewsStandardComplexNumbers) {
  const std::vector<std::complex<float>> samples{{1, 2}, {3, 4}};
  const Tensor<const cf32, 1> x = view(samples.data(), {2});
  EXPECT_EQ(x(1).imag(), 4);
}

TEST(Tensor, RefusesImpossibleViews) {
  float value = 0;
  EXPECT_ERROR("view: shape (-1,) has a negative extent", view(&value, {-1}));
  EXPECT_ERROR("view: the pointer is null", view(static_cast<float*>(nullptr), {1}));
  EXPECT_ERROR("reach past any memory", view(&value, {3}, {INT64_MAX}));
}

TEST(Tensor, AViewKeepsItsMemoryAlive) {
  auto owner = vector_on<int>(Host{}, {1, 2, 3});
  const auto tail = slice(owner, range(1, none));
  owner = {};
  EXPECT_THAT(elements(tail), ElementsAre(2, 3));
  EXPECT_ERROR("empty handle", Host{}.eval(Tensor<int, 0>{}));
}

TEST(HostMemory, StartsOnACacheLine) {
  for (const index_t bytes : {0, 1, 24, 100, 5000, 1 << 20}) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Host{1}.empty<char>({bytes}).data()) % 64, 0) << bytes;
  }
}

TEST(HostMemory, LargeBlocksReturnToTheirExecutor) {
  const Host cpu;
  const char* const dropped = cpu.empty<char>({1 << 20}).data();
  EXPECT_NE(Host{}.empty<char>({1 << 20}).data(), dropped);
  EXPECT_NE(cpu.empty<char>({(1 << 20) + 1}).data(), dropped);
  EXPECT_NE(cpu.empty<char>({1 << 19}).data(), dropped);
  const std::array again{cpu.empty<char>({1 << 20}), cpu.empty<char>({1 << 20})};
  EXPECT_EQ(again[1].data(), dropped);
  EXPECT_NE(again[0].data(), dropped);
}

TEST(HostMemory, WhatIsKeptIsBoundedAndGoesWithTheExecutor) {
  const index_t before = heap_bytes();
  Tensor<char, 1> survivor;
  {
    const Host cpu;
    for (index_t megabytes = 1; megabytes < 400; megabytes += 1 + megabytes / 8) {
      survivor = cpu.empty<char>({megabytes << 20});
      EXPECT_LT(heap_bytes() - before - survivor.size(), 257 << 20);
    }
    survivor = cpu.empty<char>({1 << 20});
  }
  survivor = {};
  EXPECT_LT(heap_bytes() - before, 65536);
}

TEST(HostMemory, WhatIsKeptIsFreedBeforeMemoryRunsOut) {
  const Host cpu;
  const index_t before = heap_bytes();
  EXPECT_EQ(cpu.empty<char>({1 << 24}).size(), 1 << 24);
  EXPECT_ERROR("out of memory", cpu.empty<char>({index_t{1} << 50}));
  EXPECT_LT(heap_bytes() - before, 65536);
}

WEFT_TEST_SUITE(Copies);

TYPED_TEST(Copies, GoBetweenAnyStridesInBothDirections) {
  const auto& exec = this->exec();
  const Host cpu;
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    const auto shape = random_shape<3>(random, 5000);
    auto start = random_view<cf32>(cpu, random, shape);
    auto middle = random_view<cf32>(exec, random, shape);
    auto end = random_view<cf32>(cpu, random, shape);
    trial % 2 == 0 ? exec.copy(middle.tensor, start.tensor) : cpu.copy(middle.tensor, start.tensor);
    trial % 4 < 2 ? exec.copy(end.tensor, middle.tensor) : cpu.copy(end.tensor, middle.tensor);
    for_each_index(shape, [&](const auto& i) { end.at(i) = middle.at(i) = start.at(i); });
    ASSERT_TRUE(elements(middle.storage) == middle.mirror) << "trial " << trial;
    ASSERT_TRUE(elements(end.storage) == end.mirror) << "trial " << trial;
  }
}

TYPED_TEST(Copies, MayOverlapButMustAgreeInShape) {
  const auto x = vector_on<int>(this->exec(), {1, 2, 3, 4});
  this->exec().copy(x, flip(x));
  EXPECT_THAT(elements(x), ElementsAre(4, 3, 2, 1));
  EXPECT_ERROR("copy: the source has shape (3,), but the destination has shape (4,)",
               this->exec().copy(x, slice(x, range(0, 3))));
  EXPECT_ERROR("item: shape (4,) does not have exactly one element", this->exec().item(x));
}

template <class X>
std::string text_of(const X& x) {
  std::ostringstream text;
  text << std::setprecision(3) << x;
  return text.str();
}

WEFT_TEST_SUITE(Printing);

TYPED_TEST(Printing, NestsAndAlignsElements) {
  const auto& exec = this->exec();
  const auto x = vector_on<double>(exec, {1, -2.25, 3.14159, 40});
  EXPECT_EQ(text_of(reshape(x, {2, 2})), "[[    1, -2.25],\n [ 3.14,    40]]");
  EXPECT_EQ(text_of(reshape(slice(x, range(0, none, 3)), {2, 1, 1})), "[[[ 1]],\n\n [[40]]]");
  EXPECT_EQ(text_of(slice(x, 3)), "40");
  EXPECT_EQ(text_of(slice(x, range(0, 0))), "[]");
  EXPECT_EQ(text_of(vector_on<std::int8_t>(exec, {65})), "[65]");
  EXPECT_EQ(text_of(vector_on<cf32>(exec, {{1.5F, -2}})), "[1.5-2j]");
}

TYPED_TEST(Printing, ShowsOnlyTheEndsOfALargeTensor) {
  std::vector<int> numbers(2000);
  std::iota(numbers.begin(), numbers.end(), 0);
  EXPECT_EQ(text_of(vector_on(this->exec(), numbers)), "[   0,    1,    2, ..., 1997, 1998, 1999]");
}

TEST(PrintingAnExpression, EvaluatesIt) { EXPECT_EQ(text_of(vector_on<int>(Host{}, {1, 5}) > 2), "[false,  true]"); }

TEST(PrintingAShape, IsATuple) {
  std::ostringstream out;
  out << Shape<2>{2, 3} << Shape<1>{4};
  EXPECT_EQ(out.str(), "(2, 3)(4,)");
}

}  // namespace
}  // namespace weft::test
