/// @file
/// The choice of method.
#include "conv/methods.hpp"
#include "conv/overlap_save.hpp"

namespace weft::detail::convolution {
namespace {

/// With this many taps, no estimate is needed to know that the direct method is the faster.
constexpr index_t few_taps = 16;

double fft_nanoseconds(const Evaluation& evaluation, Problem problem) {
  if (problem.types.arithmetic != Arithmetic::exact) {
    return problem.axes == 2 ? fft2d_nanoseconds(evaluation, problem)
                             : plan_overlap_save(evaluation, problem).nanoseconds;
  }
  // Each product of digits is a convolution in double, between passes over memory.
  const auto elements = static_cast<double>(problem.out.layout.size());
  const double passes = evaluation.on_gpu() ? 8000 + 0.006 * elements : 0.6 * elements;
  const int products = DigitPlan(problem).products;
  problem.types.arithmetic = Arithmetic::float64;
  return products * (fft_nanoseconds(evaluation, problem) + passes) + passes;
}

bool prefers_fft(const Evaluation& evaluation, const Problem& problem) {
  const index_t tap_rows = problem.axes == 2 ? problem.taps.layout.shape[problem.last_axis() - 1] : 1;
  if (tap_rows * problem.tap_count() <= few_taps) return false;
  return fft_nanoseconds(evaluation, problem) < direct_nanoseconds(evaluation, problem);
}

}  // namespace

void solve(const Evaluation& evaluation, const Problem& problem, ConvMethod method) {
  const bool by_fft = method == ConvMethod::automatic ? prefers_fft(evaluation, problem) : method == ConvMethod::fft;
  if (!by_fft) return run_direct(evaluation, problem);
  if (problem.types.arithmetic == Arithmetic::exact) return run_by_digits(evaluation, problem);
  if (problem.axes == 2) return run_fft2d(evaluation, problem);
  run_overlap_save(evaluation, problem);
}

}  // namespace weft::detail::convolution
