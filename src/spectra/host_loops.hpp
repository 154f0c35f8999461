/// @file
/// The vectorised loops over one segment. `T` is the signal's type.
#pragma once

#include "kernels/host/isa.hpp"
#include "spectra/job.hpp"

namespace weft::detail::spectra {

/// The sum of `term(n)` below `count`, in lanes that vectorise, and in double from one stretch to the next.
template <class T, class Term>
WEFT_INLINE T sum_of(int count, const Term& term) {
  using Wide = Either<is_complex<T>, cf64, double>;
  constexpr int lanes = 128 / sizeof(T);
  constexpr int stretch = 32 * lanes;
  Wide total{};
  int n = 0;
  while (n + lanes <= count) {
    T sums[lanes] = {};
    for (const int end = lesser(n + stretch, count); n + lanes <= end; n += lanes) {
      WEFT_SIMD
      for (int lane = 0; lane < lanes; ++lane) sums[lane] += term(n + lane);
    }
    for (const T& sum : sums) total += static_cast<Wide>(sum);
  }
  for (; n < count; ++n) total += static_cast<Wide>(term(n));
  return static_cast<T>(total);
}

/// `to` may be `from`.
template <class T>
void detrend_and_weigh(T* to, const T* from, const Job<real_t<T>>* job) {
  const auto length = static_cast<int>(job->length);
  const auto* const window = job->window;
  Moments<T> moments{};
  if (job->detrend != Detrend::none) moments.sum = sum_of<T>(length, [&](int n) { return from[n]; });
  if (job->detrend == Detrend::linear) {
    moments.tilt = sum_of<T>(length, [&](int n) { return from[n] * job->place(n); });
    const Trend<T> line = job->trend(moments);
    WEFT_SIMD
    for (int n = 0; n < length; ++n) to[n] = (from[n] - line.at(job->place(n))) * window[n];
  } else {
    const T mean = job->trend(moments).mean;
    WEFT_SIMD
    for (int n = 0; n < length; ++n) to[n] = (from[n] - mean) * window[n];
  }
}

template <class Real>
void add_powers(double* totals, const Complex<Real>* bins, index_t count) {
  WEFT_SIMD
  for (index_t k = 0; k < count; ++k) totals[k] += power_of(bins[k]);
}

template <class Real>
void set_powers(Real* powers, const Complex<Real>* bins, const Job<Real>* job) {
  const index_t count = job->bins;
  const Real sides = job->sides_in(1);
  WEFT_SIMD
  for (index_t k = 0; k < count; ++k) powers[k] = power_of(bins[k]) * sides;
  for (const index_t k : {index_t{0}, count - 1})
    powers[k] = power_of(bins[k]) * job->sides_in(static_cast<unsigned>(k));
}

/// Adds a segment that an inverse FFT has left unscaled.
template <class T>
void add_weighted(T* sums, real_t<T>* weights, const T* samples, const Job<real_t<T>>* job) {
  const index_t length = job->length;
  const auto* const window = job->window;
  const auto scale = 1 / static_cast<real_t<T>>(job->points);
  WEFT_SIMD
  for (index_t n = 0; n < length; ++n) {
    sums[n] += samples[n] * (window[n] * scale);
    weights[n] += window[n] * window[n];
  }
}

template <class T>
void divide_by_weights(T* sums, const real_t<T>* weights, index_t count, const Job<real_t<T>>* job) {
  WEFT_SIMD
  for (index_t n = 0; n < count; ++n) sums[n] = job->restored(sums[n], weights[n]);
}

}  // namespace weft::detail::spectra
