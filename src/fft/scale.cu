/// @file
/// The scaling that cuFFT leaves to its caller.
#include "fft/back_ends.hpp"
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

}  // namespace

void scale_on_gpu(const Evaluation& evaluation, const RawTensor& tensor, double scale) {
  (tensor.element_size == sizeof(float) ? scale_as<float> : scale_as<double>)(evaluation, tensor, scale);
}

}  // namespace weft::detail
