/// @file
/// The GPU's side of `run_step`.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail::convolution {

/// Gives each line to a block.
template <class Step>
void run_step_on_gpu(const Evaluation& evaluation, const Step& step, index_t lines);

}  // namespace weft::detail::convolution
