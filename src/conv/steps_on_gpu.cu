#include "conv/steps_on_gpu.hpp"

#include "conv/digit_steps.hpp"
#include "conv/fft2d_steps.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"
#include "resample/pick_step.hpp"

namespace weft::detail::convolution {
namespace {

constexpr int threads = 64;

template <class Step>
struct StepLaunch {
  Step step;
  index_t lines;
};

template <class Step>
WEFT_KERNEL(threads)
step_through_lines(const StepLaunch<Step> launch) {
  for (index_t line = blockIdx.x; line < launch.lines; line += gridDim.x) launch.step(line, threadIdx.x, threads);
}

}  // namespace

template <class Step>
void run_step_on_gpu(const Evaluation& evaluation, const Step& step, index_t lines) {
  const StepLaunch<Step> arguments{step, lines};
  const index_t most_blocks = index_t{128} * device_properties(evaluation).multiprocessors;
  launch(evaluation, step_through_lines<Step>, {lesser(lines, most_blocks), threads}, arguments);
}

template void run_step_on_gpu(const Evaluation&, const Gather<float>&, index_t);
template void run_step_on_gpu(const Evaluation&, const Gather<double>&, index_t);
template void run_step_on_gpu(const Evaluation&, const Multiply<float>&, index_t);
template void run_step_on_gpu(const Evaluation&, const Multiply<double>&, index_t);
template void run_step_on_gpu(const Evaluation&, const Scatter<float>&, index_t);
template void run_step_on_gpu(const Evaluation&, const Scatter<double>&, index_t);
template void run_step_on_gpu(const Evaluation&, const AddWild<float>&, index_t);
template void run_step_on_gpu(const Evaluation&, const AddWild<double>&, index_t);
template void run_step_on_gpu(const Evaluation&, const TakeDigit&, index_t);
template void run_step_on_gpu(const Evaluation&, const AddDigitProduct&, index_t);
template void run_step_on_gpu(const Evaluation&, const resampling::PickOutputs<float>&, index_t);
template void run_step_on_gpu(const Evaluation&, const resampling::PickOutputs<double>&, index_t);
template void run_step_on_gpu(const Evaluation&, const resampling::PickOutputs<cf32>&, index_t);
template void run_step_on_gpu(const Evaluation&, const resampling::PickOutputs<cf64>&, index_t);

}  // namespace weft::detail::convolution
