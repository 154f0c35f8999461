/// @file
/// Radar pulses, and the interface of everything that supplies them.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dsl/files.hpp"
#include "dsl/sar.hpp"
#include "dsl/tensor.hpp"
#include "sarbp/dwell.hpp"
#include "sarbp/earth.hpp"
#include "sarbp/selection.hpp"

namespace app {

using namespace weft;

inline constexpr double speed_of_light = 299792458;

inline Vec3 position_of(const PixelGrid& grid, index_t row, index_t column) {
  return grid.origin + static_cast<double>(row) * grid.row_step + static_cast<double>(column) * grid.column_step;
}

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
  double spread = 1;  ///< The band of all pulses together, over `count df`. Above 1 only for pulses with a `Tuning`.
};

/// The frequencies of pulses that depart from their `Sampling`. Each tensor is pulses x 1.
struct Tuning {
  Tensor<double, 2> center_frequencies;  ///< Of sample `count / 2`, in hertz.
  Tensor<double, 2> frequency_steps;     ///< In hertz.
  Tensor<double, 2> range_shifts;        ///< How far the reference range lies beyond the range of zero phase.
};

/// Integer samples stay as they are until they reach the device, which shortens the transfer. The value is a sample's
/// bytes.
enum class SampleType : std::uint8_t { ci8 = 2, ci16 = 4, cf32 = 8 };

/// 1 unless the sample is finite. It has no branch, so that loops over it vectorise.
inline unsigned fault_in(cf32 sample) {
  return (std::fabs(sample.re) <= FLT_MAX ? 0U : 1U) | (std::fabs(sample.im) <= FLT_MAX ? 0U : 1U);
}

/// All about consecutive pulses but their samples, in host memory, one pulse a row.
struct PulseBlock {
  Sampling sampling;
  Tensor<double, 2> positions;         ///< Of the transmitter: x, y, z.
  Tensor<double, 1> reference_ranges;  ///< The range at which the phase is zero.
  SampleType type = SampleType::cf32;
  Tensor<float, 2> gains{};                                   ///< Pulses x 1, for integer samples.
  std::optional<Tensor<double, 2>> receivers = std::nullopt;  ///< If they differ from `positions`.
  std::optional<Tuning> tuning = std::nullopt;

  index_t size() const { return positions.shape()[0]; }
  index_t sample_bytes() const { return size() * sampling.count * static_cast<index_t>(type); }
};

/// What a satellite's file tells without a pass over its samples.
struct Outline {
  Site site;
  std::vector<Vec3> track;  ///< Where a single antenna would see the same, for the pulses that lit the middle.
  std::string warning;
};

/// A file of pulses, or a simulation.
class PulseSource {
 public:
  virtual ~PulseSource() = default;

  virtual index_t size() const = 0;
  virtual Sampling sampling() const = 0;

  /// The grid that the source asks to be imaged on, with x and y rising.
  virtual std::optional<PixelGrid> grid() const { return std::nullopt; }

  /// The `read` of a source that has one refuses values that are not finite.
  virtual std::optional<Outline> outline() const { return std::nullopt; }

  /// Null if every pulse lit the whole scene.
  virtual std::shared_ptr<const Dwell> dwell() const { return nullptr; }

  /// Stores the samples in `room`, densely and in the host's byte order. It has space for them as `cf32`.
  /// Several threads may read at once.
  virtual PulseBlock read(index_t first, index_t count, void* room) const = 0;
};

std::unique_ptr<PulseSource> open_sarbp_file(std::unique_ptr<InputFile> file);
std::unique_ptr<PulseSource> open_cphd_file(std::unique_ptr<InputFile> file, const Selection& selection);
std::unique_ptr<PulseSource> open_gotcha_file(const InputFile& file);
std::unique_ptr<PulseSource> simulate_collection();

}  // namespace app
