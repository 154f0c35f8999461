/// @file
/// Range compression, on either executor.
#pragma once

#include <bit>
#include <numbers>

#include "common/ferry.hpp"
#include "dsl/fft.hpp"
#include "dsl/functions.hpp"
#include "dsl/generators.hpp"
#include "dsl/map.hpp"
#include "dsl/operators.hpp"
#include "dsl/windows.hpp"
#include "sarbp/pulses.hpp"

namespace app {

/// The window, divided by its length so that brightness does not depend on the number of samples.
template <class Executor>
Tensor<float, 1> weights_on(Executor& exec, index_t count, bool hamming_window) {
  const float scale = 1 / static_cast<float>(count);
  return hamming_window ? exec.eval(scale * hamming<float>(count)) : exec.eval(scale * ones<float>({count}));
}

/// The block's samples as complex floats, given a copy of their bytes in the executor's memory.
template <class Executor>
Tensor<cf32, 2> samples_on(Executor& exec, const PulseBlock& block, const Tensor<std::uint8_t, 1>& bytes) {
  const Shape<2> shape{block.size(), block.sampling.count};
  if (block.type == SampleType::cf32) return recast<cf32, 2>(bytes, shape);
  const auto gains = exec.copy(block.gains);
  return block.type == SampleType::ci16 ? exec.eval(recast<ci16, 2>(bytes, shape) * gains)
                                        : exec.eval(recast<ci8, 2>(bytes, shape) * gains);
}

/// `exp(2 pi j n / period)`. The remainder keeps the phase exact however large n is.
struct Turn {
  index_t period;

  WEFT_FN cf32 operator()(index_t n) const {
    return cf32(weft::math::expj(2 * std::numbers::pi * static_cast<double>(n % period) / static_cast<double>(period)));
  }
};

/// Turns each row of frequency samples into a profile of `bins` ranges, with zero range in the middle.
///
/// Shifting either side of a transform is a phase ramp on the other, so the whole step is one fused chain.
template <class Executor>
Tensor<cf32, 2> compress_range(Executor& exec, const Tensor<cf32, 2>& samples, const Tensor<float, 1>& weights,
                               index_t bins, int sign) {
  const index_t count = weights.size();
  const auto ramp = [&](index_t length, index_t origin, index_t slope) {
    return exec.eval(map(Turn{bins}, (arange(length) - origin) * (sign * slope)));
  };
  const auto before = exec.eval(weights * ramp(count, 0, bins / 2));  // zero range goes to the middle
  const auto after = ramp(bins, bins / 2, count / 2);                 // the centre frequency goes to zero
  return sign < 0 ? exec.eval(ifft(samples * before, bins, Norm::forward) * after)
                  : exec.eval(fft(samples * before, bins) * after);
}

/// `compress_range` for pulses with frequencies of their own. The profiles come out on the bins and the carrier of
/// `sampling`, so each is a DFT with its own step. Bluestein's identity, a b = (a^2 + b^2 - (b - a)^2) / 2, makes that
/// a convolution with a chirp; a counts samples and b bins, both from the middle.
template <class Executor>
Tensor<cf32, 2> compress_tuned(Executor& exec, const Tensor<cf32, 2>& samples, const Tensor<float, 1>& weights,
                               index_t bins, const Sampling& sampling, const Tuning& tuning) {
  const index_t count = sampling.count;
  const index_t length = bins + static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  const auto from = [](index_t first, index_t size) { return arange<double>(size) + static_cast<double>(first); };
  const auto a = from(-(count / 2), count);
  const auto b = from(-(bins / 2), bins);
  const auto lag = from(count / 2 - bins / 2 - (count - 1), length);

  const double per_hertz_metre = -sampling.sign * 4 * std::numbers::pi / speed_of_light;
  const double bin_step = sampling.range_step * static_cast<double>(count) / static_cast<double>(bins);
  const auto centers = exec.copy(tuning.center_frequencies);
  const auto steps = exec.copy(tuning.frequency_steps);
  const auto rate = per_hertz_metre * bin_step / 2 * steps;
  const auto shift = per_hertz_metre * exec.copy(tuning.range_shifts) * (centers + steps * a);
  const auto carrier = per_hertz_metre * bin_step * (centers - sampling.center_frequency) * b;

  const auto signal = exec.eval(fft(samples * weights * astype<cf32>(expj(rate * a * a + shift)), length));
  const auto convolved = exec.eval(ifft(signal * fft(astype<cf32>(expj(-rate * lag * lag)))));
  const auto profiles = slice(convolved, range(), range(count - 1, count - 1 + bins));
  const auto unambiguous = abs(b) * steps <= speed_of_light / (4 * bin_step) * (1 + 1e-9);
  return exec.eval(profiles * astype<cf32>(expj(rate * b * b + carrier)) * astype<float>(unambiguous));
}

/// The block's range profiles. They may lie in `bytes`.
template <class Executor>
Tensor<cf32, 2> profiles_of(Executor& exec, const PulseBlock& block, const Tensor<std::uint8_t, 1>& bytes,
                            const Tensor<float, 1>& weights, index_t bins) {
  Tensor<cf32, 2> samples = samples_on(exec, block, bytes);
  if (block.sampling.domain == Domain::range) return samples;
  if (block.tuning) return compress_tuned(exec, samples, weights, bins, block.sampling, *block.tuning);
  return compress_range(exec, samples, weights, bins, block.sampling.sign);
}

}  // namespace app
