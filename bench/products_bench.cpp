// Matrix products beside direct calls of cuBLAS and OpenBLAS. gpu_peers.py times the M cases in other libraries.
#include "support.hpp"

#ifdef WEFT_BENCH_CUBLAS
#include <cublas_v2.h>
#endif
#ifdef WEFT_BENCH_OPENBLAS
#include <cblas.h>
#endif

namespace weft::bench {
namespace {

struct Case {
  const char* name;
  bool is_complex;
  int count;
  int rows;
  int columns;
  int depth;
};

constexpr Case gpu_cases[] = {
    {"M1", false, 100'000, 4, 4, 4},    {"M2", false, 100'000, 8, 8, 8},     {"M3", false, 100'000, 16, 16, 16},
    {"M4", false, 100'000, 23, 23, 23}, {"M5", false, 100'000, 32, 32, 32},  {"M6", true, 100'000, 4, 4, 4},
    {"M7", true, 100'000, 8, 8, 8},     {"M8", true, 100'000, 16, 16, 16},   {"M9", true, 100'000, 23, 23, 23},
    {"M10", true, 100'000, 32, 32, 32}, {"M11", false, 1, 4096, 4096, 4096}, {"M12", true, 1, 2048, 2048, 2048},
    {"M13", false, 64, 512, 512, 512},  {"M14", false, 1, 16384, 1, 8192}};

constexpr Case host_cases[] = {
    {"host_matmul_4", false, 100'000, 4, 4, 4},       {"host_matmul_16", false, 10'000, 16, 16, 16},
    {"host_matmul_32", false, 2'000, 32, 32, 32},     {"host_matmul_complex_8", true, 10'000, 8, 8, 8},
    {"host_matmul_1024", false, 1, 1024, 1024, 1024}, {"host_matvec", false, 1, 4096, 1, 4096}};

template <class T>
struct Operands {
  Tensor<T, 3> a;
  Tensor<T, 3> b;
  Tensor<T, 3> out;

  template <class Exec>
  Operands(const Exec& exec, const Case& c)
      : a(uniform<T>(exec, {c.count, c.rows, c.depth}, 1)),
        b(uniform<T>(exec, {c.count, c.depth, c.columns}, 2)),
        out(uniform<T>(exec, {c.count, c.rows, c.columns}, 3)) {}
};

template <class T>
void weft_on_gpu(benchmark::State& state, const Case& c) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const Operands<T> x(gpu, c);
  try {
    time_on_gpu(state, gpu, [&] { gpu.assign(x.out, matmul(x.a, x.b)); });
  } catch (const Error& unavailable) {
    state.SkipWithError(unavailable.what());
  }
}

#ifdef WEFT_BENCH_CUBLAS
template <class T>
void with_cublas(benchmark::State& state, const Case& c) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const Operands<T> x(gpu, c);
  cublasHandle_t handle = nullptr;
  bool worked =
      cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS && cublasSetStream(handle, gpu.stream()) == CUBLAS_STATUS_SUCCESS;
  const cudaDataType type = c.is_complex ? CUDA_C_32F : CUDA_R_32F;
  const T one = 1;
  const T zero = 0;
  time_on_gpu(state, gpu, [&] {
    worked =
        worked && cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, c.columns, c.rows, c.depth, &one,
                                             x.b.data(), type, c.columns, x.b.strides()[0], x.a.data(), type, c.depth,
                                             x.a.strides()[0], &zero, x.out.data(), type, c.columns, x.out.strides()[0],
                                             c.count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_SUCCESS;
  });
  cublasDestroy(handle);
  if (!worked) state.SkipWithError("cuBLAS failed");
}
#endif

#ifdef WEFT_BENCH_OPENBLAS
template <class T>
void weft_on_host(benchmark::State& state, const Case& c) {
  const Host cpu{1};
  const Operands<T> x(cpu, c);
  for (auto iteration : state) cpu.assign(x.out, matmul(x.a, x.b));
}

template <class T>
void with_openblas(benchmark::State& state, const Case& c) {
  const Operands<T> x(Host{1}, c);
  const int threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
  const T one = 1;
  const T zero = 0;
  for (auto iteration : state) {
    for (index_t k = 0; k < c.count; ++k) {
      const T* a = x.a.data() + k * x.a.strides()[0];
      const T* b = x.b.data() + k * x.b.strides()[0];
      T* out = x.out.data() + k * x.out.strides()[0];
      if constexpr (std::is_same_v<T, cf32>) {
        cblas_cgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, c.rows, c.columns, c.depth, &one, a, c.depth, b,
                    c.columns, &zero, out, c.columns);
      } else if (c.columns == 1) {
        cblas_sgemv(CblasRowMajor, CblasNoTrans, c.rows, c.depth, one, a, c.depth, b, 1, zero, out, 1);
      } else {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, c.rows, c.columns, c.depth, one, a, c.depth, b,
                    c.columns, zero, out, c.columns);
      }
    }
  }
  openblas_set_num_threads(threads);
}
#endif

using Timer = void (*)(benchmark::State&, const Case&);

benchmark::internal::Benchmark* add(const Case& c, const char* library, Timer real, Timer complex) {
  const std::string name = detail::join({c.name, "/", library});
  return benchmark::RegisterBenchmark(name.c_str(), c.is_complex ? complex : real, c)->Unit(benchmark::kMillisecond);
}

const bool registered = [] {
  for (const Case& c : gpu_cases) {
    gpu_case(add(c, "weft", weft_on_gpu<float>, weft_on_gpu<cf32>));
#ifdef WEFT_BENCH_CUBLAS
    gpu_case(add(c, "cublas", with_cublas<float>, with_cublas<cf32>));
#endif
  }
  for ([[maybe_unused]] const Case& c : host_cases) {
#ifdef WEFT_BENCH_OPENBLAS
    add(c, "weft", weft_on_host<float>, weft_on_host<cf32>);
    add(c, "openblas", with_openblas<float>, with_openblas<cf32>);
#endif
  }
  return true;
}();

#ifdef WEFT_BENCH_CUBLAS
/// The condition number is about 10, so it takes about 20 iterations.
auto definite_system(const Gpu& gpu, index_t side) {
  const auto x = uniform(gpu, {side, side}, 1, -0.5, 0.5);
  return cg(x + transpose(x) + 64 * eye<float>(side), uniform(gpu, {side}, 2));
}
#endif

// The functions that are built on those products, or beside them.
WEFT_GPU_CASE("M15", outer(uniform(gpu, {16384}, 1), uniform(gpu, {8192}, 2)));
WEFT_GPU_CASE("M16", cross(uniform(gpu, {1 << 24, 3}, 1), uniform(gpu, {1 << 24, 3}, 2)));
WEFT_GPU_CASE("M17", trace(uniform(gpu, {1 << 20, 8, 8}, 1)));
#ifdef WEFT_BENCH_CUBLAS
WEFT_GPU_CASE("M18", cov(uniform(gpu, {256, 16, 16384}, 1)));
WEFT_GPU_CASE("M19", einsum<"abcd,dbe->ace">(uniform(gpu, {64, 64, 64, 64}, 1), uniform(gpu, {64, 64, 256}, 2)));
WEFT_GPU_CASE("M20", definite_system(gpu, 4096));
#endif

}  // namespace
}  // namespace weft::bench
