#include "channelize/bursts.hpp"

#include <algorithm>
#include <cmath>

#include "channelize/levels.hpp"

namespace app {
namespace {

// As ratios of power.
constexpr double least_swing = 16;  // from the median to the maximum; noise alone reaches about 10
constexpr double least_rise = 2;

}  // namespace

Burst::Burst(const Waterfall& waterfall, const Bank& bank, index_t first_place, index_t last_place)
    : waterfall_(waterfall), shown_(bank.shown()) {
  std::vector<double> powers(waterfall.lines);
  for (index_t line = 0; line < waterfall.lines; ++line) {
    for (index_t place = first_place; place <= last_place; place += waterfall.channels_per_column)
      powers[line] += power(line, column_of(place));
  }
  const double usual = median(powers);
  const double most = std::ranges::max(powers);
  if (most <= least_swing * usual) return;
  for (index_t line = 0; line < waterfall.lines; ++line) {
    (powers[line] > std::sqrt(usual * most) ? loud_lines_ : quiet_lines_).push_back(line);
  }
  reach_ = steadying_reach(bank.independent(
      static_cast<double>(std::ssize(loud_lines_) * waterfall.rows_per_line * waterfall.channels_per_column)));
}

double Burst::power(index_t line, index_t column) const {
  const float value = waterfall_.power[line * waterfall_.columns + column];
  return std::isfinite(value) ? value : 0;
}

bool Burst::includes(index_t place) {
  const index_t column = column_of(place);
  if (loud_lines_.empty() || column == last_column_) return last_answer_;
  const auto mean_over = [&](const std::vector<index_t>& lines) {
    double sum = 0;
    for (const index_t line : lines) {
      for (index_t j = std::max<index_t>(column - reach_, 0); j < std::min(column + reach_ + 1, waterfall_.columns);
           ++j)
        sum += power(line, j);
    }
    return sum / static_cast<double>(lines.size());
  };
  last_column_ = column;
  return last_answer_ = mean_over(loud_lines_) > least_rise * mean_over(quiet_lines_);
}

}  // namespace app
