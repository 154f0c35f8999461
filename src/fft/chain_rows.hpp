/// @file
/// The rows of a chain: its batch axes merged, and each operand's stride along the transformed axis.
#pragma once

#include <vector>

#include "kernels/fft/chain.hpp"

namespace weft::detail {

struct ChainRows {
  std::vector<index_t> strides;
  Plan batch;  ///< In the order of the destination's memory.

  /// Rewrites the chain's operands to step through `batch`.
  explicit ChainRows(const FftChain& chain);

  /// Whether an operand's rows are closer than the values of one row, as the columns of a matrix are.
  bool across(std::size_t operand) const;
};

/// As in "forward and inverse FFT in float of size 4096, 8 rows".
std::string describe(const FftChain& chain, const ChainRows& rows);

}  // namespace weft::detail
