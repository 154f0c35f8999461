/// @file
/// Fourier transforms: the target cases, the block FFT beside the executor's own choice, and chains beside separate
/// passes.
#include "fft/back_ends.hpp"
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t gpu_values = index_t{1} << 26;

/// `fft` through block FFTs alone, as it runs under HIP.
struct ComposedRows : detail::Fourier<cf32, cf32, 2> {
  void run(detail::GpuEvaluation& evaluation, const Tensor<cf32, 2>& out, const Tensor<cf32, 2>& in) const {
    if constexpr (detail::has_gpu_backend) {
      const auto back_end = [&](detail::FftSteps& steps, const detail::FftProblem& problem) {
        detail::add_composed_fft(steps, problem, detail::device_properties(evaluation).shared_per_block);
      };
      detail::run_fft_with(back_end, evaluation, spec, detail::raw(out), detail::raw(in));
    }
  }
};

void time_rows(benchmark::State& state, index_t length, bool composed) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto x = uniform<cf32>(gpu, {gpu_values / length, length}, 1);
  const auto y = gpu.empty<cf32>(x.shape());
  const auto spec = detail::specify_fft("fft", detail::FftKind::forward, sizeof(float), x.shape(), {{1, {}}}, {});
  const auto by_blocks = detail::transform(ComposedRows{{x.shape(), spec}}, x);
  time_on_gpu(state, gpu, [&] { composed ? gpu.assign(y, by_blocks) : gpu.assign(y, fft(x)); });
}

void sweep(benchmark::internal::Benchmark* benchmark) {
  gpu_case(benchmark);
  for (const int length : {16, 64, 256, 1000, 1009, 1024, 3000, 4096, 8192, 16384, 65536, 1 << 20})
    benchmark->Arg(length);
}

enum class Chain : std::uint8_t { filter, power };

/// The arguments are the length and the rows. `separately` takes a pass over memory for each step.
template <class Exec>
void time_chain(benchmark::State& state, const Exec& exec, Chain chain, bool separately) {
  const index_t length = state.range(0);
  const auto x = uniform<cf32>(exec, {state.range(1), length}, 1);
  const auto h = uniform<cf32>(exec, {1, length}, 2);
  const auto w = uniform(exec, {length}, 3);
  const auto y = exec.template empty<cf32>(x.shape());
  const auto power = exec.template empty<float>(x.shape());
  const auto call = [&] {
    if (!separately)
      return chain == Chain::filter ? exec.assign(y, ifft(fft(x) * h)) : exec.assign(power, abs2(fft(x * w)));
    if (chain == Chain::filter) {
      exec.assign(y, fft(x));
      exec.assign(y, y * h);
      exec.assign(y, ifft(y, Norm::forward));  // as if `h` held the scale
    } else {
      exec.assign(y, x * w);
      exec.assign(y, fft(y));
      exec.assign(power, abs2(y));
    }
  };
  time_on(state, exec, call);
}

template <Chain Which, bool Separately>
void on_gpu(benchmark::State& state) {
  if (!skip_without_gpu(state)) time_chain(state, Gpu{}, Which, Separately);
}

template <Chain Which, bool Separately>
void on_host(benchmark::State& state) {
  time_chain(state, Host{1}, Which, Separately);
}

void target_shape(benchmark::internal::Benchmark* benchmark) {
  gpu_case(benchmark);
  benchmark->Args({4096, 16384});
}

void chain_sweep(benchmark::internal::Benchmark* benchmark) {
  gpu_case(benchmark);
  for (const index_t length : {16, 64, 256, 1000, 1009, 1024, 3000, 8192, 15625, 16384, 32768, 1 << 20}) {
    benchmark->Args({length, gpu_values / length});
  }
  for (const index_t rows : {1, 16, 256}) benchmark->Args({4096, rows});
}

void host_sweep(benchmark::internal::Benchmark* benchmark) {
  benchmark->Unit(benchmark::kMillisecond);
  for (const index_t length : {16, 256, 1000, 4096, 65536}) benchmark->Args({length, (1 << 23) / length});
}

void t1(benchmark::State& state) { time_rows(state, 4096, false); }
void chosen(benchmark::State& state) { time_rows(state, state.range(0), false); }
void composed(benchmark::State& state) { time_rows(state, state.range(0), true); }

BENCHMARK(t1)->Name("T1/weft")->Apply(gpu_case);
BENCHMARK(on_gpu<Chain::filter, false>)->Name("T2/weft")->Apply(target_shape);
BENCHMARK(on_gpu<Chain::power, false>)->Name("T3/weft")->Apply(target_shape);
BENCHMARK(on_gpu<Chain::filter, false>)->Name("fft_chains/filter/weft")->Apply(chain_sweep);
BENCHMARK(on_gpu<Chain::filter, true>)->Name("fft_chains/filter/separate")->Apply(chain_sweep);
BENCHMARK(on_gpu<Chain::power, false>)->Name("fft_chains/power/weft")->Apply(chain_sweep);
BENCHMARK(on_gpu<Chain::power, true>)->Name("fft_chains/power/separate")->Apply(chain_sweep);
BENCHMARK(on_host<Chain::filter, false>)->Name("host_fft_chains/filter/weft")->Apply(host_sweep);
BENCHMARK(on_host<Chain::filter, true>)->Name("host_fft_chains/filter/separate")->Apply(host_sweep);
BENCHMARK(on_host<Chain::power, false>)->Name("host_fft_chains/power/weft")->Apply(host_sweep);
BENCHMARK(on_host<Chain::power, true>)->Name("host_fft_chains/power/separate")->Apply(host_sweep);
BENCHMARK(chosen)->Name("fft_lengths/weft")->Apply(sweep);
BENCHMARK(composed)->Name("fft_lengths/block")->Apply(sweep);

}  // namespace
}  // namespace weft::bench
