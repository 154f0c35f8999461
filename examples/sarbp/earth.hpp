/// @file
/// Places on the WGS 84 Earth.
#pragma once

#include <cmath>
#include <optional>

#include "kernels/sar/backproject.hpp"

namespace app {

using weft::Vec3;

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(double factor, const Vec3& a) { return {factor * a.x, factor * a.y, factor * a.z}; }
inline double inner(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(const Vec3& a) { return std::sqrt(inner(a, a)); }
inline Vec3 unit(const Vec3& a) { return 1 / length(a) * a; }

inline Vec3 perpendicular(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// Radians, and metres above the ellipsoid.
struct Geodetic {
  double latitude = 0;
  double longitude = 0;
  double height = 0;
};

/// Of a position in Earth-centred, Earth-fixed (ECF) coordinates.
Geodetic geodetic_of(const Vec3& position);

/// The ECF displacement for a small change of latitude and longitude, in radians.
Vec3 displacement_at(const Vec3& position, double latitude_change, double longitude_change);

/// Right-handed coordinates in metres, given by their origin and unit vectors in ECF.
struct LocalFrame {
  Vec3 origin;
  Vec3 x;
  Vec3 y;
  Vec3 z;

  Vec3 local_step(const Vec3& step) const { return {inner(step, x), inner(step, y), inner(step, z)}; }
  Vec3 local(const Vec3& position) const { return local_step(position - origin); }
  Vec3 ecf_step(const Vec3& step) const { return step.x * x + step.y * y + step.z * z; }
  Vec3 ecf(const Vec3& position) const { return origin + ecf_step(position); }
};

/// The frame of a plane that is seen from above with north up: z is its upward normal, and y is as near north as it
/// allows.
LocalFrame north_up_frame(const Vec3& origin, const Vec3& normal);

/// Where on Earth a source's coordinates are, and which part of the plane z = 0 it asks to have imaged.
struct Site {
  LocalFrame frame;
  Vec3 south_west{HUGE_VAL, HUGE_VAL, 0};
  Vec3 north_east{-HUGE_VAL, -HUGE_VAL, 0};
  std::optional<double> spacing = std::nullopt;

  Vec3 middle() const { return 0.5 * (south_west + north_east); }

  void include(const Vec3& point) {
    south_west = {std::fmin(south_west.x, point.x), std::fmin(south_west.y, point.y), 0};
    north_east = {std::fmax(north_east.x, point.x), std::fmax(north_east.y, point.y), 0};
  }
};

}  // namespace app
