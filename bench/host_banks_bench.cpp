// The channelizer on the host, and the synthesis bank. `peers/liquid.cpp` has H7 in liquid-dsp.
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t host_samples = index_t{1} << 21;

template <class Exec>
Tensor<cf32, 1> noise(const Exec& exec, index_t count) {
  const auto parts = uniform(exec, {2 * count}, 1);
  return {reinterpret_cast<cf32*>(parts.data()), {count}, {1}, parts.buffer()};
}

auto analysis(const Host& cpu, index_t channels, index_t decimation, index_t taps_per_channel) {
  return channelize_poly(noise(cpu, host_samples), uniform(cpu, {channels * taps_per_channel}, 2), channels,
                         decimation);
}

template <class Exec>
auto synthesis(const Exec& exec, index_t samples, index_t channels, index_t decimation, index_t taps_per_channel) {
  const index_t rows = samples / decimation;
  const Tensor<cf32, 2> y = reshape(noise(exec, rows * channels), {rows, channels});
  return synthesize_poly(y, uniform(exec, {channels * taps_per_channel}, 2), channels, decimation);
}

WEFT_HOST_CASE("H7", analysis(cpu, 64, 64, 17));

// Shapes that no bar names. The arguments are M, D, the taps per channel and the threads.
void bank_shapes(benchmark::internal::Benchmark* benchmark) {
  for (const index_t channels : {1, 3, 10, 61, 256, 1000, 4099, 8192}) benchmark->Args({channels, channels, 16, 1});
  benchmark->Args({64, 32, 13, 1})->Args({48, 36, 4, 1})->Args({64, 64, 64, 1})->Args({64, 64, 64, 2});
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

template <class E>
void time_on_host(benchmark::State& state, const E& expression) {
  const Host cpu{static_cast<int>(state.range(3))};
  const auto out = cpu.eval(expression);
  for (auto iteration : state) cpu.assign(out, expression);
}

void host_analysis(benchmark::State& state) {
  time_on_host(state, analysis(Host{1}, state.range(0), state.range(1), state.range(2)));
}

void host_synthesis(benchmark::State& state) {
  time_on_host(state, synthesis(Host{1}, host_samples, state.range(0), state.range(1), state.range(2)));
}

BENCHMARK(host_analysis)->Name("host_channelize/weft")->Apply(bank_shapes);
BENCHMARK(host_synthesis)->Name("host_synthesize/weft")->Apply(bank_shapes);

WEFT_GPU_CASE("synthesize_64_32", synthesis(gpu, index_t{1} << 26, 64, 32, 13));
WEFT_GPU_CASE("synthesize_1024_512", synthesis(gpu, index_t{1} << 26, 1024, 512, 13));

}  // namespace
}  // namespace weft::bench
