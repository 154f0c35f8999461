/// @file
/// Convolution: the target cases, and sweeps that time the chosen method beside each forced one.
#include <string>

#include "support.hpp"

namespace weft::bench {
namespace {

/// The samples in a sweep, as in the target cases.
template <class Exec>
constexpr index_t sweep_samples = index_t{1} << (std::is_same_v<Exec, Gpu> ? 26 : 21);

struct Case {
  index_t rows;
  index_t length;
  index_t taps;
  bool two_axes = false;  ///< With a square of taps.
  ConvMethod method = ConvMethod::automatic;
};

template <class Exec, class X, class H>
void time_case(benchmark::State& state, const Case& what) {
  const auto expression = [&](const Exec& exec) {
    const auto x = uniform<X>(exec, {what.rows, what.length}, 1);
    const auto h = uniform<H>(exec, {what.two_axes ? what.taps : 1, what.taps}, 2);
    return what.two_axes ? conv2d(x, h, Mode::same, what.method) : conv(x, h, Mode::same, what.method);
  };
  if constexpr (std::is_same_v<Exec, Gpu>) {
    time_expression_on_gpu(state, expression);
  } else {
    time_expression_on_host(state, expression);
  }
}

template <class Exec, class X, class H = X>
void add_case(const std::string& name, const Case& what) {
  auto* const added = benchmark::RegisterBenchmark(name.c_str(), time_case<Exec, X, H>, what);
  std::is_same_v<Exec, Gpu> ? gpu_case(added) : void(added->MinTime(0.1)->Unit(benchmark::kMillisecond));
}

/// The direct method is left out where it would take too long.
template <class Exec, class T>
void add_methods(const std::string& sweep, index_t value, Case what) {
  const auto name = [&](const char* method) {
    return "conv_" + sweep + (std::is_same_v<Exec, Gpu> ? "/gpu/" : "/host/") + std::to_string(value) + method;
  };
  add_case<Exec, T>(name("/weft"), what);
  what.method = ConvMethod::direct;
  if (what.taps * (what.two_axes ? what.taps : 1) <= 4096) add_case<Exec, T>(name("/direct"), what);
  what.method = ConvMethod::fft;
  add_case<Exec, T>(name("/fft"), what);
}

template <class Exec>
void add_sweeps() {
  constexpr index_t samples = sweep_samples<Exec>;
  constexpr index_t row = 1 << 20;
  for (const index_t taps :
       {1, 3, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1000, 2000, 4000, 10'000, 30'000, 100'000}) {
    add_methods<Exec, float>("taps_float", taps, {samples / row, row, taps});
    add_methods<Exec, cf32>("taps_cf32", taps, {samples / row, row, taps});
  }
  for (index_t length = 100; length <= samples; length *= 10) {
    add_methods<Exec, float>("length", length, {1, length, 255});
    add_methods<Exec, float>("batch", samples / length, {samples / length, length, 99});
  }
  constexpr index_t width = std::is_same_v<Exec, Gpu> ? 8192 : 2048;
  for (const index_t side : {3, 5, 9, 15, 21, 27, 35, 63, 255}) {
    add_methods<Exec, float>("square", side, {samples / width, width, side, true});
  }
}

[[maybe_unused]] const bool added = [] {
  int number = 0;
  const auto next = [&] { return detail::join({"F", ++number, "/weft"}); };
  for (const index_t taps : {15, 63, 255, 1023}) add_case<Gpu, float>(next(), {64, 1 << 20, taps});
  for (const index_t taps : {15, 63, 255, 1023}) add_case<Gpu, cf32>(next(), {64, 1 << 20, taps});
  number = 11;
  for (const index_t side : {3, 7, 15}) add_case<Gpu, float>(next(), {8192, 8192, side, true});
  add_case<Host, cf32, float>("H8/weft", {1, 1 << 21, 63});
  add_sweeps<Gpu>();
  add_sweeps<Host>();
  return true;
}();

}  // namespace
}  // namespace weft::bench
