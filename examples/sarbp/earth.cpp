#include "sarbp/earth.hpp"

namespace app {
namespace {

constexpr double equatorial_radius = 6378137;
constexpr double flattening = 1 / 298.257223563;
constexpr double eccentricity_squared = flattening * (2 - flattening);

/// The distance along the normal from the ellipsoid to the polar axis.
double normal_radius(double latitude) {
  return equatorial_radius / std::sqrt(1 - eccentricity_squared * std::pow(std::sin(latitude), 2));
}

/// East, north and up.
LocalFrame level_frame(const Vec3& position, const Geodetic& place) {
  const Vec3 east{-std::sin(place.longitude), std::cos(place.longitude), 0};
  const Vec3 up{std::cos(place.latitude) * east.y, -std::cos(place.latitude) * east.x, std::sin(place.latitude)};
  return {position, east, perpendicular(up, east), up};
}

}  // namespace

Geodetic geodetic_of(const Vec3& position) {
  const double from_axis = std::hypot(position.x, position.y);
  double latitude = std::atan2(position.z, from_axis);
  for (int pass = 0; pass < 8; ++pass) {  // each gains two digits
    latitude = std::atan2(position.z + eccentricity_squared * normal_radius(latitude) * std::sin(latitude), from_axis);
  }
  const double height = from_axis * std::cos(latitude) + position.z * std::sin(latitude) -
                        equatorial_radius * equatorial_radius / normal_radius(latitude);
  return {latitude, std::atan2(position.y, position.x), height};
}

Vec3 displacement_at(const Vec3& position, double latitude_change, double longitude_change) {
  const Geodetic place = geodetic_of(position);
  const double normal = normal_radius(place.latitude);
  const double meridian = (1 - eccentricity_squared) * normal * std::pow(normal / equatorial_radius, 2);
  return level_frame(position, place)
      .ecf_step({(normal + place.height) * std::cos(place.latitude) * longitude_change,
                 (meridian + place.height) * latitude_change, 0});
}

LocalFrame north_up_frame(const Vec3& origin, const Vec3& normal) {
  const LocalFrame level = level_frame(origin, geodetic_of(origin));
  const Vec3 z = (inner(normal, level.z) < 0 ? -1 : 1) * unit(normal);
  const bool faces_north = length(perpendicular(level.y, z)) < 1e-6;  // as a wall can, whose top is then up
  const Vec3 x = unit(perpendicular(faces_north ? level.z : level.y, z));
  return {origin, x, perpendicular(z, x), z};
}

}  // namespace app
