#include "channelize/signals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "channelize/bursts.hpp"
#include "channelize/levels.hpp"

namespace app {
namespace {

// In decibels.
constexpr double least_height = 4;      // of a peak above the median
constexpr double least_prominence = 4;  // of a peak above the valley between it and a higher one
constexpr double edge_depth = 10;       // below the peak, where a signal ends
constexpr double dynamic_range = 70;    // anything further below the highest peak may have leaked from it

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

  /// `burst_at` gives the `Burst` of a span, and `cut` turns an index here into a place for it.
  template <class BurstAt>
  std::vector<Span> run(const BurstAt& burst_at, index_t cut) {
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
        span = {edge_of(peak, -1, edge), peak, edge_of(peak, 1, edge)};
        Burst burst = burst_at(span);
        while (is_free(span.first - 1) && burst.includes(span.first - 1 + cut)) --span.first;
        while (is_free(span.last + 1) && burst.includes(span.last + 1 + cut)) ++span.last;
        spans.push_back(span);
      }
      std::fill(taken_.begin() + span.first, taken_.begin() + span.last + 1, true);
    }
    if (spans.empty()) spans.push_back({order[0], order[0], order[0]});
    return spans;
  }

 private:
  bool is_above(index_t j, double level) const { return j >= 0 && j < std::ssize(levels_) && levels_[j] > level; }
  bool is_free(index_t j) const { return j >= 0 && j < std::ssize(levels_) && !taken_[j]; }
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

/// The span without the ends that each hold a twentieth of its power.
Span occupied_part(Span span, const std::vector<double>& power, double total) {
  for (double below = power[span.first]; below < total / 20; below += power[span.first]) ++span.first;
  for (double above = power[span.last]; above < total / 20; above += power[span.last]) --span.last;
  return span;
}

}  // namespace

std::vector<Signal> find_signals(const Spectrum& spectrum, const Waterfall& waterfall, const Bank& bank) {
  std::vector<double> peak = spectrum.peak;
  std::vector<double> mean = spectrum.mean;
  if (!(std::ranges::max(peak) > 0)) return {};
  // A complex spectrum is a circle. It is cut at its quietest channel, which splits no signal.
  const index_t cut = bank.complex ? std::ranges::min_element(peak) - peak.begin() : 0;
  std::ranges::rotate(peak, peak.begin() + cut);
  std::ranges::rotate(mean, mean.begin() + cut);

  const std::vector<double> levels = smoothed_levels(peak, steadying_reach(spectrum.averaged));
  const double usual = std::max(median(levels), std::ranges::max(levels) - dynamic_range);
  const auto channels = static_cast<double>(bank.channels);

  std::vector<double> excess;  // over the noise, which would pull a weak signal's centre towards the middle of its span
  excess.reserve(mean.size());
  const double noise = median(mean);
  for (const double power : mean) excess.push_back(std::max(power - noise, power / 1000));

  std::vector<Signal> signals;
  const auto burst_at = [&](Span span) { return Burst(waterfall, bank, span.first + cut, span.last + cut); };
  for (const Span& whole : PeakSearch(levels, usual).run(burst_at, cut)) {
    double power = 0;
    double weight = 0;
    double moment = 0;
    for (index_t j = whole.first; j <= whole.last; ++j) {
      power += mean[j];
      weight += excess[j];
      moment += excess[j] * static_cast<double>(j + cut + bank.lowest());
    }
    if (weight == 0) continue;
    const Span span = occupied_part(whole, excess, weight);
    const double frequency = moment / weight / channels;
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
