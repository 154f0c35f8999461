/// @file
/// Polyphase analysis and synthesis of tensors in memory.
#pragma once

#include "kernels/host/consumer.hpp"
#include "kernels/signal/segment.hpp"

namespace weft {

/// Which of M channels a channelizer returns.
/// @ingroup filters
enum class Channels : std::uint8_t {
  all,           ///< All M.
  non_negative,  ///< The first `M / 2 + 1`. For a real signal and real taps, the others are their conjugates.
};

namespace detail {

inline constexpr index_t max_channels = index_t{1} << 24;
inline constexpr index_t max_bank_taps = index_t{1} << 30;
inline constexpr index_t max_decimation = index_t{1} << 40;

/// The sizes of a filter bank.
struct ChannelBank {
  index_t channels = 1;    ///< M.
  index_t decimation = 1;  ///< D.
  index_t taps = 1;        ///< L.
  index_t kept = 1;        ///< The channels in a row of the result: M, or M / 2 + 1.
};

/// Throws, naming `function`, for a size out of range, or for dropping channels that are not redundant.
ChannelBank specify_bank(const char* function, index_t channels, index_t decimation, index_t taps, Channels which,
                         bool all_real);

/// `out[..., t, k] = sum of taps[l] signal[newest(t) - l] exp(2 pi j k (l - rotation(t)) / M)`
struct ChannelizeProblem {
  ChannelBank bank;
  Segment signal;
  RawTensor taps;  ///< Of rank 1 and any stride, in the signal's precision.
  bool complex_taps = false;
  RawTensor out;  ///< The batch, then `rows()` x `bank.kept`, with any strides. It is not empty.

  index_t rows() const { return out.layout.shape[out.layout.rank() - 2]; }

  /// The sample that tap 0 meets in row `t`, counted from the start of the block.
  index_t newest(index_t t) const { return (signal.first_output + t + 1) * bank.decimation - 1 - signal.position; }

  /// The row's number in the stream, times D, modulo M.
  index_t rotation(index_t t) const { return (signal.first_output + t) * bank.decimation % bank.channels; }
};

/// Channelizes a signal of `T`: float, double, `cf32` or `cf64`. `out` is complex, or the type of the consumer's
/// result.
template <class T>
void channelize(const HostEvaluation& evaluation, const ChannelizeProblem& problem,
                const HostConsumer* consumer = nullptr);

template <class T>
void channelize_on_gpu(const Evaluation& evaluation, const ChannelizeProblem& problem);

template <class T>
void channelize(const GpuEvaluation& evaluation, const ChannelizeProblem& problem) {
  if constexpr (has_gpu_backend) channelize_on_gpu<T>(evaluation, problem);
}

}  // namespace detail
}  // namespace weft
