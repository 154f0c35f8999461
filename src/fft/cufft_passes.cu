/// @file
/// The passes over memory that cuFFT leaves to its caller.
#include "fft/back_ends.hpp"
#include "fft/rows.hpp"
#include "gpu/for_each.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/gpu/elementwise.hpp"

namespace weft::detail {
namespace {

template <class Real>
struct Scale {
  Real factor;

  WEFT_INLINE Real operator()(Real x) const { return x * factor; }
};

template <class Real>
void scale_as(const Evaluation& evaluation, const RawTensor& tensor, double scale) {
  const MemorySource<Real> memory{reinterpret_cast<Real*>(tensor.first())};
  Operand operands[2];
  for (Operand& operand : operands) operand.set(tensor.layout, tensor.layout.rank(), sizeof(Real), tensor.first());
  using Formula = Apply<Real, Scale<Real>, Tuple<Argument<Real>>>;
  const Program<Formula, Tuple<MemorySource<Real>>> program{{{static_cast<Real>(scale)}, {}}, tuple_of(memory)};
  run_elementwise(GpuEvaluation{evaluation}, tensor.layout.shape, operands, memory, program);
}

template <class Real>
struct MirrorBins {
  FftBatch batch;
  FftSignal spectra;
  Divider<std::uint64_t> bins;
  bool inverse;

  WEFT_DEVICE void operator()(index_t index) const {
    const auto number = static_cast<index_t>(bins.quotient(index));
    const index_t k = index - number * static_cast<index_t>(bins.divisor);
    char* const row = spectra.row(batch, number);
    auto& bin = *reinterpret_cast<AlignedComplex<Real>*>(row + k * spectra.stride);
    const Complex<Real> value = AlignedComplex<Real>(bin).value;
    const Complex<Real> conjugate(value.re, -value.im);
    if (k == 0 || 2 * k == spectra.count) return;
    if (inverse) bin = {conjugate};
    *reinterpret_cast<AlignedComplex<Real>*>(row + (spectra.count - k) * spectra.stride) = {inverse ? value
                                                                                                    : conjugate};
  }
};

template <class Real>
void mirror_as(const Evaluation& evaluation, const FftProblem& problem) {
  const FftRows rows = rows_of(problem);
  const index_t bins = problem.length() / 2 + 1;
  const MirrorBins<Real> mirror{rows.batch, rows.out, Divider<std::uint64_t>(bins), problem.inverse()};
  evaluation.note(Message{"kernel: the mirror images of a real signal's bins"});
  launch_each_index(evaluation, rows.batch.rows * bins, mirror);
}

}  // namespace

void mirror_on_gpu(const Evaluation& evaluation, const FftProblem& problem) {
  (problem.real_size == sizeof(float) ? mirror_as<float> : mirror_as<double>)(evaluation, problem);
}

void scale_on_gpu(const Evaluation& evaluation, const RawTensor& tensor, double scale) {
  (tensor.element_size == sizeof(float) ? scale_as<float> : scale_as<double>)(evaluation, tensor, scale);
}

}  // namespace weft::detail
