/// @file
/// The choice of method.
#include "conv/methods.hpp"

namespace weft::detail::convolution {

void solve(const Evaluation& evaluation, const Problem& problem, ConvMethod /*method*/) {
  run_direct(evaluation, problem);
}

}  // namespace weft::detail::convolution
