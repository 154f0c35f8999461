/// @file
/// Adding an initial state to a numerator's outputs: with no feedback, delay k simply comes out at time k.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft::detail::iir {

template <class Sample>
struct Head {
  FilterRows<Sample> rows;  ///< Their samples are the delays.
  Sample* out;
  index_t out_stride;
  index_t length;

  /// `number` counts through the first `length` outputs of every row.
  WEFT_INLINE void add(index_t number) const {
    const auto row = rows[number / length];
    out[row.out + number % length * out_stride] += row.samples.inside(number % length);
  }
};

template <class Sample>
void add_on_gpu(const Evaluation& evaluation, const Head<Sample>& head);

}  // namespace weft::detail::iir
