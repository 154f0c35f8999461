// Overlap, lifetime, errors, threads and streams.
#include <memory>
#include <thread>

#include "dsl/generators.hpp"
#include "dsl/shifts.hpp"
#include "support/layouts.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

WEFT_TEST_SUITE(Safety);

TYPED_TEST(Safety, FftshiftInPlaceGivesTheOutOfPlaceAnswer) {
  constexpr int size = 1 << 20;
  const auto a = this->exec().eval(arange<int>(size));
  this->exec().assign(a, fftshift(a));
  const auto shifted = elements(a);
  for (int i = 0; i < size; ++i) ASSERT_EQ(shifted[i], (i + size / 2) % size);
}

TYPED_TEST(Safety, AnyTwoViewsOfOneArrayMayOverlap) {
  const auto& exec = this->exec();
  Random random(4);
  for (int trial = 0; trial < 60; ++trial) {
    const auto shape = random_shape<2>(random, 40'000);
    auto to = random_view<float>(exec, random, shape);
    auto from = random_view<float>(exec, random, broadcastable(random, shape));
    // Move the view of the smaller array into the larger.
    auto& smaller = to.mirror.size() < from.mirror.size() ? to : from;
    const auto& larger = &smaller == &to ? from : to;
    const auto moved = Tensor<float, 2>(larger.storage.data() + (smaller.tensor.data() - smaller.storage.data()),
                                        smaller.tensor.shape(), smaller.tensor.strides(), larger.storage.buffer());
    smaller = {larger.mirror, larger.storage, moved};
    exec.assign(to.tensor, to.tensor + from.tensor);
    for_each_index(shape, [&](const auto& i) { to.at(i) += from.at(i); });
    ASSERT_TRUE(elements(to.storage) == to.mirror) << "trial " << trial;
  }
}

// A kernel may start before the last one has finished, and each of these reads first what that one wrote last.
TYPED_TEST(Safety, EachCallSeesAllThatTheOneBeforeItWrote) {
  const auto& exec = this->exec();
  for (const index_t side : {16, 600}) {
    const auto a = exec.eval(zeros<float>({side, side}));
    const auto b = exec.eval(a);
    for (int round = 0; round < 50; ++round) {
      exec.assign(b, flip(a) + 1.0F);
      exec.assign(a, transpose(flip(b)) + 1.0F);
    }
    EXPECT_THAT(elements(a), Each(100));
  }
}

TYPED_TEST(Safety, OnlyARealHazardCostsATemporary) {
  const auto& exec = this->exec();
  const auto x = exec.template empty<float>({8, 8});
  EXPECT_EQ(count_lines(exec.explain(x, x + x), "temporary:"), 0);
  EXPECT_EQ(count_lines(exec.explain(slice(x, 0), slice(x, 0) + slice(x, 1)), "temporary:"), 0);
  EXPECT_EQ(count_lines(exec.explain(x, x + transpose(x)), "temporary:"), 1);
  EXPECT_EQ(count_lines(exec.explain(x, x + slice(x, 0)), "temporary:"), 1);
}

TYPED_TEST(Safety, ADestinationThatOverlapsItselfIsRefused) {
  const auto& exec = this->exec();
  const auto x = vector_on(exec, std::vector<float>(16, 1));
  const auto repeated = broadcast_to(slice(x, 0), {1 << 20});
  EXPECT_ERROR("overlaps itself", exec.assign(repeated, repeated + 1));
  EXPECT_ERROR("overlaps itself", exec.assign(view(x.data(), {4, 3}, {2, 3}), 0));
  EXPECT_ERROR("overlaps itself", exec.assign(reshape(broadcast_to(x, {2, 16}), {32}), 0));
  EXPECT_THAT(elements(x), Each(1));
  // Interleaved, but no element twice.
  exec.assign(view(x.data(), {3, 2}, {2, 3}), 0);
  EXPECT_THAT(elements(slice(x, range(0, 9))), ElementsAre(0, 1, 0, 0, 0, 0, 1, 0, 1));
}

template <class Exec>
auto halved_locals(const Exec& exec) {
  const double gain = 0.5;
  return vector_on<float>(exec, {2, 4}) * gain;
}

TYPED_TEST(Safety, AnExpressionOwnsItsOperandsAndRunsAgain) {
  const auto& exec = this->exec();
  EXPECT_THAT(values(exec, halved_locals(exec)), ElementsAre(1, 2));
  const auto x = vector_on<float>(exec, {1, 2});
  const auto doubled = x * 2;
  exec.assign(x, doubled);
  EXPECT_THAT(values(exec, doubled), ElementsAre(4, 8));
}

TYPED_TEST(Safety, MismatchedShapesAreNamedAndChangeNothing) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {1, 2, 3});
  const auto y = exec.template empty<float>({2, 4});
  EXPECT_ERROR("add: shapes (3,) and (2, 4) do not broadcast together", x + y);
  EXPECT_ERROR("assign: shape (2, 4) does not broadcast to shape (3,)", exec.assign(x, y * 2));
  EXPECT_THAT(elements(x), ElementsAre(1, 2, 3));
}

TYPED_TEST(Safety, RunningOutOfMemoryLeavesTheExecutorUsable) {
  const auto& exec = this->exec();
  constexpr index_t four_billion = index_t{1} << 32;
  EXPECT_ERROR("more than 2^63 elements", exec.template empty<float>({four_billion, four_billion}));
  EXPECT_ERROR("more than 2^63 bytes", exec.template empty<float>({four_billion, four_billion / 4}));
  EXPECT_ERROR("empty: out of memory", exec.template empty<float>({four_billion, 1 << 14}));
  EXPECT_THAT(values(exec, halved_locals(exec)), ElementsAre(1, 2));
}

TYPED_TEST(Safety, ExecutorsAndTensorsOutliveEachOther) {
  auto original = std::make_unique<TypeParam>();
  const auto x = vector_on<float>(*original, {1, 2});
  auto copy = std::make_unique<TypeParam>(*original);
  original.reset();
  copy->assign(x, x * 2);
  copy.reset();
  EXPECT_THAT(values(this->exec(), x * 2), ElementsAre(4, 8));
}

TYPED_TEST(Safety, ThreadsMayShareAnExecutorAndInputs) {
  const auto& shared = this->exec();
  const auto input = vector_on(shared, std::vector<float>(50'000, 1));
  std::jthread threads[4];
  for (int id = 0; id < 4; ++id) {
    threads[id] = std::jthread([&, id] {
      const TypeParam exec = id % 2 == 0 ? shared : TypeParam{};
      for (int turn = 0; turn < 10; ++turn)
        EXPECT_TRUE(values(exec, input * id) == std::vector<float>(50'000, static_cast<float>(id)));
    });
  }
}

TEST(NoGpu, IsAClearError) {
  EXPECT_ERROR(Gpu::count() == 0 ? "Gpu: no GPU" : "Gpu: there is no device", Gpu{Gpu::count()});
}

using OnGpu = OnExecutor<Gpu>;

TEST_F(OnGpu, TheWrongMemoryIsRefused) {
  const auto on_host = vector_on<float>(Host{}, {1, 2});
  const auto on_device = exec().copy(on_host);
  EXPECT_ERROR("is in host memory, but the executor runs on GPU 0", exec().assign(on_device, on_host * 2));
  EXPECT_ERROR("the destination, of shape (2,), is in host memory", exec().assign(on_host, on_device * 2));
  EXPECT_ERROR("is in the memory of GPU 0, but the executor runs on the host",
               Host{}.eval(view(on_device.data(), {2}) * 2));
  EXPECT_ERROR("are in GPU memory", on_device(0));
  EXPECT_ERROR("aligned to 8 bytes", view(reinterpret_cast<cf32*>(on_device.data() + 1), {1}));
  EXPECT_THAT(elements(on_device), ElementsAre(1, 2));
}

TEST_F(OnGpu, ExecutorsWaitForEachOther) {
  const Gpu other;
  const Gpu guest(exec().device(), exec().stream());
  auto x = exec().eval(zeros<float>({1 << 24}));
  for (int turn = 0; turn < 12; ++turn) (turn % 3 == 0 ? exec() : turn % 3 == 1 ? other : guest).assign(x, x + 1);
  const auto kept = other.eval(x * 2);
  // The memory must not be reused while the other stream still reads it.
  x = {};
  const auto reuser = exec().eval(zeros<float>({1 << 24}));
  EXPECT_TRUE(elements(kept) == std::vector<float>(1 << 24, 24));
}

TEST_F(OnGpu, PinnedMemoryServesBothExecutors) {
  const auto x = exec().pinned<float>({1 << 20});
  Host{}.assign(x, 3);
  exec().assign(x, x * 2);
  EXPECT_EQ(x(-1), 6);
  const auto borrowed = view(x.data(), x.shape());
  EXPECT_EQ(borrowed.memory(), Memory::pinned);
  const auto copied = exec().copy(borrowed);
  x.data()[x.size() - 1] = 0;
  EXPECT_EQ(exec().item(slice(copied, -1)), 6);
}

#if WEFT_GPU_COMPILER
WEFT_KERNEL(32) does_nothing(int /*unused*/) {}

struct TooManyThreads {
  using value_type = float;
  static constexpr int rank = 0;
  Shape<0> shape;

  static void run(const detail::Evaluation& evaluation, const Tensor<float, 0>& /*out*/) {
    detail::launch(evaluation, does_nothing, {1, 4096}, 0);
  }
};

TEST_F(OnGpu, AFailedLaunchThrows) {
  EXPECT_ERROR("eval: cannot launch a kernel on", exec().eval(detail::transform(TooManyThreads{})));
  EXPECT_THAT(values(exec(), halved_locals(exec())), ElementsAre(1, 2));
}
#endif

}  // namespace
}  // namespace weft::test
