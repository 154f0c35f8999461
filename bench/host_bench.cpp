// Expressions on the host. `peers/arrays.cpp` has the same cases in other libraries.
#include "black_scholes.hpp"

namespace weft::bench {
namespace {

constexpr index_t count = index_t{1} << 22;

auto matrix(const Host& cpu, int seed) { return uniform(cpu, {2048, 2048}, seed); }
auto complex_vector(const Host& cpu, int seed) { return uniform<cf32>(cpu, {count / 2}, seed); }

WEFT_HOST_CASE("H1", uniform(cpu, {count}, 1) + 2.5 * uniform(cpu, {count}, 2));
WEFT_HOST_CASE("H2", black_scholes(cpu, count));
WEFT_HOST_CASE("H3", matrix(cpu, 1) + transpose(matrix(cpu, 2)));
WEFT_HOST_CASE("H4", abs(complex_vector(cpu, 1) * conj(complex_vector(cpu, 3))));
WEFT_HOST_CASE("H5", var(matrix(cpu, 1), {1}));
WEFT_HOST_CASE("H6", sum(matrix(cpu, 1), {0}));

// Shapes that no bar names, with as many elements unless the name says otherwise.
WEFT_HOST_CASE("host_1024", uniform(cpu, {1024}, 1) + 2.5 * uniform(cpu, {1024}, 2))->Unit(benchmark::kMicrosecond);
WEFT_HOST_CASE("host_broadcast", matrix(cpu, 1) * uniform(cpu, {2048}, 2) + uniform(cpu, {2048, 1}, 3));
WEFT_HOST_CASE("host_short_rows", uniform(cpu, {count / 3, 3}, 1) * uniform(cpu, {3}, 2));
WEFT_HOST_CASE("host_fftshift", fftshift(matrix(cpu, 1)));
WEFT_HOST_CASE("host_windowed", matrix(cpu, 1) * hann<float>(2048));
WEFT_HOST_CASE("host_where", where(matrix(cpu, 1) > 0, matrix(cpu, 2), 0));
WEFT_HOST_CASE("host_sum", sum(matrix(cpu, 1)));
WEFT_HOST_CASE("host_max", max(matrix(cpu, 1)));
WEFT_HOST_CASE("host_argmax", argmax(matrix(cpu, 1)));
WEFT_HOST_CASE("host_var_columns", var(matrix(cpu, 1), {0}));
WEFT_HOST_CASE("host_softmax", softmax(matrix(cpu, 1), 1));
WEFT_HOST_CASE("host_cumsum", cumsum(matrix(cpu, 1), 1));
WEFT_HOST_CASE("host_cumsum_columns", cumsum(matrix(cpu, 1), 0));
WEFT_HOST_CASE("host_sum_short_rows", sum(uniform(cpu, {count / 8, 8}, 1), {1}));
WEFT_HOST_CASE("host_sum_rows_of_64", sum(uniform(cpu, {count / 64, 64}, 1), {1}));
WEFT_HOST_CASE("host_sum_three_columns", sum(uniform(cpu, {count / 3, 3}, 1), {0}));

void threaded_black_scholes(benchmark::State& state) {
  const Host cpu{static_cast<int>(state.range(0))};
  time_assign(state, cpu, black_scholes(cpu, count));
}

BENCHMARK(threaded_black_scholes)
    ->Name("host_threads/weft")
    ->Arg(1)
    ->Arg(2)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace weft::bench
