// The ambiguity function. Each Doppler shift is one convolution of x with conj(y) reversed, by transforms of M points.
// A shift by a whole bin only moves the spectrum of x, so the surface's rows are windows of one ring of bins.
#include <bit>
#include <cmath>

#include "analysis/steps.hpp"
#include "dsl/ambiguity.hpp"
#include "dsl/functions.hpp"
#include "dsl/reductions.hpp"
#include "dsl/views.hpp"
#include "kernels/math/phasor.hpp"

namespace weft::detail {
namespace analysis {
namespace {

using Part = AmbiguitySpec::Part;

/// Points of the surface that are transformed at once, which bounds the temporaries of rows that cannot be fused.
constexpr index_t batch_points = index_t{1} << 26;

struct Waveform {
  const void* data;
  index_t length, stride;
  bool in_double;

  explicit Waveform(const RawTensor& x)
      : data(x.first()),
        length(x.layout.shape[0]),
        stride(x.layout.strides[0]),
        in_double(x.element_size == sizeof(cf64)) {}

  WEFT_INLINE cf64 operator[](index_t n) const {
    if (n < 0 || n >= length) return 0;
    return in_double ? static_cast<const cf64*>(data)[n * stride] : cf64(static_cast<const cf32*>(data)[n * stride]);
  }
};

/// What the steps share. All that has one axis is in double, so that no energy overflows and no long phase drifts.
struct Lines {
  AmbiguitySpec spec;
  Waveform x, y;
  cf64* first;   ///< M points,
  cf64* second;  ///< and as many.
  const double* energies;

  WEFT_INLINE double gain() const { return math::rsqrt(energies[0]) * math::rsqrt(energies[1]); }
};

struct Load : Lines {
  static constexpr const char* name = "ambgfun's padded waveforms";

  WEFT_INLINE void operator()(index_t n) const {
    first[n] = x[n];
    second[n] = conj(y[spec.part == Part::delay_cut ? n : y.length - 1 - n]);
    if (spec.part != Part::doppler_cut || n >= x.length) return;
    const double turns = spec.at * static_cast<double>(n);
    first[n] = x[n] * phasor_of_turns(turns - math::rint(turns));
  }
};

/// The taps that delay y. They span every lag from a sample of y to one of x, so nothing is truncated.
struct LoadSinc : Lines {
  static constexpr const char* name = "ambgfun's delay filter";
  double numerator;  ///< sin(pi delay) / pi. From one tap to the next, only the sine's sign changes.

  WEFT_INLINE void operator()(index_t i) const {
    const index_t lag = i - (y.length - 1);
    first[i] = i < spec.delays ? (lag % 2 == 0 ? numerator : -numerator) / (spec.at - static_cast<double>(lag)) : 0.0;
  }
};

struct MultiplySpectra : Lines {
  static constexpr const char* name = "ambgfun's product of spectra";

  WEFT_INLINE void operator()(index_t k) const {
    first[k] = first[k] * second[k] * (1 / static_cast<double>(spec.dopplers));
  }
};

/// The alternating sign puts the shift of -1/2 first.
struct MultiplyDelayed : Lines {
  static constexpr const char* name = "ambgfun's product of waveforms";
  bool filtered;  ///< Whether `first` holds the delayed y. A delay of whole samples needs no filter.

  WEFT_INLINE void operator()(index_t n) const {
    const double time = static_cast<double>(n) - spec.at;
    const auto delayed = [&] {
      if (filtered) return first[n + y.length - 1];
      return math::abs(time) < static_cast<double>(y.length) ? conj(y[static_cast<index_t>(time)]) : cf64(0);
    };
    second[n] = n < x.length ? x[n] * delayed() * (n % 2 == 0 ? 1.0 : -1.0) : cf64(0);
  }
};

template <class Real>
struct StoreCut : Lines {
  static constexpr const char* name = "ambgfun's magnitudes";
  Real* out;
  index_t stride;

  WEFT_INLINE void operator()(index_t i) const {
    out[i * stride] = static_cast<Real>(math::sqrt(abs2((spec.part == Part::delay_cut ? second : first)[i] * gain())));
  }
};

/// Three lengths of bins: twice round those of x, and then those of y. Each has its share of the scaling.
template <class Real>
struct FillRing : Lines {
  static constexpr const char* name = "ambgfun's scaled spectra";
  Complex<Real>* bins;

  WEFT_INLINE void operator()(index_t k) const {
    const index_t length = spec.dopplers;
    bins[k] = bins[length + k] = Complex<Real>(first[(k + length / 2) & (length - 1)] * math::rsqrt(energies[0]));
    bins[2 * length + k] = Complex<Real>(second[k] * math::rsqrt(energies[1]));
  }
};

template <class T, int Rank>
void transform_in_place(const Evaluation& evaluation, FftKind kind, const Tensor<T, Rank>& rows) {
  const FftSpec spec{kind, sizeof(double), Shape<1>{Rank - 1}, Shape<1>{rows.shape()[Rank - 1]}};
  run_fft(evaluation, spec, raw(rows), raw(rows));
}

template <class Real, class Run>
void write_surface(Run& evaluation, const Lines& lines, const RawTensor& out) {
  using Bin = Complex<Real>;
  const index_t length = lines.spec.dopplers;
  const auto bins = temporary<Bin>(evaluation, Shape<1>{3 * length}, "the waveforms' spectra");
  const FillRing<Real> fill{lines, bins.data()};
  run_step(evaluation, length, fill);

  const auto surface = make_tensor<Real, 2>(static_cast<Real*>(out.data), out.layout, Handle<Buffer>(out.buffer));
  const auto shifted =
      make_tensor<Bin, 2>(bins.data(), {Shape<2>{length, length}, Shape<2>{-1, 1}, length}, bins.buffer());
  const auto filter = slice(bins, range(2 * length, 3 * length));
  const index_t batch = ceil_div(batch_points, length);
  // An explanation shows one batch.
  for (index_t row = 0; row < (evaluation.dry() ? 1 : length); row += batch) {
    const auto rows = range(row, lesser(row + batch, length));
    const auto echoes = ifft(slice(shifted, rows) * filter);
    Run pass = evaluation;  // It forgets this batch's temporaries.
    evaluate(pass, slice(surface, rows), sqrt(abs2(slice(echoes, range(), range(0, lines.spec.delays)))));
  }
}

template <class Real>
void write_cut(const Evaluation& evaluation, const Lines& lines, const RawTensor& out) {
  const StoreCut<Real> store{lines, reinterpret_cast<Real*>(out.first()), out.layout.strides[0]};
  run_step(evaluation, out.layout.shape[0], store);
}

/// Leaves the convolution of the two rows in the first.
void convolve(const Evaluation& evaluation, const Lines& lines, const Tensor<cf64, 2>& rows) {
  transform_in_place(evaluation, FftKind::forward, rows);
  run_step(evaluation, lines.spec.dopplers, MultiplySpectra{lines});
  transform_in_place(evaluation, FftKind::inverse, slice(rows, 0));
}

/// Leaves the sums for every shift in the second row.
void sum_at_delay(const Evaluation& evaluation, const Lines& lines, const Tensor<cf64, 2>& rows) {
  const double whole = std::rint(lines.spec.at);
  const bool filtered = whole != lines.spec.at;
  if (filtered) {
    const double sine = std::sin(pi<double> * (lines.spec.at - whole)) * (std::fmod(whole, 2) == 0 ? 1 : -1);
    run_step(evaluation, lines.spec.dopplers, LoadSinc{lines, sine / pi<double>});
    convolve(evaluation, lines, rows);
  }
  run_step(evaluation, lines.spec.dopplers, MultiplyDelayed{lines, filtered});
  transform_in_place(evaluation, FftKind::inverse, slice(rows, 1));
}

template <class Run>
void write_ambiguity(Run evaluation, const AmbiguitySpec& spec, const RawTensor& out, Waveform x, Waveform y) {
  const auto rows = temporary<cf64>(evaluation, Shape<2>{2, spec.dopplers}, "the padded waveforms");
  const auto energies = temporary<double>(evaluation, Shape<1>{2}, "their energies");
  const Lines lines{spec, x, y, rows.data(), slice(rows, 1).data(), energies.data()};
  run_step(evaluation, spec.dopplers, Load{lines});
  evaluate(evaluation, energies, sum(abs2(rows), {1}));

  const bool in_float = out.element_size == sizeof(float);
  if (spec.part == Part::surface) {
    transform_in_place(evaluation, FftKind::forward, rows);
    (in_float ? write_surface<float, Run> : write_surface<double, Run>)(evaluation, lines, out);
  } else {
    (spec.part == Part::delay_cut ? sum_at_delay : convolve)(evaluation, lines, rows);
    (in_float ? write_cut<float> : write_cut<double>)(evaluation, lines, out);
  }
}

}  // namespace
}  // namespace analysis

AmbiguitySpec specify_ambiguity(const char* function, index_t x_length, index_t y_length, double fs) {
  if (lesser(x_length, y_length) < 1 || greater(x_length, y_length) > max_fft_length / 2)
    fail(function, {"a waveform needs from 1 to 2^31 samples, but the lengths are ", x_length, " and ", y_length});
  if (!(fs > 0 && std::isfinite(fs))) fail(function, {"fs must be finite and above 0, not ", fs});
  const index_t delays = x_length + y_length - 1;
  return {analysis::Part::surface, 0, static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(delays))), delays};
}

AmbiguitySpec specify_ambiguity(const char* function, index_t x_length, index_t y_length, const DelayCut& cut) {
  const AmbiguitySpec whole = specify_ambiguity(function, x_length, y_length, cut.fs);
  const double samples = cut.delay * cut.fs;
  if (!std::isfinite(samples)) fail(function, {"the delay must be a finite number of samples, not ", samples});
  return {analysis::Part::delay_cut, samples, whole.dopplers, whole.delays};
}

AmbiguitySpec specify_ambiguity(const char* function, index_t x_length, index_t y_length, const DopplerCut& cut) {
  const AmbiguitySpec whole = specify_ambiguity(function, x_length, y_length, cut.fs);
  if (!std::isfinite(cut.doppler)) fail(function, {"the Doppler shift must be finite, not ", cut.doppler});
  return {analysis::Part::doppler_cut, std::remainder(cut.doppler, cut.fs) / cut.fs, whole.dopplers, whole.delays};
}

void run_ambiguity(const Evaluation& evaluation, const AmbiguitySpec& spec, const RawTensor& out, const RawTensor& x,
                   const RawTensor& y) {
  const analysis::Waveform first(x);
  const analysis::Waveform second(y);
#if WEFT_GPU_COMPILER
  if (evaluation.on_gpu()) return analysis::write_ambiguity(GpuEvaluation{evaluation}, spec, out, first, second);
#endif
  analysis::write_ambiguity(HostEvaluation{evaluation}, spec, out, first, second);
}

}  // namespace weft::detail
