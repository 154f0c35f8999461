/// @file
/// Radar pulses, and the interface of everything that supplies them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "dsl/files.hpp"
#include "dsl/sar.hpp"
#include "dsl/tensor.hpp"

namespace app {

using namespace weft;

inline constexpr double speed_of_light = 299792458;

enum class Domain : std::uint8_t {
  frequency,  ///< Evenly spaced, rising frequencies, which range compression turns into a profile.
  range,      ///< A finished range profile, with zero range in its middle.
};

/// What the samples of a pulse mean. A scatterer at range R adds `exp(sign * j 4 pi f R / c)` at frequency f.
struct Sampling {
  Domain domain = Domain::frequency;
  index_t count = 0;            ///< Samples in a pulse.
  double center_frequency = 0;  ///< The frequency of sample `count / 2`, in hertz.
  double range_step = 0;        ///< The step of a profile of `count` bins, in metres: c / (2 count df).
  int sign = -1;
};

/// Integer samples stay as they are until they reach the device, which halves the transfer.
struct PackedSamples {
  Tensor<ci16, 2> values;
  Tensor<float, 2> gains;  ///< Pulses x 1.
};

/// Consecutive pulses in host memory, one a row.
struct PulseBlock {
  Sampling sampling;
  Tensor<double, 2> positions;         ///< Of the antenna: x, y, z.
  Tensor<double, 1> reference_ranges;  ///< The range at which the phase is zero.
  std::variant<Tensor<cf32, 2>, PackedSamples> samples;

  index_t size() const { return positions.shape()[0]; }
};

/// A file of pulses, or a simulation.
class PulseSource {
 public:
  virtual ~PulseSource() = default;

  virtual index_t size() const = 0;
  virtual Sampling sampling() const = 0;

  /// The grid that the source asks to be imaged on, with x and y rising.
  virtual std::optional<PixelGrid> grid() const { return std::nullopt; }

  virtual PulseBlock read(index_t first, index_t count) const = 0;
};

std::unique_ptr<PulseSource> open_sarbp_file(std::unique_ptr<InputFile> file);
std::unique_ptr<PulseSource> open_gotcha_file(const InputFile& file);
std::unique_ptr<PulseSource> simulate_collection();

}  // namespace app
