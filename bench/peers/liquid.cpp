/// @file
/// The channelizer in liquid-dsp.
#include <benchmark/benchmark.h>

#include <complex>
#include <random>
#include <vector>
// After <complex>, which makes it use std::complex.
#include <liquid/liquid.h>

namespace weft::bench {
namespace {

void channelize(benchmark::State& state) {
  constexpr std::size_t samples = std::size_t{1} << 21U;
  constexpr std::size_t channels = 64;
  constexpr std::size_t taps_per_channel = 17;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> taps(channels * taps_per_channel);
  std::vector<std::complex<float>> x(samples);
  std::vector<std::complex<float>> y(samples);
  for (float& tap : taps) tap = uniform(random);
  for (std::complex<float>& sample : x) sample = {uniform(random), uniform(random)};

  firpfbch_crcf bank = firpfbch_crcf_create(LIQUID_ANALYZER, channels, taps_per_channel, taps.data());
  for ([[maybe_unused]] auto iteration : state) {
    firpfbch_crcf_reset(bank);
    for (std::size_t n = 0; n < samples; n += channels) firpfbch_crcf_analyzer_execute(bank, &x[n], &y[n]);
    benchmark::ClobberMemory();
  }
  firpfbch_crcf_destroy(bank);
}

BENCHMARK(channelize)->Name("H7/liquid")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::bench
