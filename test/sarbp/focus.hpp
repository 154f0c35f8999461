/// @file
/// Point targets on the Earth, and the check that an image has them sharp and in their places.
#pragma once

#include <string>

#include "sarbp/model.hpp"

namespace weft::test {

inline Place operator+(const Place& a, const Place& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Place operator*(double factor, const Place& a) { return {factor * a[0], factor * a[1], factor * a[2]}; }
inline Place operator-(const Place& a, const Place& b) { return a + -1 * b; }
inline double inner(const Place& a, const Place& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length(const Place& a) { return std::sqrt(inner(a, a)); }

/// What a simulated file holds. Positions are in Earth-centred, Earth-fixed coordinates.
struct Truth {
  double center_frequency = 0;
  double bandwidth = 0;
  std::vector<Place> transmitters;
  std::vector<Place> receivers;
  std::vector<Place> targets;
  std::vector<Place> corners;  ///< Of the image area.
};

/// The grid of a `.geo.json` file.
struct Placement {
  explicit Placement(const std::string& json);

  Place origin;
  Place row_step;
  Place column_step;

  /// In rows and columns.
  std::array<double, 2> pixels_in(const Place& step) const;
};

/// Expects the image to just cover the area, and each target within a tenth of a pixel of its place and within 5% of
/// its theoretical width, in range with a Hamming window and across it with none.
void expect_focus(const Image& image, const Placement& placement, const Truth& truth);

}  // namespace weft::test
