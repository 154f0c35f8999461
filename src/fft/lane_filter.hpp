/// @file
/// Circular convolution of several rows at once on the host, one in each lane of a vector.
#pragma once

#include <vector>

#include "fft/lane_passes.hpp"

namespace weft::detail {

/// Memory that the caller will soon read and write. Asked for a little at a time, it arrives during the arithmetic.
struct Lookahead {
  const void* inputs = nullptr;
  const void* outputs = nullptr;
  index_t input_bytes = 0;
  index_t output_bytes = 0;
};

/// A DFT, a product and the inverse DFT, in place. The inverse undoes the forward passes one by one, so the bins are
/// never put in order, and the two innermost passes are one.
template <class Real>
struct LaneFilter {
  static constexpr int inner_radix = lane_radices[0];

  struct Step {
    enum class Kind : std::uint8_t { split, multiply, unsplit } kind;
    LanePass pass;
  };

  /// A multiple of `inner_radix`, with no prime factor above 7.
  explicit LaneFilter(index_t points);

  /// `values` are `Complex<V>`, where `V` is the widest `Lanes` of this processor. `response` is the DFT of the taps,
  /// divided by the length.
  void run(void* values, const Complex<Real>* response, const Lookahead& next = {}) const {
    kernel(*this, values, response, next);
  }

  index_t length;
  std::vector<Step> steps;
  std::vector<int> first_bins;  ///< Of each `inner_radix` neighbours, after the forward passes.
  std::vector<Complex<Real>> twiddles;
  void (*kernel)(const LaneFilter&, void*, const Complex<Real>*, const Lookahead&);
};

}  // namespace weft::detail
