/// @file
/// A call in the form that kernels read: where each segment's samples lie, and where its spectrum goes.
#pragma once

#include <cstdlib>

#include "kernels/fft/plan.hpp"

#include "kernels/signal/segment.hpp"
#include "kernels/spectra/problem.hpp"

namespace weft::detail::spectra {

/// The sums that a segment's trend is fitted to.
template <class T>
struct Moments {
  T sum;
  T tilt;  ///< The sum of each sample times its `Job::place`.

  WEFT_INLINE void add(const Moments& other) {
    sum += other.sum;
    tilt += other.tilt;
  }
};

template <class T>
struct Trend {
  T mean;
  T slope;

  WEFT_INLINE T at(real_t<T> place) const { return mean + slope * place; }
};

/// The samples of one segment, which are zero outside `[from, from + count)`.
///
/// A real segment may carry the next one as its imaginary part. Their powers add up to `(|Z[k]|^2 + |Z[-k]|^2) / 2`.
template <class Real>
struct Frame {
  const Real* real;       ///< Of sample `from`.
  const Real* imaginary;  ///< Likewise.
  unsigned step;          ///< From one sample's part to the next one's.
  unsigned from;
  unsigned count;
  unsigned imaginary_count;  ///< `count` or 0.

  /// One form for every kind of signal, since a branch would make each load wait for the one before.
  WEFT_INLINE Complex<Real> operator[](unsigned n) const {
    const unsigned i = n - from;
    const unsigned offset = i * step;
    return {i < count ? real[offset] : Real{0}, i < imaginary_count ? imaginary[offset] : Real{0}};
  }
};

/// The bins of one segment, or of one signal's mean, in the result.
template <class Real>
struct Column {
  Real* data;
  index_t stride;  ///< In `Real`s.

  WEFT_INLINE Real& operator[](unsigned k) const { return data[k * stride]; }
};

template <class Real>
WEFT_INLINE Real power_of(Complex<Real> z) {
  return z.re * z.re + z.im * z.im;
}

/// The signals have unit stride, except as the result of `istft`. Strides count `Real`s.
template <class Real>
struct Job : Spec {
  BatchLoops batch;
  Real* signal;
  index_t sample_stride;
  Real* spectra;
  index_t bin_stride;
  index_t segment_stride;
  const Real* window;  ///< `points` weights, scaled and padded, and then the square of that scale.
  double per_segment;  ///< `1 / segments`
  Real centre;
  Real per_sample;  ///< `1 / length`
  Real per_tilt;    ///< What turns `Moments::tilt` into the slope.

  WEFT_INLINE index_t signals() const { return batch.count; }
  WEFT_INLINE int parts() const { return complex ? 2 : 1; }

  WEFT_INLINE Real* signal_at(index_t number) const { return signal + offsets(number)[0] * parts(); }

  WEFT_INLINE Column<Real> column(index_t number, index_t segment = 0) const {
    const int bin_parts = function == Function::stft || function == Function::istft ? 2 : 1;
    return {spectra + (offsets(number)[2] * bin_parts + segment * segment_stride), bin_stride};
  }

  /// A segment of the signal that starts at `first`. One past the last is all zeros.
  WEFT_INLINE Frame<Real> frame(const Real* first, index_t segment, bool paired = false) const {
    if (segment >= segments) return {first, first, 0, 0, 0, 0};
    const index_t start = segment * hop - lead;
    const index_t from = greater<index_t>(start, 0);
    const auto count = static_cast<unsigned>(greater<index_t>(lesser(start + length, samples) - from, 0));
    const Real* const real = first + lesser(from, samples) * parts();
    const index_t apart = complex ? 1 : paired && segment + 1 < segments ? hop : 0;
    return {real,  real + apart,         static_cast<unsigned>(parts()), static_cast<unsigned>(from - start),
            count, apart > 0 ? count : 0};
  }

  /// From -1/2 to 1/2 across a segment.
  WEFT_INLINE Real place(int n) const { return (static_cast<Real>(n) - centre) * per_sample; }

  /// The moments of samples `first`, `first + step` and so on.
  WEFT_INLINE Moments<Complex<Real>> moments(const Frame<Real>& of, int first, int step) const {
    Moments<Complex<Real>> total{};
    constexpr int together = 8;  // loads in flight
    for (index_t start = first; start < length; start += index_t{together} * step) {
      Complex<Real> values[together];
      WEFT_UNROLL
      for (int k = 0; k < together; ++k) total.sum += values[k] = of[static_cast<unsigned>(start) + k * step];
      if (detrend != Detrend::linear) continue;
      WEFT_UNROLL
      for (int k = 0; k < together; ++k) total.tilt += values[k] * place(static_cast<int>(start) + k * step);
    }
    return total;
  }

  template <class T>
  WEFT_INLINE Trend<T> trend(const Moments<T>& moments) const {
    return {moments.sum * per_sample, detrend == Detrend::linear ? moments.tilt * per_tilt : T{}};
  }

  /// 2 for a bin that also stands for its mirror image, and otherwise 1.
  WEFT_INLINE Real sides_in(unsigned k) const { return bins < points && k > 0 && 2 * k != points ? 2 : 1; }

  /// Stores a bin of `stft` or of `spectrogram`.
  WEFT_INLINE void store(const Column<Real>& to, unsigned k, Complex<Real> bin) const {
    if (k >= bins) return;
    if (function == Function::stft) {
      MemorySource<Complex<Real>>{reinterpret_cast<Complex<Real>*>(&to[k])}.store(0, bin);
    } else {
      to[k] = power_of(bin) * sides_in(k);
    }
  }

  /// Stores a bin of `welch`, from its power in all the segments.
  WEFT_INLINE void store_mean(const Column<Real>& to, unsigned k, double total) const {
    to[k] = static_cast<Real>(total * per_segment) * sides_in(k);
  }

  /// A sample of `istft`, from the sums over its segments of the weighted values and of the squared weights. As in
  /// SciPy, a sample that the windows all but miss is not divided by their weight.
  template <class T>
  WEFT_INLINE T restored(T weighted, Real weight) const {
    const Real unit = window[points];
    return weighted * (1 / (weight > unit * static_cast<Real>(1e-10) ? weight : unit));
  }

  /// Whether the segments are closer together in memory than the bins.
  bool across() const { return segments > 1 && std::abs(segment_stride) < std::abs(bin_stride); }

  /// The FFT of one segment along the last axis of a tensor of this rank.
  FftSpec fft(int rank) const {
    const FftKind forward = complex || bins == points ? FftKind::forward : FftKind::real_forward;
    const FftKind inverse = complex ? FftKind::inverse : FftKind::real_inverse;
    return {function == Function::istft ? inverse : forward, sizeof(Real), Shape<1>{rank - 1}, Shape<1>{points}, 1};
  }

 private:
  WEFT_INLINE auto offsets(index_t number) const { return offsets_at<3>(batch.loops, batch.steps, number); }
};

template <class Real>
void analyse_on_host(const Evaluation& evaluation, const Job<Real>& job);

template <class Real>
void synthesise_on_host(const Evaluation& evaluation, const Job<Real>& job);

/// Runs the job in one kernel around the block FFT, if its segments fit one.
template <class Real>
bool analyse_in_blocks(const Evaluation& evaluation, const Job<Real>& job);

/// Whether that kernel is Bluestein's method, whose blocks hold few segments.
template <class Real>
bool takes_chirp(const Evaluation& evaluation, const Job<Real>& job);

/// Runs a `welch` by splitting its segments, if their parts fit a block.
template <class Real>
bool average_in_parts(const Evaluation& evaluation, const Job<Real>& job);

/// The mean powers of the plain transforms of `rows`, which is complex and cut into segments as long as those of `out`.
template <class Real>
void average_powers(const Evaluation& evaluation, const RawTensor& out, const RawTensor& rows);

/// Runs any job on a GPU, a chunk of segments at a time through memory.
template <class Real>
void analyse_in_chunks(const Evaluation& evaluation, const Job<Real>& job);

/// `spectra` has the job's batch axes, then the segments, then the bins.
template <class Real>
void synthesise_on_gpu(const Evaluation& evaluation, const Job<Real>& job, const RawTensor& spectra);

}  // namespace weft::detail::spectra
