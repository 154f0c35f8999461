/// @file
/// The channelizer and FIR filters in liquid-dsp.
#include <benchmark/benchmark.h>

#include <complex>
#include <random>
#include <vector>
// After <complex>, which makes it use std::complex.
#include <liquid/liquid.h>

namespace weft::bench {
namespace {

constexpr unsigned samples = 1U << 21U;
constexpr unsigned tap_count = 63;

struct Operands {
  std::vector<float> taps;
  std::vector<std::complex<float>> x = std::vector<std::complex<float>>(samples);
  std::vector<std::complex<float>> y = x;

  explicit Operands(std::size_t length = tap_count) : taps(length) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (float& tap : taps) tap = uniform(random);
    for (std::complex<float>& sample : x) sample = {uniform(random), uniform(random)};
  }
};

void channelize(benchmark::State& state) {
  constexpr unsigned channels = 64;
  constexpr unsigned taps_per_channel = 17;
  Operands data(std::size_t{channels} * taps_per_channel);
  firpfbch_crcf bank = firpfbch_crcf_create(LIQUID_ANALYZER, channels, taps_per_channel, data.taps.data());
  for ([[maybe_unused]] auto iteration : state) {
    firpfbch_crcf_reset(bank);
    for (unsigned n = 0; n < samples; n += channels) firpfbch_crcf_analyzer_execute(bank, &data.x[n], &data.y[n]);
    benchmark::ClobberMemory();
  }
  firpfbch_crcf_destroy(bank);
}

void direct(benchmark::State& state) {
  Operands data;
  firfilt_crcf filter = firfilt_crcf_create(data.taps.data(), tap_count);
  for ([[maybe_unused]] auto iteration : state) {
    firfilt_crcf_execute_block(filter, data.x.data(), samples, data.y.data());
    benchmark::ClobberMemory();
  }
  firfilt_crcf_destroy(filter);
}

void by_blocks(benchmark::State& state, unsigned block) {
  Operands data;
  fftfilt_crcf filter = fftfilt_crcf_create(data.taps.data(), tap_count, block);
  for ([[maybe_unused]] auto iteration : state) {
    for (unsigned n = 0; n < samples; n += block) fftfilt_crcf_execute(filter, &data.x[n], &data.y[n]);
    benchmark::ClobberMemory();
  }
  fftfilt_crcf_destroy(filter);
}

BENCHMARK(channelize)->Name("H7/liquid")->Unit(benchmark::kMillisecond);
BENCHMARK(direct)->Name("H8/firfilt")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(by_blocks, , 64)->Name("H8/fftfilt64")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(by_blocks, , 128)->Name("H8/fftfilt128")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(by_blocks, , 512)->Name("H8/fftfilt512")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::bench
