// The Gotcha data set's MAT-files: a struct `data` with the phase history `fp`, the frequencies `freq` and the
// antenna's `x`, `y` and `z`. Its `r0` is left alone: in single precision it is up to 0.75 mm off, which blurs the
// image.
#include <cfloat>
#include <cmath>

#include "sarbp/mat_file.hpp"
#include "sarbp/pulses_in_memory.hpp"

namespace app {
namespace {

/// The stored frequencies are rounded to single precision, so the grid comes from its two ends.
Sampling sampling_of(const InputFile& file, const Tensor<double, 1>& frequencies) {
  const index_t count = frequencies.size();
  for (index_t k = 0; k < count; ++k) {
    if (!std::isfinite(frequencies(k))) file.fail({"freq(", k + 1, ") is not finite"});
  }
  const double first = frequencies(0);
  const double last = frequencies(count - 1);
  if (first <= 0 || last <= first) {
    file.fail({"'freq' must be positive and rising, but runs from ", first, " to ", last});
  }
  const double step = (last - first) / static_cast<double>(count - 1);
  const auto frequency = [&](index_t k) { return first + static_cast<double>(k) * step; };
  for (index_t k = 0; k < count; ++k) {
    if (std::fabs(frequencies(k) - frequency(k)) > 0.01 * step + FLT_EPSILON * last) {
      file.fail({"'freq' is not evenly spaced: freq(", k + 1, ") is ", frequencies(k), " instead of ", frequency(k)});
    }
  }
  return {Domain::frequency, count, frequency(count / 2), speed_of_light / (2 * static_cast<double>(count) * step), -1};
}

Tensor<double, 2> positions_of(const InputFile& file, const MatRecord& record) {
  const Tensor<double, 1> axes[] = {record.vector("x"), record.vector("y"), record.vector("z")};
  const index_t pulses = axes[0].size();
  if (axes[1].size() != pulses || axes[2].size() != pulses) {
    file.fail({"'x', 'y' and 'z' differ in length: ", pulses, ", ", axes[1].size(), " and ", axes[2].size()});
  }
  Host cpu;
  auto positions = cpu.empty<double>({pulses, 3});
  for (int axis = 0; axis < 3; ++axis) cpu.copy(slice(positions, range(), axis), axes[axis]);
  return positions;
}

}  // namespace

std::unique_ptr<PulseSource> open_gotcha_file(const InputFile& file) {
  const MatRecord record(file, "data", "fp");
  const Sampling sampling = sampling_of(file, record.vector("freq"));
  const Tensor<double, 2> positions = positions_of(file, record);
  const Tensor<cf32, 2> stored = record.transposed_matrix("fp");

  const Shape<2> wanted{positions.shape()[0], sampling.count};
  const Tensor<cf32, 2> samples = stored.shape() == wanted ? stored : transpose(stored);
  if (samples.shape() != wanted) {
    file.fail({"'fp' is ", stored.shape()[1], " x ", stored.shape()[0], ", but there are ", wanted[1],
               " frequencies and ", wanted[0], " positions"});
  }
  return std::make_unique<PulsesInMemory>(sampling, positions, samples);
}

}  // namespace app
