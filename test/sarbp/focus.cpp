#include "sarbp/focus.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numbers>

namespace weft::test {
namespace {

using Point = std::array<double, 2>;

// Widths at half power, in resolution cells.
constexpr double plain_width = 0.886;
constexpr double hamming_width = 1.303;

/// The image between its pixels, near one target, by a windowed sinc about the carrier that it has there.
class Chip {
 public:
  Chip(const Image& image, Point near) : image_(image), middle_{std::lround(near[0]), std::lround(near[1])} {
    Number down = 0;
    Number across = 0;
    for (int i = -3; i < 3; ++i) {
      for (int j = -3; j < 3; ++j) {
        down += pixel(i + 1, j) * std::conj(pixel(i, j));
        across += pixel(i, j + 1) * std::conj(pixel(i, j));
      }
    }
    carrier_ = {std::arg(down), std::arg(across)};
  }

  double power(Point at) const {
    const auto down = weights(at, 0);
    const auto across = weights(at, 1);
    Number sum = 0;
    for (int i = -reach; i <= reach; ++i) {
      for (int j = -reach; j <= reach; ++j) sum += down[i + reach] * across[j + reach] * pixel(i, j);
    }
    return std::norm(sum);
  }

  Point peak() const {
    Point best{static_cast<double>(middle_[0]), static_cast<double>(middle_[1])};
    for (int halvings = 0; halvings < 9; ++halvings) {
      const double step = std::ldexp(0.5, -halvings);
      for (int axis = 0; axis < 4; ++axis) {
        Point next = best;
        next[axis % 2] += axis < 2 ? step : -step;
        for (; power(next) > power(best); next[axis % 2] += axis < 2 ? step : -step) best = next;
      }
    }
    return best;
  }

  /// At half power, as a multiple of `step`, if that is below 2.
  double width(Point peak, Point step) const {
    const double half = power(peak) / 2;
    double total = 0;
    for (const double side : {-1, 1}) {
      double inside = 0;
      for (int halvings = 1; halvings < 11; ++halvings) {
        const double next = inside + std::ldexp(side, -halvings);
        if (power({peak[0] + next * step[0], peak[1] + next * step[1]}) > half) inside = next;
      }
      total += std::fabs(inside);
    }
    return total;
  }

 private:
  static constexpr int reach = 10;

  Number pixel(int i, int j) const { return image_.pixels.at((middle_[0] + i) * image_.columns + middle_[1] + j); }

  std::array<Number, 2 * reach + 1> weights(Point at, int axis) const {
    std::array<Number, 2 * reach + 1> result;
    for (int n = -reach; n <= reach; ++n) {
      const double x = std::numbers::pi * (static_cast<double>(middle_[axis] + n) - at[axis]);
      const double window = 0.5 + 0.5 * std::cos(x / (reach + 1));
      result[n + reach] = window * (x == 0 ? 1 : std::sin(x) / x) * std::polar(1.0, -carrier_[axis] * n);
    }
    return result;
  }

  const Image& image_;
  Pixel middle_;
  Point carrier_{};
};

/// The spatial frequency at which a pulse measures the scene at this frequency, in cycles a pixel.
Point wavenumber(const Truth& truth, const Placement& placement, const Place& target, std::size_t pulse,
                 double frequency) {
  Place sum{};
  for (const Place& antenna : {truth.transmitters[pulse], truth.receivers[pulse]}) {
    sum = sum + frequency / light_speed / length(antenna - target) * (antenna - target);
  }
  return {inner(sum, placement.row_step), inner(sum, placement.column_step)};
}

/// The step that makes `cycles` of the spatial frequency `a`, and none of `b`.
Point step_of(double cycles, Point a, Point b) {
  const double scale = cycles / (a[0] * b[1] - a[1] * b[0]);
  return {scale * b[1], -scale * b[0]};
}

void expect_cover(const Image& image, const Placement& placement, const Truth& truth) {
  for (int axis = 0; axis < 2; ++axis) {
    std::vector<double> places(truth.corners.size());
    std::ranges::transform(truth.corners, places.begin(),
                           [&](const Place& corner) { return placement.pixels_in(corner - placement.origin)[axis]; });
    EXPECT_NEAR(std::ranges::min(places), 0.5, 0.51);
    EXPECT_NEAR(std::ranges::max(places), static_cast<double>(image.shape()[axis]) - 1.5, 0.51);
  }
}

}  // namespace

Placement::Placement(const std::string& json) {
  const auto fields = nlohmann::json::parse(json);
  fields.at("origin").get_to(origin);
  fields.at("row_step").get_to(row_step);
  fields.at("column_step").get_to(column_step);
}

Point Placement::pixels_in(const Place& step) const {
  return {inner(step, row_step) / inner(row_step, row_step),
          inner(step, column_step) / inner(column_step, column_step)};
}

void expect_focus(const Image& image, const Placement& placement, const Truth& truth) {
  expect_cover(image, placement, truth);
  ASSERT_FALSE(truth.targets.empty());
  const std::size_t pulses = truth.transmitters.size();
  for (const Place& target : truth.targets) {
    const Point place = placement.pixels_in(target - placement.origin);
    const Chip chip(image, place);
    const Point peak = chip.peak();
    EXPECT_LT(std::hypot(peak[0] - place[0], peak[1] - place[1]), 0.1);

    const Point band = wavenumber(truth, placement, target, pulses / 2, truth.bandwidth);
    const Point first = wavenumber(truth, placement, target, 0, truth.center_frequency);
    const Point last = wavenumber(truth, placement, target, pulses - 1, truth.center_frequency);
    const double to_ends = static_cast<double>(pulses) / static_cast<double>(pulses - 1);
    const Point aperture{to_ends * (last[0] - first[0]), to_ends * (last[1] - first[1])};
    EXPECT_NEAR(chip.width(peak, step_of(hamming_width, band, aperture)), 1, 0.05) << "in range";
    EXPECT_NEAR(chip.width(peak, step_of(plain_width, aperture, band)), 1, 0.05) << "across range";
  }
}

}  // namespace weft::test
