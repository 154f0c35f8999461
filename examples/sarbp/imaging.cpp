// The signal processing. It is written once, and `weft_sources` compiles it for the CPU and for the GPU.
#include "sarbp/imaging.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/progress.hpp"
#include "common/text.hpp"
#include "weft.hpp"

namespace app {
namespace {

constexpr index_t most_bins = index_t{1} << 27;

/// The length of a range profile: the first power of two that oversamples enough.
index_t profile_bins(const Sampling& sampling, double upsampling) {
  if (sampling.domain == Domain::range || upsampling == 1) return sampling.count;
  const double least = std::ceil(upsampling * static_cast<double>(sampling.count));
  return static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

SarParams backprojection_params(const Sampling& sampling, index_t bins, const ImagingOptions& options) {
  const auto count = static_cast<double>(sampling.count);
  return {.center_frequency = sampling.center_frequency,
          .bin_step = sampling.range_step * count / static_cast<double>(bins),
          .zero_bin = sampling.domain == Domain::range ? (count - 1) / 2 : std::floor(static_cast<double>(bins) / 2),
          .phase_sign = -sampling.sign,
          .precision = options.all_double ? SarPrecision::all_double : SarPrecision::mixed};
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
  if (const auto* packed = std::get_if<PackedSamples>(&block.samples)) {
    return exec.eval(exec.copy(packed->values) * exec.copy(packed->gains));
  }
  return exec.copy(std::get<Tensor<cf32, 2>>(block.samples));
}

/// Turns each row of frequency samples into a profile of `bins` ranges, with zero range in the middle.
template <class Executor>
Tensor<cf32, 2> compress_range(Executor& exec, const Tensor<cf32, 2>& samples, const Tensor<float, 1>& weights,
                               index_t bins, int sign) {
  const index_t count = weights.size();
  const auto padded = pad(samples * weights, {{0, 0}, {0, bins - count}});
  const auto spectrum = roll(padded, -(count / 2), -1);  // the centre frequency goes to index 0
  return sign < 0 ? exec.eval(fftshift(ifft(spectrum, bins, -1, Norm::forward), -1))
                  : exec.eval(fftshift(fft(spectrum, bins, -1, Norm::backward), -1));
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

    const Sampling& sampling = block->sampling;
    const auto profiles =
        sampling.domain == Domain::range ? samples : compress_range(exec, samples, weights, bins, sampling.sign);
    exec.assign(image, image + sar_bp(profiles, exec.copy(block->positions), exec.copy(block->reference_ranges), grid,
                                      backprojection_params(sampling, bins, options)));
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
