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

/// The terms of both energies, in double, where no float's square overflows.
struct Powers {
  static constexpr const char* name = "ambgfun's powers";
  Waveform x, y;
  double* rows;
  index_t length;

  WEFT_INLINE void operator()(index_t n) const {
    rows[n] = abs2(x[n]);
    rows[length + n] = abs2(y[n]);
  }
};

/// What the steps share. Samples are scaled to unit energy, and turned, in double, and only then rounded to `Real`.
template <class Real>
struct Lines {
  AmbiguitySpec spec;
  Waveform x, y;
  const double* energies;
  Complex<Real>* first;   ///< M points,
  Complex<Real>* second;  ///< and as many.

  WEFT_INLINE cf64 unit_x(index_t n) const { return x[n] * gain(energies[0]); }
  WEFT_INLINE cf64 unit_y(index_t n) const { return y[n] * gain(energies[1]); }
  static WEFT_INLINE double gain(double energy) {
    return math::isinf(energy) ? not_a_number<double> : math::rsqrt(energy);
  }
};

template <class Real>
struct Load {
  static constexpr const char* name = "ambgfun's padded waveforms";
  Lines<Real> in;

  WEFT_INLINE void operator()(index_t n) const {
    const double turns = in.spec.at * static_cast<double>(n);
    const bool shifts = in.spec.part == Part::doppler_cut && n < in.x.length;
    in.first[n] =
        Complex<Real>(shifts ? in.unit_x(n) * phasor_of_turns(turns - math::nearest_whole(turns)) : in.unit_x(n));
    in.second[n] = Complex<Real>(conj(in.unit_y(in.y.length - 1 - n)));
  }
};

/// y, and the taps that delay it. They span every lag from a sample of y to one of x, so nothing is truncated.
template <class Real>
struct LoadSinc {
  static constexpr const char* name = "ambgfun's delay filter";
  Lines<Real> in;
  double numerator;  ///< sin(pi delay) / pi. From one tap to the next, only the sine's sign changes.

  WEFT_INLINE void operator()(index_t i) const {
    const index_t lag = i - (in.y.length - 1);
    const double tap = (lag % 2 == 0 ? numerator : -numerator) / (in.spec.at - static_cast<double>(lag));
    in.first[i] = static_cast<Real>(i < in.spec.delays ? tap : 0);
    in.second[i] = Complex<Real>(conj(in.unit_y(i)));
  }
};

template <class Real>
struct MultiplySpectra {
  static constexpr const char* name = "ambgfun's product of spectra";
  Lines<Real> in;

  WEFT_INLINE void operator()(index_t k) const {
    in.first[k] = in.first[k] * in.second[k] * (1 / static_cast<Real>(in.spec.dopplers));
  }
};

/// The alternating sign puts the shift of -1/2 first.
template <class Real>
struct MultiplyDelayed {
  static constexpr const char* name = "ambgfun's product of waveforms";
  Lines<Real> in;
  bool filtered;  ///< Whether `first` holds the delayed y. A delay of whole samples needs no filter.

  WEFT_INLINE void operator()(index_t n) const {
    const double time = static_cast<double>(n) - in.spec.at;
    const auto delayed = [&] {
      if (filtered) return cf64(in.first[n + in.y.length - 1]);
      return conj(in.unit_y(math::abs(time) < static_cast<double>(in.y.length) ? static_cast<index_t>(time) : -1));
    };
    in.second[n] = Complex<Real>(n < in.x.length ? in.unit_x(n) * delayed() * (n % 2 == 0 ? 1.0 : -1.0) : cf64(0));
  }
};

template <class Real>
struct StoreCut {
  static constexpr const char* name = "ambgfun's magnitudes";
  const Complex<Real>* sums;
  Real* out;
  index_t stride;

  WEFT_INLINE void operator()(index_t i) const { out[i * stride] = math::sqrt(abs2(sums[i])); }
};

/// Three lengths of bins: twice round those of x, and then those of y.
template <class Real>
struct FillRing {
  static constexpr const char* name = "ambgfun's ring of spectra";
  Lines<double> in;
  Complex<Real>* bins;

  WEFT_INLINE void operator()(index_t k) const {
    const index_t length = in.spec.dopplers;
    bins[k] = bins[length + k] = Complex<Real>(in.first[(k + length / 2) & (length - 1)]);
    bins[2 * length + k] = Complex<Real>(in.second[k]);
  }
};

template <class T, int Rank>
void transform_in_place(const Evaluation& evaluation, FftKind kind, const Tensor<T, Rank>& rows) {
  const FftSpec spec{kind, sizeof(real_t<T>), Shape<1>{Rank - 1}, Shape<1>{rows.shape()[Rank - 1]}};
  run_fft(evaluation, spec, raw(rows), raw(rows));
}

/// The two rows, and their transforms.
template <class Real>
class Rows {
 public:
  Rows(const Evaluation& evaluation, const AmbiguitySpec& spec, Waveform x, Waveform y, const double* energies)
      : evaluation_(evaluation),
        rows_(temporary<Complex<Real>>(evaluation, Shape<2>{2, spec.dopplers}, "the padded waveforms")),
        lines_{spec, x, y, energies, rows_.data(), slice(rows_, 1).data()} {}

  const Lines<Real>& spectra() const {
    const Load<Real> load{lines_};
    run(load);
    transform_in_place(evaluation_, FftKind::forward, rows_);
    return lines_;
  }

  void write_cut(const RawTensor& out) const {
    const Complex<Real>* const sums = lines_.spec.part == Part::delay_cut ? sums_at_delay() : sums_at_shift();
    const StoreCut<Real> store{sums, reinterpret_cast<Real*>(out.first()), out.layout.strides[0]};
    for_each_index(evaluation_, out.layout.shape[0], store);
  }

 private:
  template <class Step>
  void run(const Step& step) const {
    for_each_index(evaluation_, lines_.spec.dopplers, step);
  }

  /// Leaves the convolution of the two rows in the first.
  template <class Step>
  void convolve(const Step& load) const {
    run(load);
    transform_in_place(evaluation_, FftKind::forward, rows_);
    const MultiplySpectra<Real> multiply{lines_};
    run(multiply);
    transform_in_place(evaluation_, FftKind::inverse, slice(rows_, 0));
  }

  const Complex<Real>* sums_at_shift() const {
    const Load<Real> load{lines_};
    convolve(load);
    return lines_.first;
  }

  const Complex<Real>* sums_at_delay() const {
    const double whole = std::rint(lines_.spec.at);
    const double sine = std::sin(pi<double> * (lines_.spec.at - whole)) * (std::fmod(whole, 2) == 0 ? 1 : -1);
    const LoadSinc<Real> load{lines_, sine / pi<double>};
    const MultiplyDelayed<Real> multiply{lines_, whole != lines_.spec.at};
    if (multiply.filtered) convolve(load);
    run(multiply);
    transform_in_place(evaluation_, FftKind::inverse, slice(rows_, 1));
    return lines_.second;
  }

  const Evaluation& evaluation_;
  Tensor<Complex<Real>, 2> rows_;
  Lines<Real> lines_;
};

template <class Real, class Run>
void write_surface(Run& evaluation, const Lines<double>& lines, const RawTensor& out) {
  using Bin = Complex<Real>;
  const index_t length = lines.spec.dopplers;
  const auto bins = temporary<Bin>(evaluation, Shape<1>{3 * length}, "the waveforms' spectra");
  const FillRing<Real> fill{lines, bins.data()};
  for_each_index(evaluation, length, fill);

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

template <class Run>
Tensor<double, 1> energies_of(Run& evaluation, Waveform x, Waveform y) {
  const index_t length = greater(x.length, y.length);
  const auto powers = temporary<double>(evaluation, Shape<2>{2, length}, "the waveforms' powers");
  const Powers step{x, y, powers.data(), length};
  for_each_index(evaluation, length, step);
  const auto energies = temporary<double>(evaluation, Shape<1>{2}, "their energies");
  evaluate(evaluation, energies, sum(powers, {1}));
  return energies;
}

template <class Run>
void write_ambiguity(Run evaluation, const AmbiguitySpec& spec, const RawTensor& out, Waveform x, Waveform y) {
  const auto energies = energies_of(evaluation, x, y);
  const bool in_float = out.element_size == sizeof(float);
  if (spec.part != Part::surface && in_float)
    return Rows<float>(evaluation, spec, x, y, energies.data()).write_cut(out);
  const Rows<double> rows(evaluation, spec, x, y, energies.data());
  if (spec.part != Part::surface) return rows.write_cut(out);
  (in_float ? write_surface<float, Run> : write_surface<double, Run>)(evaluation, rows.spectra(), out);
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
