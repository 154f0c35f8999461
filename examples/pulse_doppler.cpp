// A pulse-Doppler radar finds moving targets under ground clutter: pulse compression, a three-pulse canceller, a
// Doppler FFT and a detector with a constant false-alarm rate (CFAR). It draws the range-Doppler map.
#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <random>
#include <weft.hpp>

#include "common/drawing_example.hpp"

using namespace weft;

constexpr double pi = std::numbers::pi;
constexpr double wavelength = 0.03;  // metres
constexpr double rate = 10e6;        // samples a second
constexpr double bandwidth = 8e6;
constexpr double pulse_rate = 8000;
constexpr index_t chirp_samples = 100;
constexpr index_t gates = 1024;  // in range
constexpr index_t bins = 128;    // in Doppler
constexpr index_t pulses = bins + 2;
constexpr double gate_width = 299792458 / (2 * rate);
constexpr double bin_width = wavelength * pulse_rate / (2 * bins);

// The detector averages the gates on both sides of a cell, beyond guards that keep the target itself out.
constexpr index_t guard_gates = 4;
constexpr index_t training_gates = 32;
constexpr double false_alarm_rate = 1e-9;
constexpr double slowest = 5;  // Under this speed, what is left of the wind-blown ground is spikier than noise.

struct Target {
  double range;     // metres
  double speed;     // metres a second, towards the radar
  double decibels;  // against the noise in one sample
};

constexpr Target targets[] = {{2500, 30, -8}, {6100, -45, -15}, {6100, 18, -6}, {9020, -24, -12}, {13400, 52, -17}};

/// The transmitted chirp, at a time in samples.
cf64 chirp_at(double time) {
  if (time < 0 || time >= chirp_samples) return 0;
  const double from_middle = time - chirp_samples / 2.0;
  return std::polar(1.0, pi * bandwidth / rate * from_middle * from_middle / chirp_samples);
}

/// Pulses x samples: noise, the targets, and ground at every gate that is far stronger than they are.
Tensor<cf32, 2> receive() {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, std::sqrt(0.5F));
  const auto noise = [&] { return cf32{normal(random), normal(random)}; };
  const auto echoes = Host{}.empty<cf32>({pulses, gates + chirp_samples - 1});
  for (index_t i = 0; i < echoes.size(); ++i) echoes.data()[i] = noise();

  const auto add_echo = [&](double range, double speed, cf64 amplitude) {
    const double delay = range / gate_width;
    const auto first = static_cast<index_t>(std::ceil(delay));
    const cf64 doppler_turn = std::polar(1.0, 4 * pi * speed / (wavelength * pulse_rate));
    for (index_t n = first; n < first + chirp_samples; ++n) {
      cf64 echo = amplitude * chirp_at(static_cast<double>(n) - delay);
      for (index_t pulse = 0; pulse < pulses; ++pulse, echo *= doppler_turn) echoes(pulse, n) += cf32(echo);
    }
  };
  for (const Target& target : targets) add_echo(target.range, target.speed, std::pow(10, target.decibels / 20));
  for (index_t gate = 0; gate < gates - 1; ++gate) {
    const double wind = 0.5 * normal(random);
    add_echo((static_cast<double>(gate) + 0.5) * gate_width, wind, cf64(10 * noise()));
  }
  return echoes;
}

/// The chirp under a window, which lowers its range sidelobes.
Tensor<cf32, 1> make_replica() {
  const auto window = Host{}.eval(hamming<float>(chirp_samples));
  const auto replica = Host{}.empty<cf32>({chirp_samples});
  for (index_t n = 0; n < chirp_samples; ++n) replica(n) = window(n) * cf32(chirp_at(static_cast<double>(n)));
  return replica;
}

/// Prints each cell that passes its threshold and all its neighbours, and returns the row of the last.
index_t report(const Tensor<float, 2>& power, const Tensor<float, 2>& threshold) {
  index_t last_row = 0;
  for (index_t gate = 0; gate < gates; ++gate) {
    for (index_t bin = 0; bin < bins; ++bin) {
      const double speed = (static_cast<double>(bin) - bins / 2.0) * bin_width;
      bool found = std::abs(speed) >= slowest && power(bin, gate) > threshold(bin, gate);
      for (index_t near = std::max<index_t>(gate - 1, 0); found && near < std::min(gate + 2, gates); ++near) {
        for (const index_t row : {bin + bins - 1, bin, bin + 1}) found &= power(row % bins, near) <= power(bin, gate);
      }
      if (!found) continue;
      std::printf("a target at %.0f m closes at %.1f m/s, %.1f dB over the threshold\n",
                  static_cast<double>(gate) * gate_width, speed,
                  10 * std::log10(power(bin, gate) / threshold(bin, gate)));
      last_row = bin;
    }
  }
  return last_row;
}

template <class Exec>
std::vector<app::Panel> detect(const Exec& exec) {
  const auto upload = [&](const std::vector<float>& taps) { return exec.copy(view(taps.data(), {std::ssize(taps)})); };
  const auto compressed = corr(exec.copy(receive()), exec.copy(make_replica()), Mode::valid);
  const auto moving = conv(compressed, upload({1, -2, 1}), Mode::valid, 0);
  const auto window = exec.copy(Host{}.eval(hamming<float>(bins)));
  const auto tapered = exec.eval(moving * reshape(window, {bins, 1}));
  const auto power = exec.eval(abs2(fftshift(fft(tapered, {}, 0), 0)));

  // The canceller shapes the noise across Doppler, so the mean runs along range alone. Near the ends it has fewer
  // cells.
  std::vector<float> training(2 * (training_gates + guard_gates) + 1, 1);
  std::fill(training.begin() + training_gates, training.end() - training_gates, 0);
  const auto taps = upload(training);
  const auto cells = conv(upload(std::vector<float>(gates, 1)), taps, Mode::same);
  const auto threshold = exec.eval(conv(power, taps, Mode::same) * expm1(-std::log(false_alarm_rate) / cells));

  const Host cpu;
  const auto host_power = cpu.copy(power);
  const auto host_threshold = cpu.copy(threshold);
  const index_t row = report(host_power, host_threshold);
  const auto levels = cpu.eval(10 * log10(host_power));
  const auto limits = cpu.eval(10 * log10(host_threshold));
  const app::Axis range{"Range", "m", -gate_width / 2, (gates - 0.5) * gate_width};
  const app::Axis speed{"Closing speed", "m/s", -(bins + 1) * bin_width / 2, (bins - 1) * bin_width / 2};
  return {app::HeatMap{"Range-Doppler map", range, speed, {"Power", "dB", 40, 65}, levels},
          app::LinePlot{"The farthest target's Doppler bin",
                        range,
                        {"Power", "dB", 25, 75},
                        {app::curve_of("Power", 0, gate_width, slice(levels, row)),
                         app::curve_of("Threshold", 0, gate_width, slice(limits, row))}}};
}

int main(int argc, char** argv) {
  return app::run_drawing_example("pulse_doppler", "Finds moving targets in simulated radar echoes.", argc, argv,
                                  [](const auto& exec) { return detect(exec); });
}
