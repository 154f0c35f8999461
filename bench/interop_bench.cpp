// Replaying a graph beside the calls that it holds, the cost of a profile, and iterators beside a plain pointer.
#include "support.hpp"

namespace weft::bench {
namespace {

/// Resamples, filters and takes the spectra of 8 rows of `range(0)` samples, `range(1)` times over.
void pipeline(benchmark::State& state, bool captured) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto x = uniform(gpu, {8, state.range(0)}, 1);
  const auto h = uniform(gpu, {31}, 2);
  const auto spectra = rfft(conv(resample_poly(x, 3, 2), h, Mode::same));
  const auto out = gpu.eval(spectra);
  const auto calls = [&] {
    for (index_t pass = 0; pass < state.range(1); ++pass) gpu.assign(out, spectra);
  };
  if (!captured) return time_on_gpu(state, gpu, calls);
  const Graph graph = capture(gpu, calls);
  time_on_gpu(state, gpu, [&] { graph.replay(); });
}

void pipeline_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({256, 1})->Args({256, 16})->Args({1 << 20, 1})->Apply(gpu_case)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(pipeline, calls, false)->Apply(pipeline_sizes);
BENCHMARK_CAPTURE(pipeline, graph, true)->Apply(pipeline_sizes);

/// The time of a small call, with a profile if the argument is 1.
void small_call(benchmark::State& state) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto x = uniform(gpu, {256}, 1);
  const auto y = gpu.eval(x);
  const Profile profile(state.range(0) == 1 ? gpu : Gpu());
  time_on_gpu(state, gpu, [&] { gpu.assign(y, x); });
}

BENCHMARK(small_call)->Name("profiled_call/weft")->Arg(0)->Arg(1)->Apply(gpu_case)->Unit(benchmark::kMicrosecond);

#if WEFT_GPU_COMPILER

constexpr int threads = 256;
constexpr int per_thread = 8;

/// Reads as CUB's algorithms do, and writes an eighth as much.
template <class Iterator>
__global__ void partial_sums(DeviceView<float, 1> sums, Iterator first) {
  const Iterator mine = first + (index_t{blockIdx.x} * threads * per_thread + threadIdx.x);
  float sum = 0;
  WEFT_UNROLL
  for (int i = 0; i < per_thread; ++i) sum += mine[i * threads];
  sums(blockIdx.x * threads + threadIdx.x) = sum;
}

/// 2^27 floats, in rows that are `range(0)` further apart than they are long.
void reading(benchmark::State& state, bool through_iterator) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto x = slice(uniform(gpu, {16384, 8192 + state.range(0)}, 1), range(), range(0, 8192));
  const auto sums = gpu.empty<float>({x.size() / per_thread});
  const auto blocks = static_cast<unsigned>(sums.size() / threads);
  const auto elements = iterate(gpu, x);
  time_on_gpu(state, gpu, [&] {
    if (through_iterator) {
      partial_sums<<<blocks, threads, 0, gpu.stream()>>>(device_view(gpu, sums), elements.begin());
    } else {
      partial_sums<<<blocks, threads, 0, gpu.stream()>>>(device_view(gpu, sums), device_view(gpu, x).data());
    }
  });
}

BENCHMARK_CAPTURE(reading, pointer, false)->Arg(0)->Apply(gpu_case);
BENCHMARK_CAPTURE(reading, iterator, true)->Arg(0)->Arg(32)->Apply(gpu_case);

#endif

}  // namespace
}  // namespace weft::bench
