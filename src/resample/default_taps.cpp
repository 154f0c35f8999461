/// @file
/// SciPy's default filter for `resample_poly`, which each executor keeps for the last few ratios.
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

template <class Real>
Tensor<Real, 1> default_taps(const Evaluation& evaluation, const Rates& rates) {
  if (evaluation.dry() || rates.taps > most_kept_taps) return DefaultTaps<Real>(rates.taps, evaluation).taps;
  return evaluation.context().cache<PlanCache<index_t, DefaultTaps<Real>>>().get(rates.taps, evaluation)->taps;
}

template Tensor<float, 1> default_taps(const Evaluation&, const Rates&);
template Tensor<double, 1> default_taps(const Evaluation&, const Rates&);

}  // namespace weft::detail::resampling
