// The channelizer and the synthesis bank on the host. `peers/liquid.cpp` has H7 in liquid-dsp.
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t host_samples = index_t{1} << 21;

auto analysis(const Host& cpu, index_t channels, index_t decimation, index_t taps_per_channel) {
  return channelize_poly(uniform<cf32>(cpu, {host_samples}, 1), uniform(cpu, {channels * taps_per_channel}, 2),
                         channels, decimation);
}

auto synthesis(const Host& cpu, index_t channels, index_t decimation, index_t taps_per_channel) {
  const auto y = uniform<cf32>(cpu, {host_samples / decimation, channels}, 1);
  return synthesize_poly(y, uniform(cpu, {channels * taps_per_channel}, 2), channels, decimation);
}

WEFT_HOST_CASE("H7", analysis(cpu, 64, 64, 17));

// Shapes that no bar names. The arguments are M, D, the taps per channel and the threads.
void bank_shapes(benchmark::internal::Benchmark* benchmark) {
  for (const index_t channels : {1, 3, 10, 61, 256, 1000, 4099, 8192}) benchmark->Args({channels, channels, 16, 1});
  benchmark->Args({64, 32, 13, 1})->Args({48, 36, 4, 1})->Args({64, 64, 64, 1})->Args({64, 64, 64, 2});
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

void host_analysis(benchmark::State& state) {
  const Host cpu{static_cast<int>(state.range(3))};
  time_assign(state, cpu, analysis(cpu, state.range(0), state.range(1), state.range(2)));
}

void host_synthesis(benchmark::State& state) {
  const Host cpu{static_cast<int>(state.range(3))};
  time_assign(state, cpu, synthesis(cpu, state.range(0), state.range(1), state.range(2)));
}

BENCHMARK(host_analysis)->Name("host_channelize/weft")->Apply(bank_shapes);
BENCHMARK(host_synthesis)->Name("host_synthesize/weft")->Apply(bank_shapes);

}  // namespace
}  // namespace weft::bench
