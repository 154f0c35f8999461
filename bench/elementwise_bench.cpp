// Elementwise expressions and views on the GPU.
#include "black_scholes.hpp"

namespace weft::bench {
namespace {

constexpr index_t count = index_t{1} << 27;

auto vector(const Gpu& gpu, int seed) { return uniform(gpu, {count}, seed); }
auto matrix(const Gpu& gpu) { return uniform(gpu, {16384, 8192}, 1); }

auto complex_vector(const Gpu& gpu, int seed) {
  return gpu.eval(make_complex(uniform(gpu, {count / 2}, seed), uniform(gpu, {count / 2}, seed + 1)));
}

auto stencil(const Tensor<float, 2>& x) {
  const auto inner = range(1, -1);
  return slice(x, range(0, -2), inner) + slice(x, range(2, none), inner) + slice(x, inner, range(0, -2)) +
         slice(x, inner, range(2, none)) - 4 * slice(x, inner, inner);
}

void misaligned(benchmark::State& state) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto from = [&](int first) { return slice(uniform(gpu, {count + 4}, first), range(first, first + count)); };
  const auto a = from(1);
  const auto b = from(2);
  const auto c = from(3);
  time_on_gpu(state, gpu, [&] { gpu.assign(a, b + 2.5 * c); });
}

WEFT_GPU_CASE("E1", vector(gpu, 1) + 2.5 * vector(gpu, 2));
BENCHMARK(misaligned)->Name("E2/weft")->Apply(gpu_case);
WEFT_GPU_CASE("E3", black_scholes(gpu, count));
WEFT_GPU_CASE("E4", matrix(gpu) * uniform(gpu, {8192}, 2) + uniform(gpu, {16384, 1}, 3));
WEFT_GPU_CASE("E5", matrix(gpu) + transpose(uniform(gpu, {8192, 16384}, 2)));
WEFT_GPU_CASE("E6", stencil(matrix(gpu)));
WEFT_GPU_CASE("E7", fftshift(matrix(gpu)));
WEFT_GPU_CASE("E8", permute(uniform(gpu, {32, 64, 256, 256}, 1), {0, 2, 3, 1}));
WEFT_GPU_CASE("E9", uniform(gpu, {32, 1024, 1024, 3}, 1) * uniform(gpu, {3}, 2));
WEFT_GPU_CASE("E10", uniform(gpu, {8, 16, 16, 16, 64, 64}, 1) + uniform(gpu, {8, 16, 16, 16, 64, 64}, 2));
WEFT_GPU_CASE("E11", complex_vector(gpu, 1) * conj(complex_vector(gpu, 3)));
WEFT_GPU_CASE("E12", gpu.eval(astype<f16>(vector(gpu, 1))) + gpu.eval(astype<f16>(vector(gpu, 2))));

// Shapes that no bar names, with about as many bytes as E1 or E4.
WEFT_GPU_CASE("odd_rows", uniform(gpu, {13417, 10003}, 1) * uniform(gpu, {10003}, 2) + uniform(gpu, {13417, 1}, 3));
WEFT_GPU_CASE("short_rows",
              uniform(gpu, {count / 20, 20}, 1) * uniform(gpu, {20}, 2) + uniform(gpu, {count / 20, 1}, 3));
WEFT_GPU_CASE("reversed", flip(vector(gpu, 1)) + 2.5 * vector(gpu, 2));
WEFT_GPU_CASE("every_other", slice(uniform(gpu, {count}, 1), range(0, none, 2)) + 2.5 * uniform(gpu, {count / 2}, 2));
WEFT_GPU_CASE("windowed", matrix(gpu) * hann<float>(8192));
WEFT_GPU_CASE("padded", pad(uniform(gpu, {16383, 8189}, 1), {{0, 1}, {1, 2}}));

#if WEFT_GPU_COMPILER
__global__ void empty_kernel() {}

void empty_launch(benchmark::State& state) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const NativeStream stream = gpu.stream();
  time_on_gpu(state, gpu, [&] { empty_kernel<<<1, 1, 0, stream>>>(); });
}

/// E1 on 1,024 elements, with the expression built anew for each call.
void small_work(benchmark::State& state) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto a = uniform(gpu, {1024}, 1);
  const auto b = uniform(gpu, {1024}, 2);
  const auto c = uniform(gpu, {1024}, 3);
  time_on_gpu(state, gpu, [&] { gpu.assign(a, b + 2.5 * c); });
}

BENCHMARK(empty_launch)->Name("small/empty_launch")->UseManualTime()->Iterations(50)->Unit(benchmark::kMicrosecond);
BENCHMARK(small_work)->Name("small/weft")->UseManualTime()->Iterations(50)->Unit(benchmark::kMicrosecond);
#endif

}  // namespace
}  // namespace weft::bench
