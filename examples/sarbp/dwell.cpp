#include "sarbp/dwell.hpp"

#include <algorithm>
#include <utility>

namespace app {
namespace {

constexpr double groups_in_a_dwell = 64;

/// A dwell often runs from the first pulse to the last, and rounding must not lose those.
constexpr double slack_seconds = 1e-7;

double value_of(const Polynomial& polynomial, double x, double y) {
  double value = 0;
  for (std::size_t i = polynomial.size(); i-- > 0;) {
    double factor = 0;
    for (std::size_t j = polynomial[i].size(); j-- > 0;) factor = factor * y + polynomial[i][j];
    value = value * x + factor;
  }
  return value;
}

bool varies(const Polynomial& polynomial) {
  for (std::size_t i = 0; i < polynomial.size(); ++i) {
    for (std::size_t j = 0; j < polynomial[i].size(); ++j) {
      if (i + j > 0 && polynomial[i][j] != 0) return true;
    }
  }
  return false;
}

}  // namespace

TimeSpan<double> DwellLaw::at(const Vec3& position) const {
  const double x = inner(position, area_x);
  const double y = inner(position, area_y);
  const double time = value_of(middle, x, y);
  const double reach = value_of(duration, x, y) / 2 + slack_seconds;
  return {time - reach, time + reach};
}

bool DwellLaw::is_constant() const { return !varies(middle) && !varies(duration); }

Dwell::Dwell(DwellLaw dwell_law, const std::vector<double>& times, double typical)
    : law(std::move(dwell_law)), epoch(times[times.size() / 2]) {
  groups.reserve(times.size());
  for (auto first = times.begin(); first != times.end();) {
    const auto apart = [&](double time) { return !(std::fabs(time - *first) < typical / groups_in_a_dwell); };
    const auto end = std::find_if(first + 1, times.end(), apart);
    const auto [earliest, latest] = std::minmax_element(first, end);
    groups.insert(groups.end(), end - first,
                  {static_cast<float>(*earliest - epoch), static_cast<float>(*latest - epoch)});
    first = end;
  }
}

}  // namespace app
