// A cosine transform is one Fourier transform of as many reals, or twice as many for type 1, between two steps.
#include <cmath>

#include "analysis/cosine_matrix.hpp"
#include "analysis/cosine_steps.hpp"
#include "analysis/steps.hpp"
#include "core/context.hpp"
#include "dsl/dct.hpp"

namespace weft::detail {
namespace analysis {
namespace {

double scale_of(const DctSpec& spec) {
  const double period = 2 * static_cast<double>(spec.type == 1 ? spec.length - 1 : spec.length);
  return spec.norm == Norm::backward ? 1 : spec.norm == Norm::forward ? 1 / period : 1 / std::sqrt(period);
}

double end_scale_of(const DctSpec& spec) { return spec.norm == Norm::ortho ? std::sqrt(2.0) : 1; }

/// Transforms dense rows a batch at a time, which bounds the temporaries and on the host keeps them in cache.
template <class Real>
class CosineBatches {
 public:
  CosineBatches(const Evaluation& evaluation, const DctSpec& spec, index_t rows)
      : evaluation_(evaluation),
        spec_(spec),
        n_(spec.length),
        samples_length_(spec.type == 1 ? 2 * (n_ - 1) : n_),
        bins_length_(is_complex_inside() ? n_ / 2 : samples_length_ / 2 + 1),
        samples_pitch_(pitch_for(evaluation, samples_length_)),
        bins_pitch_(pitch_for(evaluation, bins_length_)),
        rows_(rows),
        batch_(lesser(rows, ceil_div<index_t>(batch_bytes(evaluation) / sizeof(Real), samples_length_))),
        samples_(evaluation.temporary(Shape<2>{batch_, samples_pitch_}, sizeof(Real), "reordered rows")),
        bins_(evaluation.temporary(Shape<2>{batch_, bins_pitch_}, sizeof(Bin), "their spectra")) {}

  void run(Real* out, const Real* in) const {
    // An explanation shows one batch.
    if (evaluation_.dry()) return run_batch(out, in, batch_);
    for (index_t row = 0; row < rows_; row += batch_)
      run_batch(out + row * n_, in + row * n_, lesser(batch_, rows_ - row));
  }

 private:
  using Bin = Complex<Real>;

  static index_t batch_bytes(const Evaluation& evaluation) {
    return evaluation.on_gpu() ? index_t{1} << 28 : index_t{evaluation.context().threads()} << 18;
  }

  /// FFTW would need a copy of rows that are not aligned.
  static index_t pitch_for(const Evaluation& evaluation, index_t length) {
    return evaluation.on_gpu() ? length : ceil_div<index_t>(length, 4) * 4;
  }

  bool is_complex_inside() const { return spec_.type == 4 && n_ % 2 == 0; }

  template <class To, class From>
  CosineRows<Real, To, From> sides(To* to, index_t to_pitch, const From* from, index_t from_pitch,
                                   double factor) const {
    const auto radians = static_cast<Real>(pi<double> / 2 / static_cast<double>(n_));
    const auto end_scale = static_cast<Real>(end_scale_of(spec_));
    return {to, to_pitch, from, from_pitch, n_, radians, static_cast<Real>(factor), end_scale};
  }

  /// From the samples to the bins, or back for `real_inverse`, without scaling.
  void fourier(FftKind kind, index_t rows) const {
    const bool complex = kind == FftKind::forward;
    const index_t length = complex ? bins_length_ : samples_length_;
    const auto matrix = [&](const Handle<Buffer>& buffer, index_t columns, index_t pitch, index_t size) {
      return RawTensor{buffer->data(), size, {Shape<2>{rows, columns}, Shape<2>{pitch, 1}}, buffer.get()};
    };
    const RawTensor samples =
        matrix(samples_, length, samples_pitch_ / (complex ? 2 : 1), complex ? sizeof(Bin) : sizeof(Real));
    const RawTensor bins = matrix(bins_, bins_length_, bins_pitch_, sizeof(Bin));
    const FftSpec spec{kind, sizeof(Real), Shape<1>{1}, Shape<1>{length}};
    run_fft(evaluation_, spec, spec.inverse() ? samples : bins, spec.inverse() ? bins : samples);
  }

  template <bool After>
  void rotate(index_t rows, const CosineRows<Real, Real, Real>& between) const {
    const Bin mirror(phasor_of_turns(0.375 / static_cast<double>(n_) - 0.25));
    const index_t runs = ceil_div<index_t>(n_ / 4, evaluation_.on_gpu() ? 1 : type4_run_on_host);
    const RotateType4<Real, After> step{between, mirror, Divider<std::uint64_t>(runs)};
    run_vector_step(evaluation_, rows * runs, n_ / runs, step);
  }

  void run_batch(Real* out, const Real* in, index_t rows) const {
    auto* const samples = static_cast<Real*>(samples_->data());
    auto* const bins = static_cast<Bin*>(bins_->data());
    const auto to_samples = sides(samples, samples_pitch_, in, n_, 1);
    const auto from_bins = sides(out, n_, bins, bins_pitch_, scale_of(spec_));
    const auto step = [&](index_t length, const auto& work) { run_in_rows(evaluation_, rows, length, work); };
    if (spec_.type == 1) {
      step(n_ - 2, Mirror<Real>{to_samples});
      fourier(FftKind::real_forward, rows);
      step(n_ - 2, RealParts<Real>{from_bins});
    } else if (spec_.type == 3) {
      step((n_ - 1) / 2, StartType3<Real>{sides(bins, bins_pitch_, in, n_, scale_of(spec_))});
      fourier(FftKind::real_inverse, rows);
      step(n_ / 2, Unfold<Real>{sides(out, n_, samples, samples_pitch_, 1)});
    } else if (is_complex_inside()) {
      rotate<false>(rows, to_samples);
      fourier(FftKind::forward, rows);
      rotate<true>(rows, sides(out, n_, reinterpret_cast<Real*>(bins), 2 * bins_pitch_, 2 * scale_of(spec_)));
    } else {
      step(n_ / 2, Fold<Real>{to_samples, spec_.type == 4 ? 1 : 0});
      fourier(FftKind::real_forward, rows);
      if (spec_.type == 2) return step((n_ - 1) / 2, FinishType2<Real>{from_bins});
      step(n_ / 2, FinishOddType4<Real>{from_bins});
    }
  }

  const Evaluation& evaluation_;
  DctSpec spec_;
  index_t n_;
  index_t samples_length_;
  index_t bins_length_;
  index_t samples_pitch_;
  index_t bins_pitch_;
  index_t rows_;
  index_t batch_;
  Handle<Buffer> samples_;
  Handle<Buffer> bins_;
};

template <class Real>
void transform_dense(const Evaluation& evaluation, const DctSpec& spec, const Dense& to, const Dense& from) {
  const index_t n = spec.length;
  const index_t rows = to.size() / n;
  if (n > cosine_matrix_size)
    return CosineBatches<Real>(evaluation, spec, rows).run(to.data<Real>(), from.data<Real>());
  const Work<Real> matrix(evaluation, n * cosine_matrix_size, "a cosine transform's matrix");
  const FillCosineMatrix<Real> fill{matrix.data(), spec.type, static_cast<int>(n), scale_of(spec), end_scale_of(spec)};
  run_step(evaluation, n * cosine_matrix_size, fill);
  const MultiplyByCosines<Real> multiply{to.data<Real>(), from.data<Real>(), matrix.data(), Divider<std::uint64_t>(n)};
  run_vector_step(evaluation, evaluation.on_gpu() ? to.size() : rows, n, multiply);
}

/// Both tensors are real, and have the transform's axis last.
void transform_rows(const Evaluation& evaluation, const DctSpec& spec, const RawTensor& out, RawTensor in) {
  const int last = out.layout.rank() - 1;
  Handle<Buffer> padded;
  if (in.layout.shape[last] < spec.length) {
    padded = evaluation.temporary(out.layout.shape, out.element_size, "padded rows");
    const RawTensor whole{padded->data(), out.element_size, dense_layout("dct", out.layout.shape), padded.get()};
    RawTensor start = whole;
    start.layout.shape = in.layout.shape;
    evaluation.clear(whole);
    evaluation.copy(start, in);
    in = whole;
  }
  in.layout.shape[last] = spec.length;
  const Dense from(evaluation, in, Access::read);
  const Dense to(evaluation, out, Access::write);
  (out.element_size == sizeof(float) ? transform_dense<float> : transform_dense<double>)(evaluation, spec, to, from);
  to.finish();
}

}  // namespace
}  // namespace analysis

DctSpec specify_dct(const char* function, const Dims& shape, const DctOptions& options, bool inverse) {
  if (options.type < 1 || options.type > 4) fail(function, {"the type must be from 1 to 4, not ", options.type});
  const int axis = checked_axis(function, options.axis, shape);
  const index_t length = options.n.given ? options.n.value : shape[axis];
  const int least = options.type == 1 ? 2 : 1;
  if (length < least || length > max_fft_length / 2) {
    fail(function, {"for type ", options.type, ", the length along axis ", axis, " of shape ", shape, " must be from ",
                    least, " to 2^31, not ", length});
  }
  if (!inverse) return {options.type, axis, length, options.norm};
  const Norm opposite = options.norm == Norm::backward ? Norm::forward : Norm::backward;
  return {options.type == 2 || options.type == 3 ? 5 - options.type : options.type, axis, length,
          options.norm == Norm::ortho ? Norm::ortho : opposite};
}

void run_dct(const Evaluation& evaluation, const DctSpec& spec, const RawTensor& out, const RawTensor& in,
             index_t real_size) {
  for (int part = 0; part < out.element_size / real_size; ++part) {
    const auto rows_of = [&](const RawTensor& tensor) {
      return with_axes_last(component(tensor, real_size, part), 1U << spec.axis);
    };
    analysis::transform_rows(evaluation, spec, rows_of(out), rows_of(in));
  }
}

}  // namespace weft::detail
