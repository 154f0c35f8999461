// Resamples a periodic signal by cropping or padding its spectrum, as scipy.signal.resample does, and draws the result.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <weft.hpp>

#include "common/drawing_example.hpp"

using namespace weft;

/// `count` samples of the same period as the real signal `x`.
template <Expression X>
auto resample(const X& x, index_t count) {
  const index_t length = x.shape().back();
  // An even length has one bin for the frequencies +1/2 and -1/2, where a longer signal has two.
  const index_t shorter = std::min(length, count);
  const float shared = shorter % 2 != 0 || count == length ? 1 : count > length ? 0.5F : 2;
  const auto gain = where(arange(length / 2 + 1) == shorter / 2, shared, 1.0F);
  return irfft(rfft(x, Norm::forward) * gain, count, Norm::forward);
}

/// One second of the harmonics of 1 Hz up to `highest`, each a little weaker than the last.
Tensor<float, 1> harmonics(index_t count, int highest) {
  const auto x = Host{}.empty<float>({count});
  for (index_t n = 0; n < count; ++n) {
    const double phase = 2 * std::numbers::pi * static_cast<double>(n) / static_cast<double>(count);
    double value = 0;
    for (int k = 1; k <= highest; ++k) value += std::cos(k * phase + std::numbers::pi * k * k / 6) / (3 + k);
    x(n) = static_cast<float>(value);
  }
  return x;
}

/// Harmonics above half of the new rate should vanish, and the others should be unchanged.
template <class Exec>
app::LinePlot compare(const Exec& exec, int from, int to, int highest) {
  const Host cpu;
  const auto x = harmonics(from, highest);
  const auto y = cpu.copy(exec.eval(resample(exec.copy(x), to)));
  const std::string title = "From " + std::to_string(from) + " samples to " + std::to_string(to);
  std::printf("%s: the largest error is %.1e\n", title.c_str(),
              cpu.item(max(abs(y - harmonics(to, std::min(highest, to / 2))))));

  app::LinePlot plot{title, {"Time", "s", 0, 1}, {"Signal", ""}, {}};
  plot.curves = {app::curve_of("input", 0, 1.0 / from, x), app::curve_of("output", 0, 1.0 / to, y)};
  plot.curves[from < to ? 0 : 1].dots = true;
  return plot;
}

int main(int argc, char** argv) {
  return app::run_drawing_example(
      "fft_resample", "Draws a signal before and after resampling.", argc, argv,
      [](const auto& exec) { return std::vector<app::Panel>{compare(exec, 24, 441, 12), compare(exec, 441, 40, 60)}; });
}
