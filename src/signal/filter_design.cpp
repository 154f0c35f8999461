#include "dsl/filter_design.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace weft {
namespace detail {
namespace {

constexpr index_t max_designed_taps = index_t{1} << 30;

// Kaiser's estimate of the attenuation in dB is `least_attenuation + decibels_per_tap * width * (taps - 1)`.
constexpr double least_attenuation = 7.95;
constexpr double decibels_per_tap = 2.285 * pi<double>;

bool passes_nyquist(const Cutoffs& cutoffs, const FirOptions& options) {
  return (cutoffs.values().size() % 2 == 0) == options.pass_zero;
}

/// The lower and upper edge of each passband in turn, where 1 is the Nyquist frequency.
std::vector<double> passband_edges(const Cutoffs& cutoffs, const FirOptions& options) {
  std::vector<double> edges(options.pass_zero ? 1 : 0);
  for (const double cutoff : cutoffs.values()) edges.push_back(cutoff / (options.fs / 2));
  if (passes_nyquist(cutoffs, options)) edges.push_back(1);
  return edges;
}

void check_width(const char* function, double width) {
  if (!(width > 0 && std::isfinite(width))) fail(function, {"the width must be finite and above 0, not ", width});
}

}  // namespace

void check_fir_design(index_t taps, const Cutoffs& cutoffs, const FirOptions& options) {
  if (taps < 1 || taps > max_designed_taps) fail("firwin", {"there must be from 1 to 2^30 taps, not ", taps});
  if (!(options.fs > 0 && std::isfinite(options.fs)))
    fail("firwin", {"the sample rate must be finite and above 0, not ", options.fs});
  if (cutoffs.values().empty()) fail("firwin", {"there must be a cutoff"});
  double previous = 0;
  for (const double cutoff : cutoffs.values()) {
    if (!(cutoff > 0 && cutoff < options.fs / 2))
      fail("firwin", {"the cutoff ", cutoff, " is not between 0 and the Nyquist frequency, ", options.fs / 2});
    if (cutoff <= previous) fail("firwin", {"the cutoffs must ascend, but ", cutoff, " follows ", previous});
    previous = cutoff;
  }
  if (taps % 2 == 0 && passes_nyquist(cutoffs, options))
    fail("firwin", {"a filter that passes the Nyquist frequency needs an odd number of taps, not ", taps});
}

Tensor<double, 1> default_fir_window(index_t taps) { return Host{1}.eval(hamming(taps)); }

Handle<Buffer> design_fir(const Tensor<double, 1>& window, const Cutoffs& cutoffs, const FirOptions& options,
                          std::size_t real_size) {
  const Host host{1};
  const index_t count = window.size();
  const std::vector<double> edges = passband_edges(cutoffs, options);
  const auto lags = arange<double>(static_cast<double>(1 - count) / 2, static_cast<double>(count) / 2);

  const auto taps = host.empty<double>({count});
  std::fill_n(taps.data(), count, 0);
  for (std::size_t k = options.pass_zero ? 1 : 0; k < edges.size(); ++k) {
    const auto add_low_pass = [edge = edges[k], sign = k % 2 == 0 ? -1.0 : 1.0](double sum, double weight, double lag) {
      return sum + sign * weight * edge * math::sinc(edge * lag);
    };
    host.assign(taps, map(add_low_pass, taps, window, lags));
  }

  if (options.scale) {
    const double frequency = edges[0] == 0 ? 0 : edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2;
    const std::span values(taps.data(), count);
    double gain = 0;
    for (double lag = static_cast<double>(1 - count) / 2; const double tap : values) {
      gain += frequency == 0 ? tap : tap * std::cos(pi<double> * frequency * lag++);
    }
    if (gain == 0 || !std::isfinite(gain)) fail("firwin", {"the window gives the passband a gain of ", gain});
    for (double& tap : values) tap /= gain;
  }
  if (real_size == sizeof(double)) return taps.buffer();
  const auto narrow = host.empty<float>({count});
  std::transform(taps.data(), taps.data() + count, narrow.data(), [](double tap) { return static_cast<float>(tap); });
  return narrow.buffer();
}

}  // namespace detail

double kaiser_beta(double attenuation) {
  if (!std::isfinite(attenuation)) detail::fail("kaiser_beta", {"the attenuation must be finite, not ", attenuation});
  if (attenuation > 50) return 0.1102 * (attenuation - 8.7);
  if (attenuation > 21) return 0.5842 * std::pow(attenuation - 21, 0.4) + 0.07886 * (attenuation - 21);
  return 0;
}

double kaiser_atten(index_t taps, double width) {
  if (taps < 1) detail::fail("kaiser_atten", {"there must be at least 1 tap, not ", taps});
  detail::check_width("kaiser_atten", width);
  return detail::least_attenuation + detail::decibels_per_tap * width * static_cast<double>(taps - 1);
}

KaiserOrder kaiserord(double attenuation, double width) {
  const double decibels = std::abs(attenuation);
  if (!(decibels >= 8)) detail::fail("kaiserord", {"the attenuation must be at least 8 dB, not ", attenuation});
  detail::check_width("kaiserord", width);
  const double taps = std::ceil((decibels - detail::least_attenuation) / (detail::decibels_per_tap * width) + 1);
  if (taps > detail::max_designed_taps)
    detail::fail("kaiserord", {decibels, " dB over a width of ", width, " would need more than 2^30 taps"});
  return {static_cast<index_t>(taps), kaiser_beta(decibels)};
}

}  // namespace weft
