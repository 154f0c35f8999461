// Draws the spectrogram and the power spectrum of a chirp, a warble and a faint tone, and measures the chirp and the
// tone.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>
#include <weft.hpp>

#include "common/drawing_example.hpp"

using namespace weft;

constexpr double rate = 8000;  // samples a second
constexpr index_t samples = 64000;
constexpr index_t segment = 512;
constexpr index_t hop = 64;
constexpr double bin_width = rate / segment;
constexpr double tone = 3500;

/// The chirp rises from 200 Hz by 350 Hz a second.
Tensor<float, 1> make_signal() {
  constexpr double turn = 2 * std::numbers::pi;
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.003);
  const auto x = Host{}.empty<float>({samples});
  for (index_t n = 0; n < samples; ++n) {
    const double t = static_cast<double>(n) / rate;
    const double chirp = std::cos(turn * (200 + 175 * t) * t);
    const double warble = 0.1 * std::cos(turn * (1800 * t + 80 * std::sin(5 * t)));
    x(n) = static_cast<float>(chirp + warble + 0.02 * std::cos(turn * tone * t) + noise(random));
  }
  return x;
}

template <class Exec>
std::vector<app::Panel> analyse(const Exec& exec) {
  const Host cpu;
  const auto x = exec.copy(make_signal());
  const auto window = exec.eval(blackmanharris<float>(segment, Symmetry::periodic));
  const SpectrumOptions options{
      .fs = rate, .noverlap = segment - hop, .detrend = Detrend::none, .scaling = Scaling::spectrum};
  const auto levels = cpu.copy(exec.eval(10 * log10(spectrogram(x, window, options))));  // frequency x time
  const auto mean_levels = cpu.copy(exec.eval(10 * log10(welch(x, window, options))));

  const auto centre_of = [](double column) { return (column * hop + segment / 2.0) / rate; };
  const auto loudest = cpu.eval(argmax(levels, {0}));
  for (index_t column = 0; column < loudest.size(); column += 125) {
    std::printf("at %.3f s the loudest frequency is %.0f Hz\n", centre_of(static_cast<double>(column)),
                static_cast<double>(loudest(column)) * bin_width);
  }
  const double tone_power = std::pow(10.0, mean_levels(std::lround(tone / bin_width)) / 10);
  std::printf("the tone's amplitude is %.4f\n", std::sqrt(2 * tone_power));

  const app::Axis time{"Time", "s", centre_of(-0.5), centre_of(static_cast<double>(loudest.size()) - 0.5)};
  const app::Axis frequency{"Frequency", "Hz", -bin_width / 2, (rate + bin_width) / 2};
  return {
      app::HeatMap{"Spectrogram", time, frequency, {"Power", "dB", -80, 0}, levels},
      app::LinePlot{"Welch's estimate", frequency, {"Power", "dB"}, {app::curve_of("", 0, bin_width, mean_levels)}}};
}

int main(int argc, char** argv) {
  return app::run_drawing_example("spectrogram", "Draws the spectrogram of a test signal.", argc, argv,
                                  [](const auto& exec) { return analyse(exec); });
}
