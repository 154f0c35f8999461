/// @file
/// A satellite that passes point targets, and its echoes as a CPHD file with the elements that `sarbp` reads.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "sarbp/focus.hpp"

namespace weft::test {

/// A vector's parameters by name. Positions have three numbers.
using Parameters = std::map<std::string, std::vector<double>>;

/// `factor * x^x_power * y^y_power`, in the image area's coordinates.
struct Term {
  int x_power;
  int y_power;
  double factor;
};

struct Pass {
  std::string version = "1.1.0";
  std::string format = "CF8";
  int sign = -1;
  int vectors = 96;
  int samples = 80;
  int guard = 0;  ///< More samples at each end, which are outside FX1 to FX2 and hold rubbish.
  double latitude = 48.2;
  double longitude = -122.7;
  double start_wander = 0;  ///< Of SC0, in steps.
  double step_wander = 0;   ///< Of SCSS, as a fraction.
  double point_travel = 0;  ///< Of the reference point, in metres.
  double swath_offset = 0;  ///< How far the reference point is from the scene towards the satellite, in metres.
  bool gains = false;       ///< Whether there is an AmpSF.
  bool bistatic = false;
  bool constant_height = false;  ///< Whether the reference surface is HAE.
  bool second_channel = false;   ///< Named `weak`, stored first, and with half the amplitude.

  /// East, north and up from the image area's reference point.
  std::vector<Target> targets = {{{0.4, -0.3, 0}, 1}, {{21.3, 4.6, 0}, 0.7}, {{-3.8, 23.1, 0}, 0.8}};

  /// The pass lasts from 99.5 to 100.5 seconds. Without terms, the file has no dwell.
  std::vector<Term> dwell_middle{};
  std::vector<Term> dwell_duration{};
  bool floodlit = false;  ///< Whether targets echo outside their dwell too.

  /// Changes the parameters that are stored, after the echo has been computed.
  std::function<void(int vector, Parameters&)> edit = [](int, Parameters&) {};

  Place direction(const Place& east_north_up) const;
  Place position(const Place& east_north_up) const;
  std::array<double, 2> dwell_at(const Place& east_north_up) const;
  Truth truth() const;

  std::string xml() const;
  std::string bytes() const { return bytes(xml()); }
  std::string bytes(const std::string& xml) const;
};

}  // namespace weft::test
