// Many threads, long runs, and memory that runs out or is dropped early. CI also runs this under ThreadSanitizer.
#include <latch>
#include <thread>

#include "support/executors.hpp"
#include "support/heap.hpp"
#include "weft.hpp"

namespace weft::test {
namespace {

WEFT_TEST_SUITE(Stress);
WEFT_TEST_SUITE(LongRuns);

using Signal = Tensor<float, 1>;

template <class Exec>
Signal ramp(const Exec& exec, index_t length) {
  std::vector<float> list(length);
  for (index_t i = 0; i < length; ++i) list[i] = static_cast<float>(i * i % 101);
  return vector_on(exec, list);
}

template <class Exec, class E>
std::string bytes_of(const Exec& exec, const E& x) {
  const auto list = values(exec, x);
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(list[0])};
}

/// A call from each family that keeps plans, tables or working memory on its executor. `size` picks among more of
/// those than a cache holds.
template <class Exec>
std::string one_of_each(const Exec& exec, const Signal& x, index_t size) {
  const Signal taps = slice(x, range(0, 10 * size));
  return bytes_of(exec, sum(x * x)) + bytes_of(exec, sort(x)) + bytes_of(exec, rfft(x, 100 + size)) +
         bytes_of(exec, conv(x, taps, Mode::same)) + bytes_of(exec, resample_poly(x, taps, 3, 2)) +
         bytes_of(exec, channelize_poly(x, taps, size, size)) + bytes_of(exec, welch(x, {.nperseg = 8 * size}));
}

TYPED_TEST(Stress, EightThreadsGetTheirSerialResults) {
  constexpr int thread_count = 8;
  constexpr int sizes = 40;
  const Signal x = ramp(this->exec(), 40'000);
  std::vector<std::string> serial;
  for (int size = 1; size <= sizes; ++size) serial.push_back(one_of_each(TypeParam{}, x, size));

  for (const bool shared : {true, false}) {
    std::latch start(thread_count);
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int id = 0; id < thread_count; ++id) {
      threads.emplace_back([&, id] {
        const TypeParam exec = shared ? this->exec() : TypeParam{};
        start.arrive_and_wait();
        // Pairs of threads ask for the same sizes at the same time.
        for (int size = 1 + id / 2; size <= sizes; size += thread_count / 2) {
          EXPECT_TRUE(one_of_each(exec, x, size) == serial[size - 1]) << "size " << size << ", shared " << shared;
        }
      });
    }
  }
}

TYPED_TEST(Stress, RunningOutOfMemoryInMidExpressionChangesNothing) {
  const auto& exec = this->exec();
  const Signal x = ramp(exec, 1024);
  const auto out = exec.copy(slice(x, 1));
  const std::string expected = one_of_each(exec, x, 4);
  const auto endless = broadcast_to(x, {index_t{1} << 36, 1024});
  const auto fail_midway = [&] { EXPECT_ERROR("out of memory", exec.assign(out, sum(sort(x)) + sum(sort(endless)))); };
  fail_midway();
  const index_t settled = heap_bytes();
  for (int turn = 0; turn < 20; ++turn) fail_midway();
  EXPECT_LT(heap_bytes() - settled, 4096);
  EXPECT_EQ(exec.item(out), 1);
  EXPECT_TRUE(one_of_each(exec, x, 4) == expected);
}

using StressOnGpu = OnExecutor<Gpu>;

TEST_F(StressOnGpu, TensorsAndExecutorsMayBeDroppedUnderWorkInFlight) {
  constexpr index_t length = 1 << 22;
  const Signal original = ramp(exec(), length);
  const auto expected = values(exec(), sort(original));
  for (int turn = 0; turn < 8; ++turn) {
    Signal result;
    {
      const Gpu other;
      result = other.eval(sort(exec().copy(original)));
      // This would be given the copy's memory, if that were freed before the other stream had read it.
      exec().eval(zeros<float>({length}));
    }
    ASSERT_TRUE(elements(result) == expected);
  }
}

TYPED_TEST(LongRuns, AMillionEvaluationsUseFlatMemory) {
  const auto& exec = this->exec();
  Signal x = exec.eval(zeros<float>({16}));
  const auto heap_after = [&](int evaluations) {
    for (int i = 0; i < evaluations; ++i) x = exec.eval(x + 1);
    exec.sync();
    return heap_bytes();
  };
  const index_t settled = heap_after(10'000);
  EXPECT_LT(heap_after(990'000) - settled, 65536);
  EXPECT_THAT(elements(x), testing::Each(1e6F));
}

// Under CUDA this takes minutes, in cuFFT's planner, which threads do not speed up.
TYPED_TEST(LongRuns, TenThousandFftSizesUseFlatMemory) {
  const auto& exec = this->exec();
  const auto x = vector_on(exec, std::vector(10'000, cf32(1)));
  const auto heap_after = [&](index_t longest) {
    for (index_t length = longest; length > longest - 500; --length) {
      const auto spectrum = exec.eval(fft(x, length));
      EXPECT_NEAR(exec.item(slice(spectrum, 0)).real(), static_cast<float>(length), 0.05);
    }
    return heap_bytes();
  };
  // The longest come first, so that the plans that are kept only shrink.
  const index_t first = heap_after(10'000);
  // The plans that cuFFT keeps take up to 6 MB, depending on their lengths.
  const index_t allowance = index_t{this->on_gpu ? 8 : 2} << 20;
  for (index_t longest = 9'500; longest > 0; longest -= 500) {
    EXPECT_LT(heap_after(longest) - first, allowance) << longest;
  }
}

}  // namespace
}  // namespace weft::test
