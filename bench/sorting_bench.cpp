// Sorting and searching, on the GPU and on one host thread.
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t gpu_count = index_t{1} << 26;
constexpr index_t host_count = index_t{1} << 22;

/// `count` floats in rows of the benchmark's argument.
template <class Exec>
Tensor<float, 2> rows_of(const Exec& exec, const benchmark::State& state, index_t count) {
  return uniform(exec, {count / state.range(0), state.range(0)}, 1);
}

template <class Order>
void rows_on_gpu(benchmark::State& state, const Order& order) {
  time_expression_on_gpu(state, [&](const Gpu& gpu) { return order(rows_of(gpu, state, gpu_count)); });
}

void rows_on_host(benchmark::State& state) {
  time_expression_on_host(state, [&](const Host& cpu) { return sort(rows_of(cpu, state, host_count)); });
}

void gpu_lengths(benchmark::internal::Benchmark* benchmark) {
  for (const index_t length : {8, 100, 1024, 8192, 20000, 1 << 18, 1 << 20, 1 << 26}) benchmark->Arg(length);
  gpu_case(benchmark);
}

template <class Call>
void vector_on_gpu(benchmark::State& state, const Call& call) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto x = uniform(gpu, {gpu_count}, 1);
  time_on_gpu(state, gpu, [&] { call(gpu, x); });
}

BENCHMARK_CAPTURE(rows_on_gpu, , [](const auto& x) { return sort(x); }) -> Name("sort/weft") -> Apply(gpu_lengths);
BENCHMARK_CAPTURE(rows_on_gpu, , [](const auto& x) { return argsort(x); }) -> Name("argsort/weft")
    -> Apply(gpu_lengths);
BENCHMARK(rows_on_host)
    ->Name("host_sort/weft")
    ->Arg(8)
    ->Arg(64)
    ->Arg(100)
    ->Arg(1024)
    ->Arg(host_count)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(vector_on_gpu, , [](const Gpu& gpu, const auto& x) { unique(gpu, x); }) -> Name("unique/weft")
    -> Apply(gpu_case);
BENCHMARK_CAPTURE(vector_on_gpu, , [](const Gpu& gpu, const auto& x) { nonzero(gpu, x > 0); }) -> Name("nonzero/weft")
    -> Apply(gpu_case);

WEFT_GPU_CASE("sort_columns", sort(uniform(gpu, {1024, gpu_count / 1024}, 1), 0));
WEFT_GPU_CASE("median", median(uniform(gpu, {gpu_count}, 1)));
WEFT_GPU_CASE("median_rows", median(uniform(gpu, {gpu_count / 1024, 1024}, 1), 1));
WEFT_GPU_CASE("histogram", histogram(uniform(gpu, {gpu_count}, 1), 256, -1, 1));
WEFT_GPU_CASE("searchsorted", searchsorted(gpu.eval(sort(uniform(gpu, {4096}, 2))), uniform(gpu, {gpu_count}, 1)));
WEFT_GPU_CASE("interp", interp(uniform(gpu, {gpu_count}, 1), linspace(-1, 1, 4096), linspace(0, 1, 4096)));

}  // namespace
}  // namespace weft::bench
