// Capturing pipelines as graphs: every family of transform, lifetimes, ordering and refusals.
#include "dsl/graph.hpp"

#include <functional>
#include <thread>

#include "dsl/analytic.hpp"
#include "dsl/channelize.hpp"
#include "dsl/conv.hpp"
#include "dsl/dct.hpp"
#include "dsl/fft.hpp"
#include "dsl/filter_design.hpp"
#include "dsl/fir.hpp"
#include "dsl/gathers.hpp"
#include "dsl/iir.hpp"
#include "dsl/matmul.hpp"
#include "dsl/profile.hpp"
#include "dsl/reductions.hpp"
#include "dsl/resample.hpp"
#include "dsl/sar.hpp"
#include "dsl/scans.hpp"
#include "dsl/searching.hpp"
#include "dsl/solvers.hpp"
#include "dsl/sorting.hpp"
#include "dsl/spectra.hpp"
#include "dsl/synthesize.hpp"
#include "dsl/views.hpp"
#include "support/arrays.hpp"
#include "support/executors.hpp"
#include "support/slow_work.hpp"

namespace weft {
namespace {

using test::agrees;
using test::elements;
using test::random_tensor;
using testing::Each;

class Graphs : public test::OnExecutor<Gpu> {
 protected:
  Tensor<float, 1> filled(float value) { return test::vector_on(exec(), std::vector<float>(1000, value)); }

  /// Captures `expression` with cold caches, and compares each replay on new `input` with a plain call.
  template <class T, int Rank, class E>
  void check(const char* name, const Tensor<T, Rank>& input, const E& expression) {
    SCOPED_TRACE(name);
    const Gpu& gpu = exec();
    const auto out = gpu.empty<typename E::value_type>(expression.shape());
    const auto expected = gpu.empty<typename E::value_type>(expression.shape());
    const Graph graph = capture(gpu, [&] { gpu.assign(out, expression); });
    for (int seed = 1; seed <= 2; ++seed) {
      gpu.copy(input, random_tensor<T>(Host{1}, input.shape(), seed));
      graph.replay();
      gpu.assign(expected, expression);
      EXPECT_TRUE(agrees(out, expected, 1e-6));
    }
  }
};

TEST_F(Graphs, ReplayReductionsAndSorting) {
  for (const index_t length : {100, 70000}) {
    const auto x = exec().empty<float>({3, length});
    check("sum", x, sum(x, {1}));
    check("cumsum", x, cumsum(x, 1));
    check("sort", x, sort(x));
    check("median", x, median(x, 1));
    check("histogram", x, histogram(x, 16, -1, 1));
  }
}

TEST_F(Graphs, ReplayFourierTransformsAndSpectra) {
  for (const index_t length : {256, 1009, 60000}) {
    const auto x = exec().empty<float>({3, length});
    check("rfft", x, rfft(x));
    check("hilbert", x, hilbert(x));
    check("dct", x, dct(x));
    check("welch", x, welch(x, {.nperseg = length / 4}));
    check("stft", x, stft(x));
  }
}

TEST_F(Graphs, ReplayFilters) {
  const auto x = exec().empty<float>({2, 40000});
  for (const index_t taps : {9, 500, 9000}) {
    const auto h = random_tensor<float>(exec(), {taps}, 3);
    check("conv", x, conv(x, h));
    check("conv2d", x, conv2d(x, view(h.data(), {2, taps / 2})));
    check("channelize_poly", x, channelize_poly(x, h, taps / 9 * 4));
    check("synthesize_poly", x, synthesize_poly(channelize_poly(x, h, 8), h, 8));
  }
  check("firwin", x, conv(x, firwin<float>(31, 0.3)));
  check("resample_poly", x, resample_poly(x, 3, 7));
  for (const double pole : {0.5, 0.9999}) check("lfilter", x, lfilter({1.0}, {1, -pole}, x));
}

TEST_F(Graphs, ReplayLinearAlgebra) {
  for (const index_t size : {8, 40, 200}) {
    const auto a = random_tensor<double>(exec(), {3, size, size}, 3);
    if (test::error_from([&] { Gpu{}.eval(det(a)); }).find("unavailable on HIP") != std::string::npos) continue;
    check("matmul", a, matmul(a, a));
    check("det", a, det(a));
    EXPECT_ERROR("cannot be captured", capture(exec(), [&] { exec().eval(inv(a)); }));
  }
}

TEST_F(Graphs, ReplayBackprojection) {
  const auto profiles = exec().empty<cf32>({20, 128});
  const auto positions = random_tensor<double>(exec(), {20, 3}, 3);
  const PixelGrid grid{40, 50, {1000, 0, 0}, {0, 0.1, 0}, {0.1, 0, 0}};
  check("sar_bp", profiles, sar_bp(profiles, positions, 1000, grid, {.center_frequency = 1e9, .bin_step = 0.2}));
}

TEST_F(Graphs, RunNothingUntilReplayed) {
  const Gpu& gpu = exec();
  const auto x = filled(1);
  const Graph graph = capture(gpu, [&] { gpu.assign(x, x + x); });
  EXPECT_THAT(elements(x), Each(1));
  for (int pass = 0; pass < 3; ++pass) graph.replay();
  EXPECT_THAT(elements(x), Each(8));
  capture(gpu, [] {}).replay();
}

TEST_F(Graphs, OutliveHandlesCachesAndTheExecutor) {
  const auto input = random_tensor<float>(Host{1}, {4, 3000}, 1);
  const auto out = exec().empty<cf32>({4, 1501});
  const auto graph = [&] {
    const Gpu gpu;
    const auto x = gpu.copy(input);
    const auto turn_caches_over = [&] {
      for (int up = 2; up < 40; ++up) gpu.eval(resample_poly(x, up, 1));
      for (int length = 1; length < 40; ++length) gpu.eval(rfft(x, 64 * length));
    };
    const Graph made = capture(gpu, [&] {
      gpu.assign(out, rfft(gpu.eval(resample_poly(x, 1, 41)), 3000));
      turn_caches_over();
    });
    turn_caches_over();
    return made;
  }();
  const auto overwriting_freed_memory = random_tensor<float>(exec(), {1 << 22}, 2);
  graph.replay();
  const Host cpu;
  EXPECT_TRUE(agrees(out, cpu.eval(rfft(cpu.eval(resample_poly(input, 1, 41)), 3000)), 1e-5));
}

TEST_F(Graphs, ReuseMemoryAndLetResultsEscape) {
  const Gpu& gpu = exec();
  const auto x = filled(1);
  Tensor<float, 1> result = x;
  Tensor<float, 1> late_input;
  const Profile profile(gpu);
  const Graph graph = capture(gpu, [&] {
    for (int step = 0; step < 50; ++step) result = gpu.eval(result + x);
    late_input = gpu.empty<float>({1000});
    gpu.assign(result, result + late_input);
  });
  EXPECT_EQ(profile.report().temporaries.count, 3);
  gpu.copy(late_input, filled(100));
  graph.replay();
  EXPECT_THAT(elements(result), Each(151));
}

TEST_F(Graphs, CopyPinnedMemoryAtEachReplay) {
  const Gpu& gpu = exec();
  const auto staged = gpu.pinned<float>({3});
  const Graph graph = capture(gpu, [&] {
    const auto x = gpu.copy(staged);
    gpu.copy(x, flip(x));
    gpu.copy(staged, gpu.eval(x + x));
  });
  for (const float first : {1.0F, 5.0F}) {
    for (int i = 0; i < 3; ++i) staged(i) = first + static_cast<float>(i);
    graph.replay();
    EXPECT_EQ(staged(2), 2 * first);
  }
}

TEST_F(Graphs, AreOrderedAgainstOtherExecutors) {
  const Gpu& gpu = exec();
  const Gpu other;
  const auto x = filled(0);
  const auto y = filled(0);
  const auto ones = filled(1);
  const Graph graph = capture(gpu, [&] { gpu.assign(y, x + x); });
  test::queue_slow_work(other);
  other.assign(x, ones);
  graph.replay();
  EXPECT_THAT(elements(other.copy(y)), Each(2));
  test::queue_slow_work(gpu);
  graph.replay();
  other.assign(x, x + x);
  EXPECT_THAT(elements(y), Each(2));
}

TEST_F(Graphs, LeaveOtherThreadsAlone) {
  const Gpu& gpu = exec();
  const auto x = filled(1);
  const auto y = filled(1);
  const Graph graph = capture(gpu, [&] {
    gpu.assign(x, x + x);
    std::thread([&] {
      gpu.assign(y, y + y);
      gpu.sync();
    }).join();
  });
  graph.replay();
  graph.replay();
  EXPECT_THAT(elements(x), Each(4));
  EXPECT_THAT(elements(y), Each(2));
}

TEST_F(Graphs, WorkOnTheDefaultStream) {
  const Gpu gpu(0, nullptr);
  const auto x = filled(1);
  capture(gpu, [&] { gpu.assign(x, x + x); }).replay();
  EXPECT_THAT(elements(x), Each(2));
}

TEST_F(Graphs, RefuseWhatNeedsTheHostAndRecover) {
  const Gpu& gpu = exec();
  const Gpu other;
  const auto x = filled(1);
  const auto on_host = Host{1}.copy(x);
  const auto staged = gpu.pinned<float>({1});
  const auto indices = test::vector_on<index_t>(gpu, {0, 1});
  const Graph doubling = capture(gpu, [&] { gpu.assign(x, x + x); });
  FirFilter<Gpu, float> filter(gpu, x);
  const std::pair<const char*, std::function<void()>> cases[] = {
      {"item: cannot be captured, since it reads values back", [&] { gpu.item(slice(x, 0)); }},
      {"cannot be captured, since it reads values back", [&] { gpu.eval(take(x, indices)); }},
      {"sync: cannot be captured", [&] { gpu.sync(); }},
      {"use a pinned() tensor", [&] { gpu.copy(on_host); }},
      {"use a pinned() tensor", [&] { gpu.copy(on_host, x); }},
      {"another executor", [&] { other.assign(x, x + x); }},
      {"another executor", [&] { Host{1}.copy(x); }},
      {"pinned elements", [&] { staged(0) = 1; }},
      {"FirFilter: cannot be captured", [&] { filter.process(x); }},
      {"graphs do not nest", [&] { doubling.replay(); }},
      {"capturing already", [&] { capture(gpu, [] {}); }},
      {"profile the replay", [&] { Profile{gpu}; }},
  };
  for (const auto& [message, action] : cases) {
    const auto& refused = action;
    const auto pipeline = [&] {
      gpu.assign(x, x + x);
      refused();
    };
    EXPECT_ERROR(message, capture(gpu, pipeline));
  }
  EXPECT_EQ(filter.position(), 0);
  EXPECT_THAT(elements(x), Each(1));

  // A pipeline that catches the error goes on being captured.
  capture(gpu, [&] {
    EXPECT_ERROR("cannot be captured", gpu.sync());
    gpu.assign(x, x + x);
  }).replay();
  doubling.replay();
  EXPECT_THAT(elements(x), Each(4));
}

}  // namespace
}  // namespace weft
