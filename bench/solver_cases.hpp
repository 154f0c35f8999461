/// @file
/// What the solvers' benchmarks share with the direct calls of the vendors' libraries.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

#include "dsl/executors.hpp"

namespace weft::bench {

/// The order of the large matrix that a function is timed on beside the direct call, in floats.
inline index_t large_order(const std::string& function, bool on_gpu) {
  const bool slow = function == "svd" || function == "eigh" || function == "pinv" || function == "lstsq";
  return (on_gpu ? 8192 : 4096) / (slow ? 4 : 1);
}

/// Such as `solve.f32.100000x4x4.gpu`, which solvers.py reads.
inline std::string case_name(const std::string& function, const char* type, const Shape<3>& shape, bool on_gpu) {
  const std::string extents =
      std::to_string(shape[0]) + 'x' + std::to_string(shape[1]) + 'x' + std::to_string(shape[2]);
  return function + '.' + type + '.' + extents + (on_gpu ? ".gpu" : ".host");
}

/// Seeded matrices on the host. For `cholesky`, either triangle is that of a positive definite matrix.
template <class T>
Tensor<T, 3> test_matrices(const std::string& function, const Shape<3>& shape) {
  using Real = detail::real_t<T>;
  const auto a = Host{1}.empty<T>(shape);
  Real* const parts = reinterpret_cast<Real*>(a.data());
  std::uint64_t state = 1;
  for (index_t i = 0; i < a.size() * (detail::is_complex<T> ? 2 : 1); ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    parts[i] = static_cast<Real>(static_cast<std::int32_t>(state >> 32U)) * Real{0x1p-31};
  }
  for (index_t i = 0; function == "cholesky" && i < shape[0] * shape[1]; ++i) {
    a(i / shape[1], i % shape[1], i % shape[1]) = static_cast<Real>(2 * shape[1]);
  }
  return a;
}

/// Times calls that each wait for their work, after two that warm the libraries and the memory pool.
template <class Call>
void time_calls(benchmark::State& state, const Call& call) {
  call();
  call();
  for (auto iteration : state) call();
}

/// Registers a case, which is skipped if the GPU or a library is missing.
template <class Body>
void add_solver_case(const std::string& name, const Body& body) {
  const auto guarded = [body](benchmark::State& state) {
    try {
      body(state);
    } catch (const Error& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), guarded)->UseRealTime()->Unit(benchmark::kMillisecond);
}

}  // namespace weft::bench
