/// @file
/// When the radar lit each point of the scene, which CPHD calls its dwell.
#pragma once

#include <vector>

#include "sarbp/earth.hpp"

namespace app {

/// In seconds.
template <class Real>
struct TimeSpan {
  Real start = 0;
  Real end = 0;

  bool holds(const TimeSpan& other) const { return start <= other.start && other.end <= end; }
  bool meets(const TimeSpan& other) const { return start <= other.end && other.start <= end; }
  bool operator==(const TimeSpan&) const = default;
};

/// Element [i][j] is the factor of x^i y^j.
using Polynomial = std::vector<std::vector<double>>;

/// The middle and the length of each point's dwell, as polynomials in the image area's coordinates.
struct DwellLaw {
  Polynomial middle;
  Polynomial duration;
  Vec3 area_x, area_y;  ///< A position's inner products with these are its coordinates in the image area.

  /// It ends before it starts for a point that is never lit.
  TimeSpan<double> at(const Vec3& position) const;
  bool is_constant() const;
};

/// A dwell that moves over the scene, and the pulses' times.
///
/// Pulses join and leave a pixel's aperture in groups, so that each group can be imaged in one call. A group that lies
/// partly in a pixel's dwell counts by that part, which keeps the image free of seams.
struct Dwell {
  /// `typical` is the length of a dwell.
  Dwell(DwellLaw dwell_law, const std::vector<double>& times, double typical);

  DwellLaw law;
  double epoch;                         ///< Times in single precision count from here.
  std::vector<TimeSpan<float>> groups;  ///< For each pulse, the span of its group.
};

}  // namespace app
