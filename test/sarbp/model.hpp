/// @file
/// A radar that looks at point targets, and the imaging formulas in double, written without the library.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

namespace weft::test {

using Number = std::complex<double>;
using Place = std::array<double, 3>;
using Pixel = std::array<std::int64_t, 2>;  ///< Row, then column.

inline constexpr double light_speed = 299792458;

struct Image {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Number> pixels;

  Pixel shape() const { return {rows, columns}; }
  double magnitude(Pixel at) const { return std::abs(pixels.at(at[0] * columns + at[1])); }
  Pixel brightest() const;
};

/// The signal-to-error ratio in decibels; minus infinity if the shapes differ.
double ser(const Image& image, const Image& reference);

struct Grid {
  int columns = 24;
  int rows = 20;
  Place origin = {-6, -5, 0};
  double dx = 0.5;
  double dy = 0.5;
};

struct Target {
  Place place;
  double amplitude;
};

/// On the default grid, the targets lie on the pixels (14, 6) and (3, 17).
struct Radar {
  int pulses = 36;
  int samples = 48;
  double center_frequency = 9.6e9;
  double frequency_step = 6.25e6;
  int sign = -1;
  double range_offset = 0;  ///< Added to the antenna's distance from the origin to give the reference range.
  std::vector<Target> targets = {{{-3, 2, 0}, 1}, {{2.5, -3.5, 0}, 0.5}};

  double frequency(int k) const;
  double range_step() const { return light_speed / (2 * samples * frequency_step); }
  Place position(int pulse) const;
  double reference_range(int pulse) const;
  double range_to(const Place& place, int pulse) const;
  Number sample(int pulse, int k) const;

  /// A profile of `bins` ranges, with zero range at `zero_bin`.
  std::vector<Number> profile(int pulse, int bins, double zero_bin, bool hamming) const;
  Image image(const Grid& grid, int bins, double zero_bin, bool hamming) const;

  /// The image under the default options, for 33 to 64 samples.
  Image image(const Grid& grid = {}) const { return image(grid, 256, 128, true); }
};

}  // namespace weft::test
