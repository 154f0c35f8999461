/// @file
/// Windows, waveforms, cosine and Hilbert transforms, polynomials and peaks, in float. `peers/signals.py` times SciPy
/// on the host's cases. The rates count each input and output once.
#include "support.hpp"

namespace weft::bench {
namespace {

template <class Exec>
constexpr index_t samples = index_t{1} << (std::is_same_v<Exec, Gpu> ? 26 : 22);

/// Registers `signal/name/host` or `signal/name/gpu`. `prepare(exec, x)` gets noise in rows, and returns what to time.
template <class Exec, class Prepare>
void add(const std::string& name, index_t row_length, index_t bytes_per_sample, const Prepare& prepare) {
  constexpr bool on_gpu = std::is_same_v<Exec, Gpu>;
  const auto run = [=](benchmark::State& state) {
    const index_t rows = samples<Exec> / row_length;
    if (on_gpu && skip_without_gpu(state)) return;
    const Exec exec(on_gpu ? 0 : 1);  // the first device, or one thread
    time_on(state, exec, prepare(exec, uniform(exec, {rows, row_length}, 1)));
    state.SetBytesProcessed(static_cast<index_t>(state.iterations()) * rows * row_length * bytes_per_sample);
  };
  auto* const registered = benchmark::RegisterBenchmark(("signal/" + name + (on_gpu ? "/gpu" : "/host")).c_str(), run);
  on_gpu ? registered->Apply(gpu_case) : registered->Unit(benchmark::kMillisecond);
}

/// The same for storing the expression `make(exec, x)`.
template <class Exec, class Make>
void add_expression(const std::string& name, index_t row_length, index_t bytes_per_sample, const Make& make) {
  add<Exec>(name, row_length, bytes_per_sample, [=](const Exec& exec, const Tensor<float, 2>& x) {
    const auto expression = make(exec, x);
    return [=, out = exec.eval(expression)] { exec.assign(out, expression); };
  });
}

template <class Exec>
bool add_cases() {
  using Noise = const Tensor<float, 2>&;
  constexpr index_t n = samples<Exec>;
  add_expression<Exec>("kaiser", n, 4, [=](const Exec&, Noise) { return kaiser<float>(n, 8.6); });
  add_expression<Exec>("oscillator", n, 8, [=](const Exec&, Noise) { return oscillator<cf32>(n, 1234.5, 1e6); });
  add_expression<Exec>("chirp", n, 8, [=](const Exec&, Noise) { return chirp<cf32>(linspace(0, 1, n), 0, 1, 1e6); });
  add_expression<Exec>("polyval", n, 8,
                       [](const Exec& exec, Noise x) { return polyval(slice(uniform(exec, {1, 9}, 2), 0), x); });
  add_expression<Exec>("legendre/10/0", n, 8, [](const Exec&, Noise x) { return legendre(10, x); });
  add_expression<Exec>("legendre/10/3", n, 8, [](const Exec&, Noise x) { return legendre(10, 3, x); });
  for (const index_t length : {index_t{8}, index_t{1000}, index_t{4096}, index_t{1} << 20}) {
    const std::string size = std::to_string(length);
    add_expression<Exec>("hilbert/" + size, length, 12, [](const Exec&, Noise x) { return hilbert(x); });
    add_expression<Exec>("unwrap/" + size, length, 8, [](const Exec&, Noise x) { return unwrap(x, {.period = 1}); });
    for (const int type : {1, 2, 3, 4}) {
      add_expression<Exec>("dct" + std::to_string(type) + "/" + size, length + (type == 1 ? 1 : 0), 8,
                           [=](const Exec&, Noise x) { return dct(x, {.type = type}); });
    }
  }
  const std::pair<const char*, PeakOptions> searches[] = {
      {"all", {}}, {"height", {.height = 0.999}}, {"distance", {.distance = 50}}, {"prominence", {.prominence = 1.9}}};
  for (const auto& search : searches) {
    add<Exec>(std::string("find_peaks/") + search.first, n, 4, [options = search.second](const Exec& exec, Noise x) {
      return [=] { find_peaks(exec, slice(x, 0), options); };
    });
  }
  return true;
}

const bool registered = add_cases<Host>() && add_cases<Gpu>();

}  // namespace
}  // namespace weft::bench
