/// @file
/// Adding an initial state to a numerator's outputs: with no feedback, delay k simply comes out at time k.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail::iir {

/// `zi` is the initial state of the whole filter, as one stage.
template <class Sample>
void add_state(const Evaluation& evaluation, const RawTensor& out, const RawTensor& zi);

}  // namespace weft::detail::iir
