// Views that strides cannot express. Each writes 2^27 floats on the GPU, and 2^24 on one host thread.
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t columns = 8192;

template <class Exec>
constexpr index_t rows = std::is_same_v<Exec, Gpu> ? 16384 : 2048;

/// The output's shape, divided along each axis.
template <class Exec>
Tensor<float, 2> part(const Exec& exec, index_t down, index_t across) {
  return uniform(exec, {rows<Exec> / down, columns / across}, 1);
}

/// Each index below `extent`, a power of two, in a scattered order.
template <class Exec>
Tensor<int, 1> shuffled(const Exec& exec, index_t extent) {
  return exec.eval(astype<int>(arange(extent) * 2654435761 & (extent - 1)));
}

template <class Exec>
Tensor<int, 2> indices_in_rows(const Exec& exec) {
  return exec.eval(broadcast_to(shuffled(exec, columns), {rows<Exec>, columns}));
}

template <class To, class From>
struct Assignment {
  To to;
  From from;
};

template <class Exec, class E>
auto reading(const Exec& exec, const E& x) {
  return Assignment<Tensor<float, E::rank>, E>{exec.template empty<float>(x.shape()), x};
}

template <class To, class From>
auto writing(const To& to, const From& from) {
  return Assignment<To, From>{to, from};
}

template <class Make>
void on_gpu(benchmark::State& state, const Make& make) {
  if (skip_without_gpu(state)) return;
  const Gpu gpu;
  const auto work = make(gpu);
  time_on_gpu(state, gpu, [&] { gpu.assign(work.to, work.from); });
}

template <class Make>
void on_host(benchmark::State& state, const Make& make) {
  const Host cpu{1};
  const auto work = make(cpu);
  time_on(state, cpu, [&] { cpu.assign(work.to, work.from); });
}

template <class Exec>
auto sum_and_difference(const Exec& exec) {
  const auto x = part(exec, 2, 1);
  const auto y = part(exec, 2, 1);
  return writing(zip(part(exec, 2, 1), part(exec, 2, 1)), zip(x + y, x - y));
}

#define WEFT_VIEW_CASE(id, ...)                                                                                  \
  BENCHMARK_CAPTURE(on_gpu, , [](const Gpu& e) { return __VA_ARGS__; })->Name("views/gpu/" id)->Apply(gpu_case); \
  BENCHMARK_CAPTURE(on_host, , [](const Host& e) { return __VA_ARGS__; })                                        \
      ->Name("views/host/" id)                                                                                   \
      ->Unit(benchmark::kMillisecond)

WEFT_VIEW_CASE("copy", reading(e, part(e, 1, 1)));
WEFT_VIEW_CASE("fftshift", reading(e, fftshift(part(e, 1, 1))));
WEFT_VIEW_CASE("fftshift_transposed", reading(e, fftshift(transpose(part(e, 1, 1)))));
WEFT_VIEW_CASE("pad_constant", reading(e, pad(part(e, 1, 1), 3)));
WEFT_VIEW_CASE("pad_reflect", reading(e, pad(part(e, 1, 1), 3, PadMode::reflect)));
WEFT_VIEW_CASE("concat_rows", reading(e, concat(part(e, 2, 1), part(e, 2, 1))));
WEFT_VIEW_CASE("concat_columns", reading(e, concat(part(e, 1, 2), part(e, 1, 2), 1)));
WEFT_VIEW_CASE("stack_last", reading(e, stack(part(e, 2, 1), part(e, 2, 1), -1)));
WEFT_VIEW_CASE("tile", reading(e, tile(part(e, 2, 2), {2, 2})));
WEFT_VIEW_CASE("repeat_rows", reading(e, repeat(part(e, 2, 1), 2, 0)));
WEFT_VIEW_CASE("repeat_last", reading(e, repeat(part(e, 1, 2), 2, 1)));
WEFT_VIEW_CASE("upsample", reading(e, upsample(part(e, 1, 4), 4)));
WEFT_VIEW_CASE("kron", reading(e, kron(part(e, 16, 16), uniform(e, {16, 16}, 2))));
WEFT_VIEW_CASE("take_rows", reading(e, take(part(e, 1, 1), shuffled(e, part(e, 1, columns).size()), 0)));
WEFT_VIEW_CASE("take_columns", reading(e, take(part(e, 1, 1), shuffled(e, columns), 1)));
WEFT_VIEW_CASE("take_along_axis", reading(e, take_along_axis(part(e, 1, 1), indices_in_rows(e))));
WEFT_VIEW_CASE("scatter_along_axis", writing(take_along_axis(part(e, 1, 1), indices_in_rows(e)), part(e, 1, 1)));
WEFT_VIEW_CASE("scatter_rows", writing(take(part(e, 1, 1), shuffled(e, part(e, 1, columns).size()), 0), part(e, 1, 1)));
WEFT_VIEW_CASE("zip", sum_and_difference(e));

}  // namespace
}  // namespace weft::bench
