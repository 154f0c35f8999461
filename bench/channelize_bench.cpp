/// @file
/// The channelizer on the GPU: the target cases, and a sweep of other shapes and types.
#include <string>

#include "support.hpp"

namespace weft::bench {
namespace {

/// Every case gives about 2^26 results, or as many more as it oversamples by, up to twice.
struct Bank {
  index_t channels;
  index_t decimation;
  index_t branch_taps;
  index_t samples = index_t{1} << 23;
  index_t signals = 8;
};

template <class T>
Tensor<T, 2> random_signals(const Gpu& gpu, index_t signals, index_t samples) {
  return uniform<T>(gpu, {signals, samples}, 1, -100, 100);
}

struct Unchanged {
  auto operator()(const auto& channels) const { return channels; }
};

template <class Sample, class Tap, class Consume = Unchanged>
void time_bank(benchmark::State& state, const Bank& bank, Channels which = Channels::all, const Consume& consume = {}) {
  time_expression_on_gpu(state, [&](const Gpu& gpu) {
    const auto x = random_signals<Sample>(gpu, bank.signals, bank.samples);
    const auto h = squeeze(random_signals<Tap>(gpu, 1, bank.channels * bank.branch_taps), {0});
    return consume(channelize_poly(x, h, bank.channels, bank.decimation, which));
  });
}

using Timer = void (*)(benchmark::State&, const Bank&);

template <class Sample, class Tap>
void plain(benchmark::State& state, const Bank& bank) {
  time_bank<Sample, Tap>(state, bank);
}

void non_negative(benchmark::State& state, const Bank& bank) {
  time_bank<float, float>(state, bank, Channels::non_negative);
}

void power(benchmark::State& state, const Bank& bank) {
  time_bank<cf32, float>(state, bank, Channels::all, [](const auto& channels) { return abs2(channels); });
}

void synthesis(benchmark::State& state, const Bank& bank) {
  time_expression_on_gpu(state, [&](const Gpu& gpu) {
    const index_t rows = bank.samples / bank.channels;
    const auto y =
        reshape(random_signals<cf32>(gpu, bank.signals, rows * bank.channels), {bank.signals, rows, bank.channels});
    const auto g = squeeze(random_signals<float>(gpu, 1, bank.channels * bank.branch_taps), {0});
    return synthesize_poly(gpu.eval(y), g, bank.channels, bank.decimation);
  });
}

void add(const std::string& name, Timer timer, const Bank& bank) {
  benchmark::RegisterBenchmark(name.c_str(), timer, bank)->Apply(gpu_case);
}

void add_sweep(const std::string& kind, Timer timer, const Bank& bank) {
  const auto part = [](const char* label, index_t value) { return label + std::to_string(value); };
  add("channel_sweep/" + kind + part("/M", bank.channels) + part("/D", bank.decimation) + part("/P", bank.branch_taps) +
          part("/", bank.signals) + part("x", bank.samples),
      timer, bank);
}

void add_targets() {
  const Bank complex_banks[] = {{4, 4, 17},     {10, 10, 17},    {16, 16, 17},     {32, 32, 17},   {32, 16, 17},
                                {40, 20, 17},   {48, 36, 17},    {64, 64, 17},     {64, 32, 17},   {256, 256, 8},
                                {256, 128, 17}, {1000, 1000, 8}, {1024, 1024, 17}, {4096, 4096, 8}};
  int number = 0;
  const auto name = [&] { return detail::join({"C", ++number, "/weft"}); };
  for (const Bank& bank : complex_banks) add(name(), plain<cf32, float>, bank);
  for (const index_t channels : {4, 16, 64}) add(name(), plain<float, float>, {channels, channels, 17});
}

void add_sweeps() {
  constexpr index_t samples = index_t{1} << 23;
  const Timer usual = plain<cf32, float>;
  for (const index_t m :
       {1, 2, 3, 7, 11, 17, 24, 50, 100, 127, 128, 200, 360, 512, 1009, 1536, 2048, 3000, 8192, 16384, 65536}) {
    add_sweep("channels", usual, {m, m, 12});
  }
  for (const index_t m : {22, 61, 97, 131, 251, 521, 1100, 1140, 2053, 4093, 4099}) {
    add_sweep("large_factors", usual, {m, m, 12});
  }
  for (const index_t m : {2, 8, 34, 64, 256, 1024, 4096}) {
    for (const index_t d : {m, m / 2}) add_sweep("synthesis", synthesis, {m, d, 12});
  }
  for (const index_t m : {1, 8, 128, 512, 2048, 8192}) {
    for (const index_t taps : {4, 31, 64}) add_sweep("taps", usual, {m, m, taps});
  }
  for (const index_t m : {8, 128, 2048}) {
    for (const index_t d : {index_t{1}, m / 4, m * 5 / 8, m - 1})
      add_sweep("decimation", usual, {m, d, 12, samples / m * d});
    add_sweep("decimation", usual, {m, 2 * m, 12});
    for (const index_t rows : {2, 20})
      add_sweep("short_signals", usual, {m, m, 12, m * rows, 8 * samples / (m * rows)});
    add_sweep("one_short_signal", usual, {m, m, 12, 1 << 16, 1});
    add_sweep("complex_taps", plain<cf32, cf32>, {m, m, 12});
    add_sweep("cf64", plain<cf64, double>, {m, m, 12});
    add_sweep("double", plain<double, double>, {m, m, 12});
    add_sweep("float", plain<float, float>, {m, m, 12});
    add_sweep("non_negative", non_negative, {m, m, 12});
    add_sweep("ci16", plain<ci16, float>, {m, m, 12});
    add_sweep("ci8", plain<ci8, float>, {m, m, 12});
    add_sweep("abs2", power, {m, m, 12});
  }
}

[[maybe_unused]] const bool registered = (add_targets(), add_sweeps(), true);

}  // namespace
}  // namespace weft::bench
