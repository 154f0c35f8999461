/// @file
/// A synthesis bank on tensors in memory.
#pragma once

#include "kernels/channelize/problem.hpp"

namespace weft::detail {

/// `out[..., n] = D sum of taps[n - t D] in[..., t, k] exp(2 pi j k (n - L + 1) / M)`
struct SynthesisProblem {
  ChannelBank bank;
  RawTensor in;    ///< Complex: the batch, then `rows()` x M, with any strides.
  RawTensor taps;  ///< Of rank 1 and any stride, in the same precision.
  bool complex_taps = false;
  RawTensor out;  ///< The batch, then `rows()` D samples, with any strides. It is not empty.

  index_t rows() const { return in.layout.shape[in.layout.rank() - 2]; }

  /// Which value of a row's inverse DFT the first sample of row `t` takes.
  index_t rotation(index_t t) const {
    const index_t remainder = (t * bank.decimation - (bank.taps - 1)) % bank.channels;
    return remainder < 0 ? remainder + bank.channels : remainder;
  }
};

/// Throws for a size out of range, or unless `shape` ends in the bank's channels.
ChannelBank specify_synthesis(const Dims& shape, index_t channels, index_t decimation, index_t taps);

/// `Real` is float or double.
template <class Real>
void synthesize(const HostEvaluation& evaluation, const SynthesisProblem& problem);

template <class Real>
void synthesize(const GpuEvaluation& evaluation, const SynthesisProblem& problem);

}  // namespace weft::detail
