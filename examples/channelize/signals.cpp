#include "channelize/signals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace app {
namespace {

// In decibels.
constexpr double least_height = 4;      // of a peak above the median
constexpr double least_prominence = 4;  // of a peak above the valley between it and a higher one
constexpr double edge_depth = 10;       // below the peak, where a signal ends
constexpr double dynamic_range = 70;    // anything further below the highest peak may have leaked from it

/// Levels that average fewer values have peaks by chance.
constexpr double steady_average = 64;

double decibels(double power) { return 10 * std::log10(power); }

double median(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Each power as the mean of those up to `reach` places away, in decibels.
std::vector<double> smoothed_levels(const std::vector<double>& power, index_t reach) {
  std::vector<double> levels;
  for (index_t j = 0; j < std::ssize(power); ++j) {
    const auto first = power.begin() + std::max<index_t>(j - reach, 0);
    const auto end = power.begin() + std::min(j + reach + 1, std::ssize(power));
    levels.push_back(decibels(std::accumulate(first, end, 0.0) / static_cast<double>(end - first)));
  }
  return levels;
}

struct Span {
  index_t first;
  index_t peak;
  index_t last;
};

/// Takes the peaks from the highest down. Each marks what it has looked at, so that the work is linear after the sort.
class PeakSearch {
 public:
  PeakSearch(const std::vector<double>& levels, double floor) : levels_(levels), floor_(floor), taken_(levels.size()) {}

  std::vector<Span> run() {
    std::vector<index_t> order(levels_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](index_t j) { return levels_[j]; });
    std::vector<Span> spans;
    for (const index_t peak : order) {
      const double level = levels_[peak];
      if (level < floor_ + least_height) break;
      if (taken_[peak]) continue;
      Span span{reach(peak, -1, level - least_prominence), peak, reach(peak, 1, level - least_prominence)};
      if (!joins_higher(span.first - 1, level - least_prominence) &&
          !joins_higher(span.last + 1, level - least_prominence)) {
        const double edge = std::max(level - edge_depth, (level + floor_) / 2);
        span = spans.emplace_back(Span{edge_of(peak, -1, edge), peak, edge_of(peak, 1, edge)});
      }
      std::fill(taken_.begin() + span.first, taken_.begin() + span.last + 1, true);
    }
    if (spans.empty()) spans.push_back({order[0], order[0], order[0]});
    return spans;
  }

 private:
  bool is_above(index_t j, double level) const { return j >= 0 && j < std::ssize(levels_) && levels_[j] > level; }
  bool joins_higher(index_t j, double level) const { return is_above(j, level) && taken_[j]; }

  /// The furthest place that is not taken, and can be reached without falling to `level`.
  index_t reach(index_t from, index_t step, double level) const {
    while (is_above(from + step, level) && !taken_[from + step]) from += step;
    return from;
  }

  /// The same, but only as far as the valley if it leads to a higher peak.
  index_t edge_of(index_t peak, index_t step, double level) const {
    const index_t end = reach(peak, step, level);
    if (!joins_higher(end + step, level)) return end;
    const auto [first, last] = std::minmax(peak, end);
    return std::min_element(levels_.begin() + first, levels_.begin() + last + 1) - levels_.begin();
  }

  const std::vector<double>& levels_;
  double floor_;
  std::vector<bool> taken_;
};

}  // namespace

std::vector<Signal> find_signals(const Spectrum& spectrum, const Bank& bank) {
  std::vector<double> peak = spectrum.peak;
  std::vector<double> mean = spectrum.mean;
  if (!(std::ranges::max(peak) > 0)) return {};
  // A complex spectrum is a circle. It is cut at its quietest channel, which splits no signal.
  const index_t cut = bank.complex ? std::ranges::min_element(peak) - peak.begin() : 0;
  std::ranges::rotate(peak, peak.begin() + cut);
  std::ranges::rotate(mean, mean.begin() + cut);

  const auto reach = static_cast<index_t>(steady_average / std::max(spectrum.averaged, 1.0) / 2 + 0.5);
  const std::vector<double> levels = smoothed_levels(peak, reach);
  const double usual = std::max(median(levels), std::ranges::max(levels) - dynamic_range);
  const auto channels = static_cast<double>(bank.channels);

  std::vector<Signal> signals;
  for (const Span& span : PeakSearch(levels, usual).run()) {
    double power = 0;
    double moment = 0;
    for (index_t j = span.first; j <= span.last; ++j) {
      power += mean[j];
      moment += mean[j] * static_cast<double>(j + cut + bank.lowest());
    }
    if (power == 0) continue;
    const double frequency = moment / power / channels;
    const index_t busiest = std::max_element(mean.begin() + span.first, mean.begin() + span.last + 1) - mean.begin();
    signals.push_back({.frequency = bank.complex ? frequency - std::floor(frequency + 0.5) : frequency,
                       .width = static_cast<double>(span.last - span.first + 1) / channels,
                       .power = decibels(power),
                       .height = levels[span.peak] - usual,
                       .first_channel = bank.channel_at(span.first + cut),
                       .last_channel = bank.channel_at(span.last + cut),
                       .busiest_channel = bank.channel_at(busiest + cut)});
  }
  std::ranges::stable_sort(signals, std::greater{}, &Signal::power);
  return signals;
}

}  // namespace app
