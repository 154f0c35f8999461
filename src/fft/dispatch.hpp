/// @file
/// The choice of back end, for tests.
#pragma once

#include "fft/steps.hpp"

namespace weft::detail {

/// What a GPU runs for a problem that is large enough to keep it busy, whatever the size of this one.
void add_large_gpu_fft(FftSteps& steps, const FftProblem& problem);

}  // namespace weft::detail
