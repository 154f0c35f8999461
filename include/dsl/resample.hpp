/// @file
/// Changing the sample rate by a rational factor, as in `scipy.signal`.
#pragma once

#include "dsl/streaming.hpp"
#include "dsl/transform.hpp"
#include "kernels/resample/problem.hpp"

namespace weft {
namespace detail {
namespace resampling {

/// The filter of `default_rates`, in the executor's memory. Taps that are listed depend on the count of `samples`.
template <class Real>
Tensor<Real, 1> default_taps(const Evaluation& evaluation, const Rates& rates, index_t samples = 0);

template <class H>
constexpr void check_taps() {
  static_assert(H::rank == 1 && Number<typename H::value_type>, "weft: a resampler's taps must be numbers of rank 1");
}

}  // namespace resampling

template <class Sample, class Tap, int Rank>
struct Resampling {
  using value_type = Either<is_complex<Tap>, Tap, Sample>;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  resampling::Rates rates;
  int axis;

  /// `H` is empty for the default filter.
  template <class Run, class X, class... H>
  void run(Run& evaluation, const Tensor<value_type, Rank>& out, const X& x, const H&... h) const {
    if (rates.copies()) {
      const auto values = materialize<value_type>(evaluation, x, "a filter's input");
      return evaluation.copy(raw(out), raw(values));
    }
    const HeldSegment signal = segment_of<Sample>(evaluation, x);
    const auto filter = taps(evaluation, x.shape()[axis], h...);
    resampling::resample_along<Sample, Tap>(evaluation, rates, axis, raw(out), signal, raw(filter));
  }

 private:
  Tensor<Tap, 1> taps(const Evaluation& evaluation, index_t samples) const {
    return resampling::default_taps<Tap>(evaluation, rates, samples);
  }

  template <class Run, class H>
  Tensor<const Tap, 1> taps(Run& evaluation, index_t /*samples*/, const H& h) const {
    return materialize<Tap>(evaluation, h, "a filter's taps");
  }
};

template <class X, class... H>
auto resampled(const resampling::Rates& rates, index_t axis, const X& x, const H&... h) {
  static_assert(X::rank >= 1 && Number<typename X::value_type>,
                "weft: resampling needs numbers with at least one axis");
  (resampling::check_taps<H>(), ...);
  using Real = real_t<promote_t<typename X::value_type, typename H::value_type..., float>>;
  using Tap = Either<(is_complex<typename H::value_type> || ...), Complex<Real>, Real>;
  using Op = Resampling<in_precision_t<typename X::value_type, Real>, Tap, X::rank>;
  const int time_axis = checked_axis(rates.function, axis, x.shape());
  Shape<X::rank> shape = x.shape();
  shape[time_axis] = rates.total(shape[time_axis]);
  checked_size(rates.function, shape);
  const Op op{shape, sizeof...(H) > 0 ? rates : resampling::with_listed_taps(rates, x.shape()[time_axis]), time_axis};
  return transform(op, x, h...);
}

template <class T, int Rank>
class ResamplerPolicy {
 public:
  using sample_type = T;
  using value_type = T;
  static constexpr const char* name = "Resampler";
  static constexpr int output_rank = Rank;

  template <class Exec, class H>
  ResamplerPolicy(const Exec& exec, const H& h, index_t up, index_t down)
      : rates_(resampling::poly_rates(name, h.size(), up, down)) {
    using Stored = typename H::value_type;
    resampling::check_taps<H>();
    static_assert(is_complex<T> || !is_complex<Stored>, "weft: a Resampler with complex taps needs complex samples");
    if (rates_.copies()) {
      keep(resampling::default_taps<real_t<T>>(exec.start(name), rates_));
    } else {
      keep(kept_copy<in_precision_t<Stored, real_t<T>>>(exec, h));
    }
  }

  template <class Exec>
  ResamplerPolicy(const Exec& exec, index_t up, index_t down) : rates_(resampling::default_rates(name, up, down)) {
    keep(resampling::default_taps<real_t<T>>(exec.start(name), rates_));
  }

  index_t history() const { return rates_.history(); }
  index_t ready(index_t samples) const { return rates_.ready(samples); }
  index_t total(index_t samples) const { return rates_.total(samples); }
  Shape<Rank> output_shape(const Shape<Rank>& shape) const { return shape; }

  void run(const Evaluation& evaluation, const Tensor<T, Rank>& out, const Segment& segment) {
    evaluation.use(taps_, Access::read);
    resample_(evaluation, rates_, raw(out), segment, taps_, spectra_);
  }

 private:
  template <class Tap>
  void keep(const Tensor<Tap, 1>& taps) {
    taps_ = raw(taps);
    owner_ = taps.buffer();
    resample_ = resampling::resample<T, Tap>;
  }

  resampling::Rates rates_;
  RawTensor taps_;
  Handle<Buffer> owner_;
  Handle<convolution::KeptSpectra> spectra_;
  decltype(&resampling::resample<T, T>) resample_ = nullptr;
};

}  // namespace detail

/// Changes the sample rate by `up / down`, with the delay of the low-pass filter `h` taken out.
///
/// For the ratio U / V in lowest terms and L taps, N samples become `ceil(N U / V)`:
///
///     y[m] = U * sum of x[n] h[m V + (L - 1) / 2 - n U]
///
/// The result has NumPy's promoted type, and at least float. A NaN or infinity reaches only the sums that hold it.
///
/// - `x` is real or complex, with any strides, and zero outside its range. If U and V are 1, it is copied.
/// - `h` is real or complex. It defaults to SciPy's: `firwin` with a Kaiser window of `20 max(U, V) + 1` taps.
/// - `up` and `down` are positive. U and V may be up to 2^30, or 2^22 with the default filter.
/// - `axis` is the axis of time. The others are a batch.
/// @ingroup filters
/// @{
template <Expression X, Expression H>
auto resample_poly(const X& x, const H& h, index_t up, index_t down, index_t axis = -1) {
  return detail::resampled(detail::resampling::poly_rates("resample_poly", h.size(), up, down), axis, x, h);
}
template <Expression X>
auto resample_poly(const X& x, index_t up, index_t down, index_t axis = -1) {
  return detail::resampled(detail::resampling::default_rates("resample_poly", up, down), axis, x);
}
/// @}

/// Puts `up - 1` zeros between samples, convolves with `h` in full, and keeps every `down`-th output:
///
///     y[m] = sum of x[n] h[m down - n up]
///
/// The taps come first, as in SciPy. N samples and L taps give `ceil(((N - 1) up + L) / down)` outputs, and no samples
/// give none. Types and limits are those of `resample_poly`, but the ratio is not reduced.
/// @ingroup filters
template <Expression H, Expression X>
auto upfirdn(const H& h, const X& x, index_t up = 1, index_t down = 1, index_t axis = -1) {
  return detail::resampled(detail::resampling::upfirdn_rates("upfirdn", h.size(), up, down), axis, x, h);
}

/// `resample_poly` along the last axis of a signal that arrives in chunks of `Rank` axes.
///
/// Chunks are converted to `T`, which is float, double, `cf32` or `cf64`, and the taps to its precision. An output
/// comes as soon as its newest sample has, so outputs lag by half the filter, and `flush` gives the rest.
/// @ingroup streaming
template <class Exec, class T, int Rank = 1>
class Resampler : public Streaming<Exec, detail::ResamplerPolicy<T, Rank>, Rank> {
  static_assert(std::is_floating_point_v<detail::real_t<T>>,
                "weft: a Resampler computes in float, double, cf32 or cf64; its chunks may still be integers");

 public:
  /// Keeps a copy of `h`, which may be a tensor in any memory.
  template <Expression H>
  Resampler(const Exec& exec, const H& h, index_t up, index_t down)
      : Streaming<Exec, Policy, Rank>(exec, Policy(exec, h, up, down)) {}

  /// With the default filter.
  Resampler(const Exec& exec, index_t up, index_t down) : Streaming<Exec, Policy, Rank>(exec, Policy(exec, up, down)) {}

 private:
  using Policy = detail::ResamplerPolicy<T, Rank>;
};

}  // namespace weft
