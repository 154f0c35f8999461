#include "channelize_program/fixture.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "dsl/npy.hpp"

namespace weft::test {
namespace {

using std::numbers::pi;

/// `firwin(12 M, 1 / M, window=("kaiser", kaiser_beta(80)))`
std::vector<double> prototype(int channels) {
  if (channels == 1) return {1};
  const double middle = (12 * channels - 1) / 2.0;
  std::vector<double> taps;
  for (int l = 0; l < 12 * channels; ++l) {
    const double x = l - middle;
    taps.push_back(std::sin(pi * x / channels) / x *
                   std::cyl_bessel_i(0, 0.1102 * (80 - 8.7) * std::sqrt(1 - x * x / (middle * middle))));
  }
  const double gain = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= gain;
  return taps;
}

}  // namespace

Wave noise(std::size_t length, bool complex) {
  std::mt19937 random(length);
  const auto part = [&] { return static_cast<double>(random() % 256) / 128 - 1; };
  Wave wave(length);
  for (auto& sample : wave) sample = {part(), complex ? part() : 0};
  return wave;
}

std::vector<Listed> listed_in(const std::string& output) {
  std::vector<Listed> signals;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (Listed signal; std::istringstream(line) >> signal.frequency >> signal.width) signals.push_back(signal);
  }
  return signals;
}

ChannelizeProgram::ChannelizeProgram() : Program(WEFT_CHANNELIZE_PATH, "WEFT_CHANNELIZE") {}

Outcome ChannelizeProgram::expect_channels(const Wave& wave, const std::string& arguments, const std::string& before,
                                           int channels, int decimation) const {
  const std::string command =
      arguments + " --channels " + std::to_string(channels) + " --decimation " + std::to_string(decimation);
  SCOPED_TRACE(before + " channelize " + command);
  Outcome outcome = run(command + " -o out.npy --device " + device(), before);
  if (outcome.status != 0) throw std::runtime_error("channelize " + command + " failed: " + outcome.err);
  const auto result = load_npy<cf32, 2>(path("out.npy"));
  const index_t rows = (std::ssize(wave) + decimation - 1) / decimation;
  EXPECT_EQ(result.shape(), (Shape<2>{rows, channels}));

  const std::vector<double> taps = prototype(channels);
  const auto error_at = [&](index_t t, index_t k) {
    std::complex<double> sum;
    for (index_t l = 0; l < std::ssize(taps); ++l) {
      const index_t n = (t + 1) * decimation - 1 - l;
      const double turns = static_cast<double>(k * (l - t * decimation) % channels) / channels;
      if (n >= 0 && n < std::ssize(wave)) sum += taps[l] * wave[n] * std::polar(1.0, 2 * pi * turns);
    }
    return std::abs(sum - std::complex<double>(result(t, k).re, result(t, k).im));
  };
  // Of a long result: the last rows, and those that follow a multiple of 1024, where blocks meet.
  index_t wrong = 0;
  for (index_t t = 0; t < rows; ++t) {
    if (rows < 1024 || t % 1024 < 2 || t >= rows - 2) wrong += error_at(t, (t + t / 1024) % channels) < 1e-5 ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
  return outcome;
}

}  // namespace weft::test
