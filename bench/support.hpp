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

/// Queues `calls` calls, and waits once.
template <class Exec, class Call>
double seconds_per_call(const Exec& exec, int calls, const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  exec.sync();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// Reports the time of `call()` and all that it launches. Register the benchmark with `UseManualTime()`.
///
/// After a warm-up, each iteration queues calls for about 10 ms and waits once, so that the wait is not counted
/// against a short kernel.
template <class Call>
void time_on_gpu(benchmark::State& state, const Gpu& gpu, const Call& call) {
  seconds_per_call(gpu, 1, call);
  const auto calls = static_cast<int>(std::clamp(0.01 / seconds_per_call(gpu, 1, call), 1.0, 1000.0));
  for (auto iteration : state) state.SetIterationTime(seconds_per_call(gpu, calls, call));
}

/// Times `call()` on either executor. On the host, a first call pays for the page faults.
template <class Exec, class Call>
void time_on(benchmark::State& state, const Exec& exec, const Call& call) {
  if constexpr (std::is_same_v<Exec, Gpu>) {
    time_on_gpu(state, exec, call);
  } else {
    call();
    for (auto iteration : state) call();
  }
}

/// Times `assign` of an expression, into a dense tensor.
template <class Exec, class E>
void time_assign(benchmark::State& state, const Exec& exec, const E& expression) {
  const auto out = exec.template empty<typename E::value_type>(expression.shape());
  time_on(state, exec, [&] { exec.assign(out, expression); });
}

/// The settings of a GPU case, for `Apply`.
inline void gpu_case(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(10)->Unit(benchmark::kMillisecond);
}

/// Times the expression that `make(gpu)` returns.
template <class Make>
void time_expression_on_gpu(benchmark::State& state, const Make& make) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  time_assign(state, gpu, make(gpu));
}

/// The same on one host thread.
template <class Make>
void time_expression_on_host(benchmark::State& state, const Make& make) {
  const Host cpu{1};
  time_assign(state, cpu, make(cpu));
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

/// A dense tensor of seeded uniform numbers. Each part of a complex one is drawn apart.
template <class T = float, class Exec, std::size_t Rank>
Tensor<T, Rank> uniform(const Exec& exec, const Extent (&shape)[Rank], std::uint64_t seed, float low = -1,
                        float high = 1) {
  const auto tensor = exec.template empty<T>(shape);
  const index_t parts = tensor.size() * (detail::is_complex<T> ? 2 : 1);
  exec.assign(view(reinterpret_cast<detail::real_t<T>*>(tensor.data()), {parts}),
              map(Uniform{seed, low, high}, arange(parts)));
  return tensor;
}

}  // namespace weft::bench

/// Registers the case `id` as `id/weft`. The arguments after it are an expression that may use the executor `gpu`.
#define WEFT_GPU_CASE(id, ...)                                                            \
  BENCHMARK_CAPTURE(time_expression_on_gpu, , [](const Gpu& gpu) { return __VA_ARGS__; }) \
      ->Name(id "/weft")                                                                  \
      ->Apply(gpu_case)

/// The same with the one-thread executor `cpu`.
#define WEFT_HOST_CASE(id, ...)                                                             \
  BENCHMARK_CAPTURE(time_expression_on_host, , [](const Host& cpu) { return __VA_ARGS__; }) \
      ->Name(id "/weft")                                                                    \
      ->Unit(benchmark::kMillisecond)
