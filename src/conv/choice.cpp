/// @file
/// The choice of method.
#include "conv/methods.hpp"
#include "conv/overlap_save.hpp"

namespace weft::detail::convolution {

void solve(const Evaluation& evaluation, const Problem& problem, ConvMethod method) {
  if (method != ConvMethod::fft) return run_direct(evaluation, problem);
  if (problem.types.arithmetic == Arithmetic::exact) return run_by_digits(evaluation, problem);
  if (problem.axes == 2) return run_fft2d(evaluation, problem);
  run_overlap_save(evaluation, problem);
}

}  // namespace weft::detail::convolution
