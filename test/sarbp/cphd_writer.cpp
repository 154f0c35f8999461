#include "sarbp/cphd_writer.hpp"

#include <algorithm>
#include <bit>
#include <iomanip>
#include <iterator>
#include <numbers>
#include <sstream>

namespace weft::test {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double carrier = 9.6e9;
constexpr double bandwidth = 150e6;
constexpr double height = 120;
constexpr double half_side = 36;
constexpr Place area_x = {0.8, -0.6, 0};  // also the direction away from the satellite
constexpr Place area_y = {0.6, 0.8, 0};

template <class... Parts>
std::string element(const std::string& name, const Parts&... parts) {
  std::ostringstream text;
  text << std::setprecision(17) << '<' << name << '>';
  (text << ... << parts) << "</" << name << '>';
  return text.str();
}

std::string xyz(const std::string& name, const Place& p) {
  return element(name, element("X", p[0]), element("Y", p[1]), element("Z", p[2]));
}

template <class T>
void append_big_endian(std::string& bytes, T value) {
  const auto stored = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::ranges::reverse_copy(stored, std::back_inserter(bytes));
}

Place place_of(const std::vector<double>& numbers) { return {numbers[0], numbers[1], numbers[2]}; }

Parameters parameters_of(const Pass& pass, int vector) {
  const double time = (vector + 0.5) / pass.vectors - 0.5;
  const Place transmitter = -400e3 * area_x + 6000 * time * area_y + Place{0, 0, 500e3};
  const Place receiver =
      pass.bistatic ? -9e3 * area_x + (4e3 + 100 * time) * area_y + Place{0, 0, 6e3} : transmitter + 32 * area_y;
  const double step = bandwidth / pass.samples * (1 + pass.step_wander * std::cos(9 * time));
  const double start = carrier + (pass.start_wander * std::sin(40 * time) - (pass.samples - 1) / 2.0) * step;
  const double delay = 2 * 0.625 * pass.swath_offset / light_speed;
  const auto numbers = [&](const Place& local) {
    const Place p = pass.position(local);
    return std::vector<double>(p.begin(), p.end());
  };
  Parameters parameters{
      {"TxPos", numbers(transmitter)},
      {"RcvPos", numbers(receiver)},
      {"SRPPos", numbers(pass.point_travel * time * (area_y + 0.2 * area_x) - pass.swath_offset * area_x)},
      {"SC0", {start - pass.guard * step}},
      {"SCSS", {step}},
      {"FX1", {start}},
      {"FX2", {start + (pass.samples - 1) * step}},
      {"TOA1", {delay - 0.4 / step}},
      {"TOA2", {delay + 0.4 / step}},
      {"SIGNAL", {1}}};
  if (!pass.dwell_middle.empty()) {
    const Place point = place_of(parameters["SRPPos"]);
    parameters["TxTime"] = {100 + time - length(pass.position(transmitter) - point) / light_speed};
    parameters["RcvTime"] = {100 + time + length(pass.position(receiver) - point) / light_speed};
  }
  const double full_scale = pass.format == "CI2" ? 40 : pass.format == "CI4" ? 10000 : 1;
  if (pass.gains) parameters["AmpSF"] = {(1 + vector % 3) / full_scale};
  return parameters;
}

void append_echo(std::string& bytes, const Pass& pass, Parameters parameters, double strength) {
  const auto path = [&](const Place& to) {
    return length(place_of(parameters["TxPos"]) - to) + length(place_of(parameters["RcvPos"]) - to);
  };
  std::vector<Number> echo(pass.samples + 2 * pass.guard);
  const double start = parameters["SC0"][0];
  const double step = parameters["SCSS"][0];
  for (const Target& target : pass.targets) {
    if (!pass.dwell_middle.empty() && !pass.floodlit) {
      const auto [from, until] = pass.dwell_at(target.place);
      if (parameters["RcvTime"][0] < from || parameters["TxTime"][0] > until) continue;
    }
    const double delay = (path(pass.position(target.place)) - path(place_of(parameters["SRPPos"]))) / light_speed;
    for (int k = 0; k < std::ssize(echo); ++k) {
      echo[k] += std::polar(strength * target.amplitude, pass.sign * 2 * std::numbers::pi * (start + k * step) * delay);
    }
  }
  std::fill_n(echo.begin(), pass.guard, 2.5);
  std::fill_n(echo.rbegin(), pass.guard, 2.5);
  const double gain = pass.gains ? parameters["AmpSF"][0] : 1;
  for (const Number sample : echo) {
    for (const double part : {sample.real() / gain, sample.imag() / gain}) {
      if (pass.format == "CF8") append_big_endian(bytes, static_cast<float>(part));
      if (pass.format == "CI4") append_big_endian(bytes, static_cast<std::int16_t>(std::lround(part)));
      if (pass.format == "CI2") append_big_endian(bytes, static_cast<std::int8_t>(std::lround(part)));
    }
  }
}

std::string surface_of(const Pass& pass) {
  if (!pass.constant_height)
    return element("Planar", xyz("uIAX", pass.direction(area_x)), xyz("uIAY", pass.direction(area_y)));
  const auto metres_a_radian = [&](double Pass::* angle) {
    Pass moved = pass;
    moved.*angle += 1e-6 / degree;
    return length(moved.position({}) - pass.position({})) / 1e-6;
  };
  const auto radians = [&](const Place& axis) {
    return element("Lat", axis[1] / metres_a_radian(&Pass::latitude)) +
           element("Lon", axis[0] / metres_a_radian(&Pass::longitude));
  };
  return element("HAE", element("uIAXLL", radians(area_x)), element("uIAYLL", radians(area_y)));
}

/// The channel's polynomial follows one that nothing uses.
std::string polynomials_of(const std::string& kind, const std::vector<Term>& terms) {
  std::ostringstream text;
  for (const auto& [x_power, y_power, factor] : terms) {
    text << std::setprecision(17) << "<Coef exponent1='" << x_power << "' exponent2='" << y_power << "'>" << factor
         << "</Coef>";
  }
  return element(kind, element("Identifier", "unused"), element(kind + "Poly")) +
         element(kind, element("Identifier", "beam"), element(kind + "Poly", text.str()));
}

}  // namespace

std::array<double, 2> Pass::dwell_at(const Place& east_north_up) const {
  const auto value = [&](const std::vector<Term>& terms) {
    double sum = 0;
    for (const auto& [x_power, y_power, factor] : terms) {
      sum += factor * std::pow(inner(east_north_up, area_x), x_power) * std::pow(inner(east_north_up, area_y), y_power);
    }
    return sum;
  };
  return {value(dwell_middle) - value(dwell_duration) / 2, value(dwell_middle) + value(dwell_duration) / 2};
}

Place Pass::direction(const Place& east_north_up) const {
  const Place outward{std::cos(longitude * degree), std::sin(longitude * degree), 0};
  const Place east{-outward[1], outward[0], 0};
  const Place north = Place{0, 0, std::cos(latitude * degree)} - std::sin(latitude * degree) * outward;
  const Place up = Place{0, 0, std::sin(latitude * degree)} + std::cos(latitude * degree) * outward;
  return east_north_up[0] * east + east_north_up[1] * north + east_north_up[2] * up;
}

Place Pass::position(const Place& east_north_up) const {
  constexpr double major = 6378137;
  constexpr double minor = 6356752.314245;
  const Place up = direction({0, 0, 1});
  const Place stretched{major * major * up[0], major * major * up[1], minor * minor * up[2]};
  return 1 / std::sqrt(inner(stretched, up)) * stretched + height * up + direction(east_north_up);
}

Truth Pass::truth() const {
  Truth truth{carrier, bandwidth, {}, {}, {}, {}};
  for (int vector = 0; vector < vectors; ++vector) {
    const Parameters parameters = parameters_of(*this, vector);
    truth.transmitters.push_back(place_of(parameters.at("TxPos")));
    truth.receivers.push_back(place_of(parameters.at("RcvPos")));
  }
  for (const Target& target : targets) truth.targets.push_back(position(target.place));
  for (const double x : {-half_side, half_side}) {
    for (const double y : {-half_side, half_side + 10}) truth.corners.push_back(position(x * area_x + y * area_y));
  }
  return truth;
}

std::string Pass::xml() const {
  std::string fields;
  std::size_t words = 0;
  for (const auto& [name, numbers] : parameters_of(*this, 0)) {
    const char* type = name == "SIGNAL" ? "I8" : numbers.size() == 3 ? "X=F8;Y=F8;Z=F8;" : "F8";
    fields += element(name, element("Offset", words), element("Size", numbers.size()), element("Format", type));
    words += numbers.size();
  }
  const auto channel = [&](const char* name, int vectors_before) {
    const int stored = samples + 2 * guard;
    return element("Channel", element("Identifier", name), element("NumVectors", vectors),
                   element("NumSamples", stored),
                   element("SignalArrayByteOffset", vectors_before * stored * (format.back() - '0')),
                   element("PVPArrayByteOffset", vectors_before * words * 8));
  };
  const auto corner = [](const char* name, double x, double y) {
    return element(name, element("X", x), element("Y", y));
  };
  const std::string choice = element("Parameters", element("Identifier", "main"),
                                     element("DwellTimes", element("CODId", "beam"), element("DwellId", "beam")));
  const std::string dwell =
      element("Dwell", polynomials_of("CODTime", dwell_middle), polynomials_of("DwellTime", dwell_duration));
  const bool timed = !dwell_middle.empty();
  return element(
      "CPHD", element("Global", element("DomainType", "FX"), element("SGN", sign > 0 ? "+1" : "-1")),
      element("SceneCoordinates", element("EarthModel", "WGS_84"), element("IARP", xyz("ECF", position({}))),
              element("ReferenceSurface", surface_of(*this)),
              element("ImageArea", corner("X1Y1", -half_side, -half_side), corner("X2Y2", half_side, half_side + 10))),
      element("Data", element("SignalArrayFormat", format), element("NumBytesPVP", words * 8),
              second_channel ? channel("weak", 0) + channel("main", vectors) : channel("main", 0)),
      element("Channel", element("RefChId", "main"), timed ? choice : ""), element("PVP", fields), timed ? dwell : "");
}

std::string Pass::bytes(const std::string& xml) const {
  std::string records;
  std::string signal;
  for (int stored = second_channel ? -vectors : 0; stored < vectors; ++stored) {
    const int vector = (stored + vectors) % vectors;
    Parameters parameters = parameters_of(*this, vector);
    append_echo(signal, *this, parameters, stored < 0 ? 0.5 : 1);
    edit(vector, parameters);
    for (const auto& [name, numbers] : parameters) {
      if (name == "SIGNAL") {
        append_big_endian(records, static_cast<std::int64_t>(numbers[0]));
      } else {
        for (const double number : numbers) append_big_endian(records, number);
      }
    }
  }
  constexpr std::size_t header_bytes = 320;
  std::string header = "CPHD/" + version + '\n';
  std::string body;
  for (const auto& [name, block] : {std::pair{"XML", xml}, {"PVP", records}, {"SIGNAL", signal}}) {
    header += name + ("_BLOCK_SIZE := " + std::to_string(block.size()) + '\n');
    header += name + ("_BLOCK_BYTE_OFFSET := " + std::to_string(header_bytes + body.size()) + '\n');
    body += body.empty() ? block + "\f\n" : block;
  }
  header += "CLASSIFICATION := UNCLASSIFIED\nRELEASE_INFO := UNRESTRICTED\n\f\n";
  header.resize(header_bytes);
  return header + body;
}

}  // namespace weft::test
