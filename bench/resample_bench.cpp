// Cases F9 to F11, a sweep over ratios and batch shapes, and the recursive filters.
#include <cmath>
#include <string>

#include "support.hpp"

namespace weft::bench {
namespace {

/// The samples of a case: those of group F on a GPU, and those of group H on the host.
template <class Exec>
constexpr index_t samples_on = index_t{1} << (std::is_same_v<Exec, Gpu> ? 26 : 21);

/// Times what `make(exec)` returns, on a GPU or on one thread.
template <class Exec, class Make>
void add_case(const std::string& id, const Make& make) {
  if constexpr (std::is_same_v<Exec, Gpu>) {
    benchmark::RegisterBenchmark((id + "/weft").c_str(), time_expression_on_gpu<Make>, make)->Apply(gpu_case);
  } else {
    benchmark::RegisterBenchmark(("host/" + id + "/weft").c_str(), time_expression_on_host<Make>, make)
        ->Unit(benchmark::kMillisecond);
  }
}

struct Ratio {
  index_t up;
  index_t down;
};

/// `cf32` with the default filter's count of taps, or another multiple of the larger factor. Where the rate more than
/// doubles, it is the output that has `samples_on<Exec>`.
template <class Exec>
void add_resampling(std::string id, index_t rows, Ratio ratio, index_t taps_each = 20) {
  if (id.empty())
    id = "resample/" + std::to_string(rows) + "_rows/" + std::to_string(ratio.up) + ":" + std::to_string(ratio.down);
  add_case<Exec>(id, [=](const Exec& exec) {
    const index_t length = samples_on<Exec> / rows / (ratio.up > 2 * ratio.down ? ratio.up / ratio.down : 1);
    const auto taps = uniform(exec, {taps_each * std::max(ratio.up, ratio.down) + 1}, 2);
    return resample_poly(uniform<cf32>(exec, {rows, length}, 1), taps, ratio.up, ratio.down);
  });
}

/// Floats through sections whose slowest poles have this radius.
template <class Exec>
void add_sections(const std::string& name, index_t rows, index_t sections, double radius) {
  const auto sos = Host{1}.empty<float>({sections, 6});
  for (index_t s = 0; s < sections; ++s) {
    const double r = s == 0 ? radius : 0.75;
    const double row[] = {0.3, 0.5, 0.2, 1, -2 * r * std::cos(0.3 + 0.6 * static_cast<double>(s)), r * r};
    for (int k = 0; k < 6; ++k) sos(s, k) = static_cast<float>(row[k]);
  }
  add_case<Exec>("sosfilt/" + std::to_string(rows) + "_rows/" + name,
                 [=](const Exec& exec) { return sosfilt(sos, uniform(exec, {rows, samples_on<Exec> / rows}, 1)); });
}

template <class Exec>
void add_sweeps() {
  for (const Ratio ratio : {Ratio{3, 2},
                            {1, 8},
                            {147, 160},
                            {1, 2},
                            {2, 1},
                            {5, 7},
                            {8, 1},
                            {100, 1},
                            {1, 25},
                            {1, 100},
                            {1, 1000},
                            {441, 80},
                            {1000, 1001},
                            {10007, 9973}}) {
    add_resampling<Exec>("", 64, ratio);
  }
  for (const index_t taps_each : {100, 200, 400, 1000, 10'000}) {
    add_resampling<Exec>("resample/3:2/" + std::to_string(3 * taps_each + 1) + "_taps", 8, {3, 2}, taps_each);
  }
  for (const index_t rows : {index_t{1}, samples_on<Exec> / 1000, samples_on<Exec> / 32}) {
    for (const Ratio ratio : {Ratio{3, 2}, {1, 8}, {147, 160}}) add_resampling<Exec>("", rows, ratio);
  }
  for (const index_t rows : {index_t{1}, index_t{64}, samples_on<Exec> / 1024}) {
    add_sections<Exec>("1_section", rows, 1, 0.9);
    add_sections<Exec>("4_sections", rows, 4, 0.94);
    add_sections<Exec>("4_narrow_sections", rows, 4, 0.9999);
  }
}

const bool registered = [] {
  add_resampling<Gpu>("F9", 64, {3, 2});
  add_resampling<Gpu>("F10", 64, {1, 8});
  add_resampling<Gpu>("F11", 64, {147, 160});
  add_sweeps<Gpu>();
  add_sweeps<Host>();
  return true;
}();

}  // namespace
}  // namespace weft::bench
