/// @file
/// Fourier transforms on the GPU: the target case, and the block FFT beside the executor's own choice.
#include "fft/back_ends.hpp"
#include "support.hpp"

namespace weft::bench {
namespace {

Tensor<cf32, 2> random_rows(const Gpu& gpu, index_t length) {
  const index_t rows = (index_t{1} << 26) / length;
  return gpu.eval(make_complex(uniform(gpu, {rows, length}, 1), uniform(gpu, {rows, length}, 2)));
}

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
  const auto x = random_rows(gpu, length);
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

void t1(benchmark::State& state) { time_rows(state, 4096, false); }
void chosen(benchmark::State& state) { time_rows(state, state.range(0), false); }
void composed(benchmark::State& state) { time_rows(state, state.range(0), true); }

BENCHMARK(t1)->Name("T1/weft")->Apply(gpu_case);
BENCHMARK(chosen)->Name("fft_lengths/weft")->Apply(sweep);
BENCHMARK(composed)->Name("fft_lengths/block")->Apply(sweep);

}  // namespace
}  // namespace weft::bench
