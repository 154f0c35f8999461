// The signal processing. It is written once, and `weft_sources` compiles it for the CPU and for the GPU.
#include "sarbp/imaging.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "common/progress.hpp"
#include "common/text.hpp"
#include "weft.hpp"

namespace app {
namespace {

constexpr index_t most_bins = index_t{1} << 27;

/// The length of a range profile: the first power of two that oversamples enough.
index_t profile_bins(const Sampling& sampling, double upsampling) {
  if (sampling.domain == Domain::range || upsampling * sampling.spread == 1) return sampling.count;
  const double least = std::ceil(upsampling * sampling.spread * static_cast<double>(sampling.count));
  return static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

SarParams backprojection_params(const Sampling& sampling, index_t bins, const ImagingOptions& options) {
  const auto count = static_cast<double>(sampling.count);
  return {.center_frequency = sampling.center_frequency,
          .bin_step = sampling.range_step * count / static_cast<double>(bins),
          .zero_bin = sampling.domain == Domain::range ? (count - 1) / 2 : std::floor(static_cast<double>(bins) / 2),
          .phase_sign = -sampling.sign,
          .precision = options.precision};
}

/// The window, divided by its length so that brightness does not depend on the number of samples.
template <class Executor>
Tensor<float, 1> weights_on(Executor& exec, index_t count, bool hamming_window) {
  const float scale = 1 / static_cast<float>(count);
  return hamming_window ? exec.eval(scale * hamming<float>(count)) : exec.eval(scale * ones<float>({count}));
}

/// The block's samples as complex floats in the executor's memory.
template <class Executor>
Tensor<cf32, 2> samples_on(Executor& exec, const PulseBlock& block) {
  const auto unpack = [&](const auto& packed) { return exec.eval(exec.copy(packed.values) * exec.copy(packed.gains)); };
  if (const auto* packed = std::get_if<PackedSamples<ci16>>(&block.samples)) return unpack(*packed);
  if (const auto* packed = std::get_if<PackedSamples<ci8>>(&block.samples)) return unpack(*packed);
  return exec.copy(std::get<Tensor<cf32, 2>>(block.samples));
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

template <class Executor>
Tensor<cf32, 2> profiles_of(Executor& exec, const PulseBlock& block, const Tensor<cf32, 2>& samples,
                            const Tensor<float, 1>& weights, index_t bins) {
  if (block.sampling.domain == Domain::range) return samples;
  if (block.tuning) return compress_tuned(exec, samples, weights, bins, block.sampling, *block.tuning);
  return compress_range(exec, samples, weights, bins, block.sampling.sign);
}

/// Limits on one block of pulses: the first bounds memory, and the second keeps the progress bar moving.
struct BlockLimits {
  index_t bins;
  index_t backprojections;

  index_t pulses(index_t profile_bins, index_t pixels) const {
    constexpr index_t worth_a_pass_over_the_image = 64;
    const index_t by_time = std::max(backprojections / pixels, worth_a_pass_over_the_image);
    return std::max<index_t>(std::min(bins / profile_bins, by_time), 1);
  }
};

constexpr BlockLimits cpu_limits{.bins = index_t{1} << 21, .backprojections = index_t{1} << 29};
constexpr BlockLimits gpu_limits{.bins = index_t{1} << 25, .backprojections = index_t{1} << 38};

template <class Executor>
FormedImage form_on(Executor exec, const char* device, BlockLimits limits, Collection& collection,
                    const PixelGrid& grid, const ImagingOptions& options) {
  const index_t bins = profile_bins(collection.sampling(), options.upsampling);
  const auto weights = weights_on(exec, collection.sampling().count, options.hamming_window);
  const auto image = exec.eval(zeros<cf32>({grid.rows, grid.columns}));

  Progress progress("imaging");
  index_t pulses_done = 0;
  while (const auto block = collection.read(limits.pulses(bins, image.size()))) {
    const auto samples = samples_on(exec, *block);
    exec.sync();  // a GPU worked on the last block while this one was being read
    progress.update(static_cast<double>(pulses_done), static_cast<double>(collection.size()));

    const auto profiles = profiles_of(exec, *block, samples, weights, bins);
    const auto positions = exec.copy(block->positions);
    const auto ranges = exec.copy(block->reference_ranges);
    const SarParams params = backprojection_params(block->sampling, bins, options);
    if (block->receivers) {
      exec.assign(image,
                  image + sar_bp(profiles, bistatic(positions, exec.copy(*block->receivers)), ranges, grid, params));
    } else {
      exec.assign(image, image + sar_bp(profiles, positions, ranges, grid, params));
    }
    pulses_done += block->size();
  }
  exec.sync();
  const double seconds = progress.seconds();
  return {image.memory() == Memory::device ? Host{}.copy(image) : image, device, seconds};
}

}  // namespace

FormedImage form_image(Collection& collection, const PixelGrid& grid, const ImagingOptions& options) {
  if (const index_t bins = profile_bins(collection.sampling(), options.upsampling); bins > most_bins) {
    refuse("--upsample ", options.upsampling, " gives profiles of ", bins, " bins; the limit is ", most_bins);
  }
  if (options.device == Device::gpu || (options.device == Device::automatic && Gpu::count() > 0)) {
    return form_on(Gpu{}, "GPU", gpu_limits, collection, grid, options);
  }
  return form_on(Host{}, "CPU", cpu_limits, collection, grid, options);
}

}  // namespace app
