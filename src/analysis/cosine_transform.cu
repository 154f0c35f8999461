// A cosine transform is one Fourier transform of as many reals, or twice as many for type 1, between two steps.
#include <cmath>

#include "analysis/cosine_blocks.hpp"
#include "analysis/cosine_matrix.hpp"
#include "analysis/cosine_recipe.hpp"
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

template <class Real>
CosineRecipe<Real> recipe_for(const Evaluation& evaluation, const DctSpec& spec) {
  const auto n = static_cast<double>(spec.length);
  const index_t runs = ceil_div<index_t>(spec.length / 4, evaluation.on_gpu() ? 1 : type4_run_on_host);
  return {.type = spec.type,
          .n = spec.length,
          .radians = static_cast<Real>(pi<double> / 2 / n),
          .scale = static_cast<Real>(scale_of(spec)),
          .end_scale = static_cast<Real>(end_scale_of(spec)),
          .mirror = Complex<Real>(phasor_of_turns(0.375 / n - 0.25)),
          .runs = Divider<std::uint64_t>(runs)};
}

/// Runs a recipe's steps as passes over some rows.
struct Passes {
  const Evaluation& evaluation;
  index_t rows;

  template <class Step>
  void in_rows(index_t length, const Step& step) const {
    run_in_rows(evaluation, rows, length, step);
  }

  template <class Step>
  void in_runs(const Step& step) const {
    const auto runs = static_cast<index_t>(step.runs.divisor);
    run_vector_step(evaluation, rows * runs, step.n / runs, step);
  }
};

/// Transforms dense rows a batch at a time, which bounds the temporaries and on the host keeps them in cache.
template <class Real>
void transform_in_batches(const Evaluation& evaluation, const CosineRecipe<Real>& recipe, Real* out, const Real* in,
                          index_t rows) {
  // FFTW would need a copy of rows that are not aligned.
  const auto pitch_for = [&](index_t length) {
    return evaluation.on_gpu() ? length : ceil_div<index_t>(length, 4) * 4;
  };
  const index_t bytes = evaluation.on_gpu() ? index_t{1} << 28 : index_t{evaluation.context().threads()} << 18;
  const index_t batch = lesser(rows, ceil_div<index_t>(bytes / sizeof(Real), recipe.samples()));
  const index_t samples_pitch = pitch_for(recipe.samples());
  const index_t bins_pitch = pitch_for(recipe.bins());
  Temporary samples(evaluation, Shape<2>{batch, samples_pitch}, sizeof(Real), "reordered rows");
  Temporary bins(evaluation, Shape<2>{batch, bins_pitch}, sizeof(Complex<Real>), "their spectra");
  const CosineBuffers<Real> buffers{static_cast<Real*>(samples.data), samples_pitch,
                                    static_cast<Complex<Real>*>(bins.data), bins_pitch};
  const index_t parts = recipe.kind() == FftKind::forward ? 2 : 1;
  const FftSpec spec{recipe.kind(), sizeof(Real), Shape<1>{1}, Shape<1>{recipe.samples() / parts}};
  samples.element_size *= parts;
  // An explanation shows one batch.
  for (index_t row = 0; row < (evaluation.dry() ? 1 : rows); row += batch) {
    const Passes passes{evaluation, lesser(batch, rows - row)};
    samples.layout = {Shape<2>{passes.rows, recipe.samples() / parts}, Shape<2>{samples_pitch / parts, 1}};
    bins.layout.shape = Shape<2>{passes.rows, recipe.bins()};
    recipe.start(passes, buffers, in + row * recipe.n);
    run_fft(evaluation, spec, spec.inverse() ? samples : bins, spec.inverse() ? bins : samples);
    recipe.finish(passes, out + row * recipe.n, buffers);
  }
}

template <class Real>
void transform_dense(const Evaluation& evaluation, const DctSpec& spec, const Dense& to, const Dense& from) {
  const index_t n = spec.length;
  const index_t rows = to.size() / n;
  if (n > cosine_matrix_size) {
    const CosineRecipe<Real> recipe = recipe_for<Real>(evaluation, spec);
#if WEFT_GPU_COMPILER
    if constexpr (std::is_same_v<Real, float>) {
      if (evaluation.on_gpu() && transform_in_blocks(evaluation, recipe, to.data<Real>(), from.data<Real>(), rows))
        return;
    }
#endif
    return transform_in_batches(evaluation, recipe, to.data<Real>(), from.data<Real>(), rows);
  }
  const Work<Real> matrix(evaluation, n * cosine_matrix_size, "a cosine transform's matrix");
  const FillCosineMatrix<Real> fill{matrix.data(), spec.type, static_cast<int>(n), scale_of(spec), end_scale_of(spec)};
  for_each_index(evaluation, n * cosine_matrix_size, fill);
  const MultiplyByCosines<Real> multiply{to.data<Real>(), from.data<Real>(), matrix.data(), Divider<std::uint64_t>(n)};
  run_vector_step(evaluation, evaluation.on_gpu() ? to.size() : rows, n, multiply);
}

/// Both tensors are real, and have the transform's axis last.
void transform_rows(const Evaluation& evaluation, const DctSpec& spec, const RawTensor& out, RawTensor in) {
  const int last = out.layout.rank() - 1;
  Temporary padded;
  if (in.layout.shape[last] < spec.length) {
    padded = Temporary(evaluation, out.layout.shape, out.element_size, "padded rows");
    const RawTensor& whole = padded;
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
