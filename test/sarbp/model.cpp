#include "sarbp/model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::test {

using std::numbers::pi;

Pixel Image::brightest() const {
  const auto index = std::ranges::max_element(pixels, {}, [](Number z) { return std::abs(z); }) - pixels.begin();
  return {index / columns, index % columns};
}

double ser(const Image& image, const Image& reference) {
  if (image.shape() != reference.shape()) return -HUGE_VAL;
  double signal = 0;
  double error = 0;
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    signal += std::norm(reference.pixels[i]);
    error += std::norm(image.pixels[i] - reference.pixels[i]);
  }
  return 10 * std::log10(signal / error);
}

double Radar::frequency(int k) const { return center_frequency + (k - std::floor(samples / 2.0)) * frequency_step; }

// Rounded to eighths of a metre, which single precision holds exactly.
Place Radar::position(int pulse) const {
  const double azimuth = 0.4 + 0.035 * pulse / pulses;
  return {std::round(32000 * std::cos(azimuth)) / 8, std::round(32000 * std::sin(azimuth)) / 8, 3000};
}

double Radar::reference_range(int pulse) const {
  const auto [x, y, z] = position(pulse);
  return std::hypot(x, y, z) + range_offset;
}

double Radar::range_to(const Place& place, int pulse) const {
  const auto [x, y, z] = position(pulse);
  return std::hypot(x - place[0], y - place[1], z - place[2]) - reference_range(pulse);
}

Number Radar::sample(int pulse, int k) const {
  Number sum = 0;
  for (const auto& [place, amplitude] : targets) {
    sum += std::polar(amplitude, sign * 4 * pi * frequency(k) * range_to(place, pulse) / light_speed);
  }
  return sum;
}

std::vector<Number> Radar::profile(int pulse, int bins, double zero_bin, bool hamming) const {
  std::vector<Number> result(bins);
  for (int k = 0; k < samples; ++k) {
    const double window = hamming ? 0.54 - 0.46 * std::cos(2 * pi * k / (samples - 1)) : 1;
    const Number weighted = sample(pulse, k) * (window / samples);
    const int from_center = k - samples / 2;
    for (int m = 0; m < bins; ++m) {
      result[m] += weighted * std::polar(1.0, -sign * 2 * pi * from_center * (m - zero_bin) / bins);
    }
  }
  return result;
}

Image Radar::image(const Grid& grid, int bins, double zero_bin, bool hamming) const {
  Image result{grid.rows, grid.columns, std::vector<Number>(std::size_t{1} * grid.rows * grid.columns)};
  const double bin_step = light_speed / (2 * bins * frequency_step);
  for (int pulse = 0; pulse < pulses; ++pulse) {
    const std::vector<Number> row = profile(pulse, bins, zero_bin, hamming);
    for (int i = 0; i < grid.rows; ++i) {
      for (int j = 0; j < grid.columns; ++j) {
        const double range =
            range_to({grid.origin[0] + j * grid.dx, grid.origin[1] + i * grid.dy, grid.origin[2]}, pulse);
        const double bin = range / bin_step + zero_bin;
        if (bin < 0 || bin >= bins - 1) continue;
        const auto below = static_cast<int>(bin);
        result.pixels[i * grid.columns + j] += (row[below] + (bin - below) * (row[below + 1] - row[below])) *
                                               std::polar(1.0, -sign * 4 * pi * center_frequency * range / light_speed);
      }
    }
  }
  return result;
}

}  // namespace weft::test
