/// @file
/// What the benchmarks share: timing on a GPU, and random inputs.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "weft.hpp"

namespace weft::bench {

/// Marks the benchmark as not run, and returns true, if there is no GPU.
inline bool skip_without_gpu(benchmark::State& state) {
  if (Gpu::count() == 0) state.SkipWithError("there is no GPU");
  return Gpu::count() == 0;
}

/// Reports the time of `call()` and all that it launches. Register the benchmark with `UseManualTime()`.
///
/// After a warm-up, each iteration queues calls for about 10 ms and waits once, so that the wait is not counted
/// against a short kernel.
template <class Call>
void time_on_gpu(benchmark::State& state, const Gpu& gpu, const Call& call) {
  const auto seconds_per_call = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    gpu.sync();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  seconds_per_call(1);
  const auto calls = static_cast<int>(std::clamp(0.01 / seconds_per_call(1), 1.0, 1000.0));
  for (auto iteration : state) state.SetIterationTime(seconds_per_call(calls));
}

/// The settings of a GPU case, for `Apply`.
inline void gpu_case(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(10)->Unit(benchmark::kMillisecond);
}

/// Hashes an index to a uniform value in `[low, high)`.
struct Uniform {
  std::uint64_t seed;
  float low;
  float high;

  WEFT_FN float operator()(index_t index) const {
    std::uint64_t bits = (static_cast<std::uint64_t>(index) + (seed << 40U)) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32U) * 0xD6E8FEB86659FD93U;
    bits = (bits ^ bits >> 32U) * 0xD6E8FEB86659FD93U;
    return low + (high - low) * static_cast<float>(bits >> 40U) * 0x1p-24F;
  }
};

/// A dense tensor of seeded uniform floats.
template <class Exec, std::size_t Rank>
Tensor<float, Rank> uniform(const Exec& exec, const Extent (&shape)[Rank], std::uint64_t seed, float low = -1,
                            float high = 1) {
  const auto tensor = exec.template empty<float>(shape);
  exec.assign(view(tensor.data(), {tensor.size()}), map(Uniform{seed, low, high}, arange(tensor.size())));
  return tensor;
}

}  // namespace weft::bench
