/// @file
/// The window as kernels read it, with the result's scale folded in.
#pragma once

#include "dsl/windows.hpp"
#include "spectra/sums.hpp"

namespace weft::detail::spectra {

/// All that the weights of a default window depend on.
struct WeightsKey {
  index_t length;
  index_t points;
  double taper;  ///< Of a Tukey window, which is the Hann window at 1.
  Scaling scaling;
  double fs;

  explicit WeightsKey(const Spec& spec)
      : length(spec.length),
        points(spec.points),
        taper(spec.function == Function::spectrogram ? 0.25 : 1),
        scaling(spec.scaling),
        fs(spec.scaling == Scaling::density ? spec.fs : 1) {}

  bool operator==(const WeightsKey&) const = default;
};

/// The caller's window, or else the default one.
template <class Real>
struct WindowValues {
  const Real* given;
  index_t stride;
  Window<double, TaperedCosine<double>> otherwise;

  WEFT_INLINE double operator()(index_t n) const { return given != nullptr ? given[n * stride] : otherwise(n); }
};

template <class Real>
struct SumWindow {
  WeightsKey key;
  WindowValues<Real> window;
  PartialSums sums;

  WEFT_INLINE void operator()(index_t group) const {
    double total = 0;
    for (index_t n = group; n < key.length; n += sums.groups) {
      const double weight = window(n);
      total += key.scaling == Scaling::density ? weight * weight : weight;
    }
    *sums.at(0, group) = total;
  }
};

template <class Real>
struct ScaleWindow {
  WeightsKey key;
  WindowValues<Real> window;
  FoldedSums sums;
  Real* weights;

  WEFT_INLINE void operator()(index_t n) const {
    const double total = sums(0, 0);
    const double scale = 1 / (key.scaling == Scaling::density ? math::sqrt(key.fs * total) : math::abs(total));
    weights[n] = static_cast<Real>(n < key.length ? window(n) * scale : n < key.points ? 0 : scale * scale);
  }
};

/// What `Job::window` points at.
template <class Real>
struct Weights {
  Handle<Buffer> buffer;

  Weights(const WeightsKey& key, const Evaluation& evaluation, const RawTensor& given = {})
      : buffer(evaluation.temporary(Shape<1>{key.points + 1}, sizeof(Real), "the scaled window")) {
    const index_t period = window_period(key.length, Symmetry::periodic);
    const WindowValues<Real> window{reinterpret_cast<const Real*>(given.first()),
                                    given.layout.strides[0],
                                    {{key.taper}, period, period == 0 ? 0 : 2 / static_cast<double>(period)}};
    const HeldSums sums(evaluation, {1, ceil_div(key.length, fan_in), 1});
    const SumWindow<Real> sum{key, window, sums};
    for_each_index(evaluation, "summing the window", sums.groups, sum);
    // Every weight reads what is left, which a GPU does at once and the host one after another.
    const FoldedSums total(evaluation, sums, evaluation.on_gpu() ? fan_in : 1);
    const ScaleWindow<Real> scale{key, window, total, static_cast<Real*>(buffer->data())};
    for_each_index(evaluation, "scaling the window", key.points + 1, scale);
  }
};

}  // namespace weft::detail::spectra
