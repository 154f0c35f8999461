/// @file
/// The step of every filter's sum.
#pragma once

#include "kernels/math/complex.hpp"

namespace weft::detail {

/// `sum += tap * sample`, in fused multiply-adds. The parts of the sum and of the sample may be vectors.
template <class Sum, class Tap, class Sample>
WEFT_INLINE void add_product(Sum& sum, const Tap& tap, const Sample& sample) {
  if constexpr (is_complex<Tap> && is_complex<Sample>) {
    add_product(sum, tap.re, sample);
    add_product(sum.re, -tap.im, sample.im);
    add_product(sum.im, tap.im, sample.re);
  } else if constexpr (is_complex<Tap>) {
    add_product(sum.re, tap.re, sample);
    add_product(sum.im, tap.im, sample);
  } else if constexpr (is_complex<Sample>) {
    add_product(sum.re, tap, sample.re);
    add_product(sum.im, tap, sample.im);
  } else {
    sum = sum + sample * tap;
  }
}

}  // namespace weft::detail
