/// @file
/// Radar data in plain vectors, and the backprojection formula in double, for tests and benchmarks to compare with.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/math/complex.hpp"
#include "kernels/sar/backproject.hpp"

namespace weft::test {

/// An antenna that flies an arc around the origin. Angles are in degrees.
struct Arc {
  double range = 0;
  double elevation = 43;
  double heading = 30;
  double span = 1;
};

/// A level grid with pixel (rows / 2, columns / 2) at the origin.
inline PixelGrid level_grid(index_t rows, index_t columns, double spacing) {
  const auto edge = [&](index_t count) { return -std::floor(static_cast<double>(count) / 2) * spacing; };
  return {rows, columns, {edge(columns), edge(rows), 0}, {0, spacing, 0}, {spacing, 0, 0}};
}

struct Collection {
  PixelGrid grid;
  SarParams params;
  index_t pulses;
  index_t bins;
  std::vector<cf32> profiles;
  std::vector<double> positions;
  std::vector<double> ranges;
  std::vector<double> receivers;  ///< Empty unless the collection is bistatic.
  std::vector<double> points;     ///< Rows x columns x 3. Empty if the pixels lie on the grid.

  /// Uniform random profiles, with ranges counted from the origin.
  Collection(const PixelGrid& pixels, const SarParams& radar, index_t pulse_count, index_t bin_count, const Arc& arc)
      : grid(pixels), params(radar), pulses(pulse_count), bins(bin_count), profiles(pulses * bins) {
    std::mt19937_64 random(pulses + bins);
    const auto uniform = [](std::uint64_t bits) { return static_cast<float>(static_cast<int>(bits)) * 0x1p-31F; };
    for (cf32& sample : profiles) {
      const std::uint64_t bits = random();
      sample = {uniform(bits), uniform(bits >> 32U)};
    }
    fly(arc);
  }

  void fly(const Arc& arc) {
    constexpr double degree = std::numbers::pi / 180;
    positions.clear();
    ranges.assign(pulses, arc.range);
    for (index_t pulse = 0; pulse < pulses; ++pulse) {
      const double progress = (static_cast<double>(pulse) + 0.5) / static_cast<double>(pulses) - 0.5;
      const double azimuth = (arc.heading + arc.span * progress) * degree;
      const double ground = arc.range * std::cos(arc.elevation * degree);
      positions.insert(positions.end(), {ground * std::cos(azimuth), ground * std::sin(azimuth),
                                         arc.range * std::sin(arc.elevation * degree)});
    }
  }

  /// Keeps the present track as the transmitter's, and counts ranges from the origin again.
  void receive_from(const Arc& arc) {
    const std::vector<double> transmitters = positions;
    const double out = ranges.at(0);
    fly(arc);
    receivers = positions;
    positions = transmitters;
    ranges.assign(pulses, (out + arc.range) / 2);
  }

  /// Moves each pixel of the grid along `up` by `height(row, column)`.
  template <class Height>
  void raise(const Height& height, Vec3 up = {0, 0, 1}) {
    points.clear();
    points.reserve(3 * grid.rows * grid.columns);
    for (index_t row = 0; row < grid.rows; ++row) {
      for (index_t column = 0; column < grid.columns; ++column) {
        const Vec3 v = on_grid(row, column);
        const double h = height(row, column);
        points.insert(points.end(), {v.x + h * up.x, v.y + h * up.y, v.z + h * up.z});
      }
    }
  }

  [[gnu::always_inline]] Vec3 on_grid(index_t row, index_t column) const {
    const auto i = static_cast<double>(row);
    const auto j = static_cast<double>(column);
    return {grid.origin.x + i * grid.row_step.x + j * grid.column_step.x,
            grid.origin.y + i * grid.row_step.y + j * grid.column_step.y,
            grid.origin.z + i * grid.row_step.z + j * grid.column_step.z};
  }

  /// The formula's R.
  [[gnu::always_inline]] double range_to(index_t pulse, Vec3 v) const {
    const auto distance = [&](const double* a) {
      return std::sqrt((v.x - a[0]) * (v.x - a[0]) + (v.y - a[1]) * (v.y - a[1]) + (v.z - a[2]) * (v.z - a[2]));
    };
    const double out = distance(&positions[3 * pulse]);
    return (receivers.empty() ? out : (out + distance(&receivers[3 * pulse])) / 2) - ranges[pulse];
  }

  /// One term of the formula. It is always inlined, so that each caller's compiler options apply.
  [[gnu::always_inline]] std::complex<double> term(index_t pulse, index_t row, index_t column) const {
    const index_t at = 3 * (row * grid.columns + column);
    const double range =
        range_to(pulse, points.empty() ? on_grid(row, column) : Vec3{points[at], points[at + 1], points[at + 2]});
    const index_t middle = bins / 2;
    const double bin =
        range / params.bin_step + (std::isnan(params.zero_bin) ? static_cast<double>(middle) : params.zero_bin);
    if (!(bin >= 0 && bin < static_cast<double>(bins - 1))) return 0;
    const auto below = static_cast<index_t>(bin);
    const double weight = bin - static_cast<double>(below);
    const std::complex<double> near = profiles[pulse * bins + below];
    const std::complex<double> far = profiles[pulse * bins + below + 1];
    const double radians_per_metre = params.phase_sign * 4 * std::numbers::pi / 299792458 * params.center_frequency;
    return ((1 - weight) * near + weight * far) * std::polar(1.0, radians_per_metre * range);
  }

  std::complex<double> pixel(index_t row, index_t column) const {
    std::complex<double> sum = 0;
    for (index_t pulse = 0; pulse < pulses; ++pulse) sum += term(pulse, row, column);
    return sum;
  }
};

/// Adds up a signal-to-error ratio.
class ErrorRatio {
 public:
  void add(std::complex<double> actual, std::complex<double> expected) {
    signal_ += std::norm(expected);
    error_ += std::norm(actual - expected);
    worst_ = std::max(worst_, std::norm(actual - expected));
  }

  double decibels() const { return error_ == 0 ? HUGE_VAL : 10 * std::log10(signal_ / error_); }
  double worst() const { return std::sqrt(worst_); }

 private:
  double worst_ = 0;
  double signal_ = 0;
  double error_ = 0;
};

}  // namespace weft::test
