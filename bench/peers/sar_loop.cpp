/// @file
/// Backprojection as a plain loop over the formula, in double.
#include <benchmark/benchmark.h>

#include "sar_cases.hpp"

namespace weft::bench {
namespace {

void plain_loop(benchmark::State& state) {
  const test::Collection data = host_case();
  const PixelGrid& grid = data.grid;
  std::vector<std::complex<double>> image;
  for ([[maybe_unused]] auto iteration : state) {
    image.assign(grid.rows * grid.columns, 0);
    for (index_t pulse = 0; pulse < data.pulses; ++pulse) {
      for (index_t i = 0; i < grid.rows; ++i) {
        for (index_t j = 0; j < grid.columns; ++j) image[i * grid.columns + j] += data.term(pulse, i, j);
      }
    }
    benchmark::DoNotOptimize(image.data());
    benchmark::ClobberMemory();
  }
}

BENCHMARK(plain_loop)->Name("H9/loop")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::bench
