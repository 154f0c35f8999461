#include "common/axis.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "common/text.hpp"

namespace app {
namespace {

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

double round_step(double least) {
  const double power = std::pow(10.0, decade_of(least));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= least * (1 - 1e-9)) return multiple * power;
  }
  return 10 * power;
}

/// The power of 1000 in which to give values up to `largest`.
int thousands_for(const std::string& unit, double largest) {
  const int thousands = static_cast<int>(std::floor(decade_of(largest / 5) / 3.0));  // 3000 Hz, but 6 kHz
  if (unit == "Hz") return std::clamp(thousands, 0, 3);
  if (unit == "s" || unit == "m")
    return std::clamp(largest < 0.5 ? thousands : std::max(thousands, 0), -3, unit == "m" ? 1 : 0);
  return 0;
}

}  // namespace

Scale scale_of(const Axis& axis, int most) {
  constexpr const char* prefixes[] = {"n", "u", "m", "", "k", "M", "G"};
  const auto [low, high] = std::minmax(axis.first, axis.last);
  const double largest = std::max(-low, high);
  const int thousands = thousands_for(axis.unit, largest);
  const double unit = std::pow(1000.0, thousands);
  Scale scale{axis.unit.empty() ? axis.name : text(axis.name, " (", prefixes[thousands + 3], axis.unit, ")"), {}};

  const double step = round_step((high - low) / most);
  const int first_digit = decade_of(largest / unit);
  const int last_digit = decade_of(step / unit);
  const bool plain = first_digit < 7 && first_digit > -5;
  const double first_multiple = std::ceil(low / step - 1e-9);
  for (int i = 0; i <= most; ++i) {
    const double value = (first_multiple + i) * step;  // the sum is never -0
    if (value > high + 1e-9 * step) break;
    const int decimals = std::max((plain ? 0 : first_digit) - last_digit, 0);
    scale.ticks.push_back(
        {axis.fraction(value), text(plain ? std::fixed : std::scientific, std::setprecision(decimals), value / unit)});
  }
  return scale;
}

}  // namespace app
