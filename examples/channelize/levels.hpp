/// @file
/// Statistics of powers.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/core/config.hpp"

namespace app {

inline double decibels(double power) { return 10 * std::log10(power); }

/// The lower of the middle two, for an even count. There must be some values, and no NaN.
template <class T>
T median(std::vector<T> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// How many neighbours to each side to average in, so that powers that each average this many independent values no
/// longer differ by decibels through chance.
inline weft::index_t steadying_reach(double averaged) {
  constexpr double steady = 64;
  return std::lround(steady / std::max(averaged, 1.0) / 2);
}

}  // namespace app
