/// @file
/// SciPy's default filter for `resample_poly`, which each executor keeps for the last few ratios.
#include <algorithm>

#include "core/context.hpp"
#include "dsl/filter_design.hpp"
#include "dsl/resample.hpp"
#include "fft/plan_cache.hpp"

namespace weft::detail::resampling {
namespace {

constexpr index_t lobes = 20;
constexpr double beta = 5;
constexpr index_t most_factor = index_t{1} << 22U;
constexpr index_t most_kept_taps = index_t{1} << 20U;

template <class Real>
struct DefaultTaps {
  Tensor<Real, 1> taps;

  DefaultTaps(index_t count, const Evaluation& evaluation)
      : taps(temporary<Real>(evaluation, Shape<1>{count}, "the default filter")) {
    if (evaluation.dry()) return;
    // A single tap is scaled to 1, whatever the cutoff.
    const double cutoff = count > 1 ? lobes / static_cast<double>(count - 1) : 0.5;
    const auto designed = Host{1}.eval(firwin<Real>(kaiser(count, beta), cutoff));
    transfer(evaluation.context(), evaluation.function(), raw(taps), raw(designed));
  }
};

/// A tap before scaling, for a filter whose lobes are `factor` taps long.
double unscaled_tap(const KaiserBessel<double>& window, index_t factor, index_t k) {
  const index_t centre = lobes / 2 * factor;
  const index_t lag = std::abs(k - centre);
  return math::sinc(static_cast<double>(lag) / static_cast<double>(factor)) *
         window(static_cast<double>(centre - lag) / static_cast<double>(centre));
}

/// The sum of those taps, for a large factor. By Euler and Maclaurin it is `factor` times an integral, plus the
/// difference of the slopes at the ends over `12 factor`. So a short filter gives the integral, to within rounding.
double unscaled_gain(const KaiserBessel<double>& window, index_t factor) {
  constexpr index_t short_factor = 1024;
  static const double short_gain = [&] {
    long double sum = 0;
    for (index_t k = 0; k <= lobes * short_factor; ++k) sum += unscaled_tap(window, short_factor, k);
    return static_cast<double>(sum);
  }();
  const double ends = window(0) / (3 * lobes);
  const auto wanted = static_cast<double>(factor);
  return (short_gain - ends / short_factor) / short_factor * wanted + ends / wanted;
}

template <class Real>
Tensor<Real, 1> listed_taps(const Evaluation& evaluation, const Rates& rates, index_t samples) {
  const index_t outputs = rates.total(samples);
  const auto taps = temporary<Real>(evaluation, Shape<1>{outputs * rates.listed}, "the default filter's taps in use");
  if (evaluation.dry()) return taps;
  const KaiserBessel<double> window(beta);
  const index_t factor = rates.taps / lobes;
  const double gain = unscaled_gain(window, factor);
  const auto designed = Host{1}.empty<Real>(taps.shape());
  for (index_t m = 0; m < outputs; ++m) {
    const index_t time = m * rates.down + rates.delay;
    index_t k = time - std::min(time / rates.up, samples - 1) * rates.up;
    for (index_t term = 0; term < rates.listed; ++term, k += rates.up) {
      designed(m * rates.listed + term) =
          k < rates.taps ? static_cast<Real>(unscaled_tap(window, factor, k) / gain) : 0;
    }
  }
  transfer(evaluation.context(), evaluation.function(), raw(taps), raw(designed));
  return taps;
}

}  // namespace

Rates default_rates(const char* function, index_t up, index_t down) {
  const Rates reduced = poly_rates(function, 1, up, down);
  const index_t factor = greater(reduced.up, reduced.down);
  if (factor > most_factor) {
    fail(function, {"the default filter takes factors up to ", most_factor, ", but the ratio is ", reduced.up, "/",
                    reduced.down});
  }
  return poly_rates(function, lobes * factor + 1, up, down);
}

Rates with_listed_taps(Rates rates, index_t samples) {
  const index_t terms = lesser(ceil_div(rates.taps, rates.up), samples);
  // A listed tap costs a few of a whole design's.
  if (rates.taps > most_kept_taps && terms > 0 && rates.total(samples) < rates.taps / 4 / terms) rates.listed = terms;
  return rates;
}

template <class Real>
Tensor<Real, 1> default_taps(const Evaluation& evaluation, const Rates& rates, index_t samples) {
  if (rates.listed > 0) return listed_taps<Real>(evaluation, rates, samples);
  if (evaluation.dry() || rates.taps > most_kept_taps) return DefaultTaps<Real>(rates.taps, evaluation).taps;
  return evaluation.context().cache<PlanCache<index_t, DefaultTaps<Real>>>().get(rates.taps, evaluation)->taps;
}

template Tensor<float, 1> default_taps(const Evaluation&, const Rates&, index_t);
template Tensor<double, 1> default_taps(const Evaluation&, const Rates&, index_t);

}  // namespace weft::detail::resampling
