/// @file
/// Short-time spectra: the target case, and sweeps over the segment's length and the batch.
#include "support.hpp"

namespace weft::bench {
namespace {

enum class Call : std::uint8_t { welch, spectrogram, stft, istft };

/// SciPy's default options, on rows that hold `total` samples.
template <class T, class Exec>
void time_call(benchmark::State& state, const Exec& exec, Call call, index_t total) {
  constexpr bool complex = detail::is_complex<T>;
  const index_t length = state.range(0);
  const index_t rows = state.range(1);
  const auto x = uniform<T>(exec, {rows, total / rows}, 1);
  if (call == Call::welch) return time_assign(state, exec, welch(x, {.nperseg = length}));
  if (call == Call::spectrogram) return time_assign(state, exec, spectrogram(x, {.nperseg = length}));
  if (call == Call::stft) return time_assign(state, exec, stft(x, {.nperseg = length}));
  const auto z = exec.eval(stft(x, {.nperseg = length}));
  time_assign(state, exec, istft<(complex ? Sides::two : Sides::one)>(z, {.nperseg = length}));
}

template <class T>
void on_gpu(benchmark::State& state, Call call) {
  if (!skip_without_gpu(state)) time_call<T>(state, Gpu{}, call, index_t{1} << 26);
}

template <class T>
void on_host(benchmark::State& state, Call call) {
  time_call<T>(state, Host{1}, call, index_t{1} << 22);
}

void sweep(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"nperseg", "rows"})->Unit(benchmark::kMillisecond);
  for (const int length : {16, 64, 256, 1000, 1009, 1024, 4096, 8192, 16384, 1 << 20}) benchmark->Args({length, 1});
  benchmark->Args({256, 1000})->Args({256, 1 << 14})->Args({64, 1 << 16});
}

bool register_cases() {
  using benchmark::RegisterBenchmark;
  RegisterBenchmark("T4/weft", on_gpu<cf32>, Call::welch)->Args({1024, 1})->Apply(gpu_case);
  int number = 0;
  for (const std::string name : {"welch", "spectrogram", "stft", "istft"}) {
    const auto call = static_cast<Call>(number++);
    RegisterBenchmark((name + "/gpu/cf32").c_str(), on_gpu<cf32>, call)->Apply(sweep)->Apply(gpu_case);
    RegisterBenchmark((name + "/gpu/float").c_str(), on_gpu<float>, call)->Apply(sweep)->Apply(gpu_case);
    RegisterBenchmark((name + "/host/cf32").c_str(), on_host<cf32>, call)->Apply(sweep);
    RegisterBenchmark((name + "/host/float").c_str(), on_host<float>, call)->Apply(sweep);
  }
  return true;
}

[[maybe_unused]] const bool registered = register_cases();

}  // namespace
}  // namespace weft::bench
