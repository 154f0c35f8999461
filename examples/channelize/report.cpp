#include "channelize/report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "channelize/levels.hpp"
#include "common/text.hpp"
#include "dsl/executors.hpp"

namespace app {
namespace {

constexpr float least_colour_range = 20;  // decibels
constexpr float most_colour_range = 80;

const char* frequency_unit(const Tuning& tuning) { return tuning.rate ? "Hz" : "cycles/sample"; }

double spacing(const Bank& bank, const Tuning& tuning) {
  return tuning.rate.value_or(1) / static_cast<double>(bank.channels);
}

/// Across `channels` channels, from the lower edge of the lowest.
Axis frequency_axis(index_t channels, const Bank& bank, const Tuning& tuning) {
  const double first = static_cast<double>(bank.lowest()) - 0.5;
  return {tuning.center ? "Offset from " + with_prefix(*tuning.center, "Hz") : "Frequency", frequency_unit(tuning),
          first * spacing(bank, tuning), (first + static_cast<double>(channels)) * spacing(bank, tuning)};
}

/// From the typical level, which is that of the noise, to the highest.
Axis colour_axis(std::vector<float> levels) {
  std::erase_if(levels, [](float level) { return !std::isfinite(level); });
  if (levels.empty()) return {"Power", "dB", -most_colour_range, 0};
  const float highest = std::ranges::max(levels);
  const float lowest = std::max(median(levels) - 5, highest - most_colour_range);
  return {"Power", "dB", lowest, std::max(highest, lowest + least_colour_range)};
}

}  // namespace

std::string table_of(const std::vector<Signal>& signals, const Bank& bank, const Tuning& tuning) {
  const double rate = tuning.rate.value_or(1);
  const auto decimals = static_cast<int>(std::max(std::ceil(1 - std::log10(spacing(bank, tuning))), 0.0));
  const std::string unit = text(" (", frequency_unit(tuning), ")");
  std::vector<std::vector<std::string>> lines{{(tuning.center ? "Offset" : "Frequency") + unit, "Width" + unit,
                                               "Power (dB)", "Over median (dB)", "Channels", "Busiest"}};
  if (tuning.center) lines[0].push_back("Frequency" + unit);
  for (const Signal& signal : signals) {
    const auto fixed = [](double value, int digits) { return text(std::fixed, std::setprecision(digits), value); };
    const double offset = signal.frequency * rate;
    lines.push_back({text(bank.complex && offset >= 0 ? "+" : "", fixed(offset, decimals)),
                     fixed(signal.width * rate, decimals), fixed(signal.power, 1), fixed(signal.height, 1),
                     signal.first_channel == signal.last_channel ? text(signal.first_channel)
                                                                 : text(signal.first_channel, "-", signal.last_channel),
                     text(signal.busiest_channel)});
    if (tuning.center) lines.back().push_back(fixed(*tuning.center + offset, decimals));
  }

  std::vector<int> widths(lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], static_cast<int>(line[i].size()));
  }
  std::string table;
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) table += text(std::setw(widths[i] + 2), line[i]);
    table += '\n';
  }
  return table;
}

LinePlot spectrum_panel(const std::string& title, const Spectrum& spectrum, const Bank& bank, const Tuning& tuning) {
  const double least = std::ranges::max(spectrum.peak) * 1e-14;  // below single precision's rounding
  const auto curve = [&](const char* name, const std::vector<double>& power) {
    const double step = spacing(bank, tuning);
    Curve result =
        curve_of(name, static_cast<double>(bank.lowest()) * step, step, weft::view(power.data(), {power.size()}));
    for (double& y : result.y) y = decibels(std::max(y, least));
    result.dots = power.size() == 1;
    return result;
  };
  LinePlot plot{title, frequency_axis(bank.shown(), bank, tuning), {"Power", "dB"}, {curve("mean", spectrum.mean)}};
  if (spectrum.peak != spectrum.mean) plot.curves.push_back(curve("peak", spectrum.peak));
  return plot;
}

HeatMap waterfall_panel(const std::string& title, const Waterfall& waterfall, const Bank& bank, const Tuning& tuning) {
  const auto start_of = [&](index_t line) {
    return bank.time_of(static_cast<double>(line * waterfall.rows_per_line) - 0.5) / tuning.rate.value_or(1);
  };
  index_t first = 0;  // earlier lines show the filter filling
  while (first + 1 < waterfall.lines && start_of(first + 1) <= 0) ++first;

  std::vector<float> levels;
  for (index_t line = waterfall.lines - 1; line >= first; --line) {
    for (index_t j = 0; j < waterfall.columns; ++j)
      levels.push_back(10 * std::log10(waterfall.power[line * waterfall.columns + j]));
  }
  return {title,
          frequency_axis(waterfall.columns * waterfall.channels_per_column, bank, tuning),
          {"Time", tuning.rate ? "s" : "samples", start_of(waterfall.lines), start_of(first)},
          colour_axis(levels),
          weft::Host{}.copy(weft::view(levels.data(), {waterfall.lines - first, waterfall.columns}))};
}

}  // namespace app
