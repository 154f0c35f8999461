/// @file
/// Running the small passes over memory that surround FFTs, each of which is written once for both executors.
///
/// A step works on numbered lines. `step(line, lane, lanes)` does every `lanes`-th element of one, from `lane` on.
#pragma once

#include "conv/steps_on_gpu.hpp"
#include "core/sharing.hpp"
#include "kernels/host/isa.hpp"

namespace weft::detail::convolution {

template <class Step>
void run_lines(const Step* given, index_t first, index_t last) {
  const Step step = *given;  // A copy, which no store can change.
  for (index_t line = first; line < last; ++line) step(line, 0, 1);
}

/// The host divides lines of `length` elements among its threads. A length of 0 keeps to one.
template <class Step>
void run_step(const Evaluation& evaluation, const char* name, const Step& step, index_t lines, index_t length) {
  evaluation.note({"kernel: ", name});
  if (evaluation.dry()) return;
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return run_step_on_gpu(evaluation, step, lines);
  }
  const auto run = [&](index_t first, index_t last) { Multiversioned<run_lines<Step>>::best()(&step, first, last); };
  length == 0 ? run(0, lines) : share_among_threads(evaluation, lines, length, run);
}

}  // namespace weft::detail::convolution
