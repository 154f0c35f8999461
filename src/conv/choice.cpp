/// @file
/// The choice of method.
#include <cstdlib>

#include "conv/overlap_save.hpp"
#include "conv/planes.hpp"
#include "core/dense.hpp"

namespace weft::detail::convolution {
namespace {

/// With this many taps, no estimate is needed to know that the direct method is the faster.
constexpr index_t few_taps = 16;

/// Whether the samples of a row are so far apart that overlap-save, which takes a row at a time, would waste most of
/// each cache line. A transposing copy does not.
bool is_spread_out(const RawTensor& tensor) {
  constexpr index_t far_bytes = 32;
  const int last = tensor.layout.rank() - 1;
  return tensor.layout.shape[last] > 1 && std::abs(tensor.layout.strides[last]) * tensor.element_size >= far_bytes;
}

void run_rows_by_fft(const Evaluation& evaluation, Problem problem) {
  RawTensor& block = problem.signal.block;
  const Dense signal(evaluation, without_repeats(block), Access::read, is_spread_out(block));
  const Dense result(evaluation, problem.out, Access::write, is_spread_out(problem.out));
  block = repeated_like(signal.tensor(), block);
  problem.out = result.tensor();
  run_overlap_save(evaluation, problem);
  result.finish();
}

double rows_by_fft_nanoseconds(const Evaluation& evaluation, const Problem& problem) {
  const OverlapSavePlan plan = plan_overlap_save(evaluation, problem);
  // The plan counts one transform of the taps. Each row that has its own adds half a round trip, and a pass.
  const bool own_taps = Planes(problem).own_taps_step != 0;
  double total = plan.nanoseconds * (own_taps ? 1 + 0.7 / static_cast<double>(plan.blocks.transforms) : 1);
  for (const RawTensor* const tensor : {&problem.signal.block, &problem.out}) {
    const auto floats = static_cast<double>(tensor->layout.size() * (problem.types.complex_out() ? 2 : 1));
    if (is_spread_out(*tensor)) total += evaluation.on_gpu() ? 3000 + 0.003 * floats : 0.45 * floats;
  }
  return total;
}

bool prefers_fft(const Evaluation& evaluation, const Problem& problem) {
  const index_t tap_rows = problem.axes == 2 ? problem.taps.layout.shape[problem.last_axis() - 1] : 1;
  if (tap_rows * problem.tap_count() <= few_taps) return false;
  return fft_nanoseconds(evaluation, problem) < direct_nanoseconds(evaluation, problem);
}

}  // namespace

double fft_nanoseconds(const Evaluation& evaluation, Problem problem) {
  if (problem.types.arithmetic != Arithmetic::exact) {
    return problem.axes == 2 ? fft2d_nanoseconds(evaluation, problem) : rows_by_fft_nanoseconds(evaluation, problem);
  }
  // Each product of digits is a convolution in double, between passes over memory.
  const auto elements = static_cast<double>(problem.out.layout.size());
  const double passes = evaluation.on_gpu() ? 8000 + 0.006 * elements : 0.6 * elements;
  const int products = DigitPlan(problem).products;
  problem.types.arithmetic = Arithmetic::float64;
  return products * (fft_nanoseconds(evaluation, problem) + passes) + passes;
}

void solve(const Evaluation& evaluation, const Problem& problem, ConvMethod method) {
  const bool by_fft = method == ConvMethod::automatic ? prefers_fft(evaluation, problem) : method == ConvMethod::fft;
  if (!by_fft) return run_direct(evaluation, problem);
  if (problem.types.arithmetic == Arithmetic::exact) return run_by_digits(evaluation, problem);
  if (problem.axes == 2) return run_fft2d(evaluation, problem);
  run_rows_by_fft(evaluation, problem);
}

}  // namespace weft::detail::convolution
