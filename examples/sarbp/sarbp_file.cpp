// The `.sarbp` format: a header of 256 bytes, then one record of fixed length for each pulse.
#include <bit>
#include <cmath>
#include <utility>

#include "dsl/executors.hpp"
#include "sarbp/pulses.hpp"

namespace app {
namespace {

static_assert(std::endian::native == std::endian::little, "the structs below are read straight from the file");

struct Header {
  char signature[5];
  std::uint8_t version[3];
  std::uint32_t pulses, samples, columns, rows;
  double center_frequency, range_step, bandwidth, nominal_pixel_size;
  double x0, y0, z0, dx, dy;
  std::uint32_t flags;
  std::int32_t sign;
  std::uint32_t source_samples, prefix_bytes;
  double pulse_rate, grazing_angle;
  char reserved[128];
};
static_assert(sizeof(Header) == 256);

/// What comes ahead of a pulse's samples. The short form ends before the gain.
struct Prefix {
  double position[3];
  double reference_range;
  double arrival_times[2];
  double gain = 1;
};

constexpr std::uint32_t frequency_flag = 1;
constexpr std::uint32_t int16_flag = 2;
constexpr std::uint32_t short_prefix = 48;
constexpr std::uint32_t long_prefix = sizeof(Prefix);

class SarbpFile : public PulseSource {
 public:
  explicit SarbpFile(std::unique_ptr<InputFile> file) : file_(std::move(file)) {
    file_->read(0, &header_, sizeof(Header));
    if (header_.prefix_bytes == 0) header_.prefix_bytes = short_prefix;
    check_layout();
    check_numbers();
    check_length();
  }

  index_t size() const override { return header_.pulses; }

  Sampling sampling() const override {
    return {has(frequency_flag) ? Domain::frequency : Domain::range, header_.samples, header_.center_frequency,
            header_.range_step, header_.sign};
  }

  std::optional<PixelGrid> grid() const override {
    const auto lowest = [](double start, double step, double count) {
      return start + std::fmin(step, 0) * (count - 1);
    };
    const auto pitch = [&](double step) { return step != 0 ? std::fabs(step) : header_.range_step; };
    return PixelGrid{.rows = header_.rows,
                     .columns = header_.columns,
                     .origin = {lowest(header_.x0, header_.dx, header_.columns),
                                lowest(header_.y0, header_.dy, header_.rows), header_.z0},
                     .row_step = {0, pitch(header_.dy), 0},
                     .column_step = {pitch(header_.dx), 0, 0}};
  }

  PulseBlock read(index_t first, index_t count, void* room) const override {
    // Float samples already include their gain.
    PulseBlock block{sampling(), cpu_.empty<double>({count, 3}), cpu_.empty<double>({count}),
                     has(int16_flag) ? SampleType::ci16 : SampleType::cf32, cpu_.empty<float>({count, 1})};
    const index_t row_bytes = record_bytes() - header_.prefix_bytes;
    for (index_t pulse = 0; pulse < count; ++pulse) {
      const index_t offset = index_t{sizeof(Header)} + (first + pulse) * record_bytes();
      Prefix prefix{};
      file_->read(offset, &prefix, header_.prefix_bytes);
      file_->read(offset + header_.prefix_bytes, static_cast<char*>(room) + pulse * row_bytes, row_bytes);
      for (int axis = 0; axis < 3; ++axis) block.positions(pulse, axis) = prefix.position[axis];
      block.reference_ranges(pulse) = prefix.reference_range;
      block.gains(pulse, 0) = static_cast<float>(prefix.gain);
    }
    return block;
  }

 private:
  bool has(std::uint32_t flag) const { return (header_.flags & flag) != 0; }

  index_t record_bytes() const {
    return header_.prefix_bytes + index_t{header_.samples} * index_t{has(int16_flag) ? 4 : 8};
  }

  void check_layout() const {
    if (header_.version[0] != 2 || header_.version[1] != 0 || header_.version[2] != 0) {
      file_->fail({"is a .sarbp file of version ", int{header_.version[0]}, ".", int{header_.version[1]}, ".",
                   int{header_.version[2]}, "; only 2.0.0 is supported"});
    }
    if (header_.pulses == 0) file_->fail({"has no pulses"});
    if (header_.samples == 0) file_->fail({"has no samples in a pulse"});
    if (header_.columns == 0 || header_.rows == 0) {
      file_->fail({"asks for an empty image of ", header_.columns, " x ", header_.rows, " pixels"});
    }
    if (has(int16_flag) && !has(frequency_flag)) {
      file_->fail({"has flags for int16 range profiles, which the format does not allow"});
    }
    if (header_.prefix_bytes != short_prefix && header_.prefix_bytes != long_prefix) {
      file_->fail({"has a record prefix of ", header_.prefix_bytes, " bytes; it must be 48 or 56"});
    }
    if (has(frequency_flag) && header_.source_samples != 0 && header_.source_samples != header_.samples) {
      file_->fail({"has ", header_.samples, " samples a pulse, but a source sample count of ", header_.source_samples});
    }
  }

  void check_numbers() const {
    if (header_.sign != -1 && header_.sign != 1) {
      file_->fail({"has a phase sign of ", header_.sign, "; it must be -1 or +1"});
    }
    for (const auto& [name, value] :
         {std::pair{"centre frequency", header_.center_frequency}, {"range step", header_.range_step}}) {
      if (!std::isfinite(value) || value <= 0) {
        file_->fail({"has a ", name, " of ", value, "; it must be positive and finite"});
      }
    }
    for (const double value : {header_.x0, header_.y0, header_.z0, header_.dx, header_.dy}) {
      if (!std::isfinite(value)) file_->fail({"has an image grid that is not finite"});
    }
    if ((header_.dx == 0 && header_.columns > 1) || (header_.dy == 0 && header_.rows > 1)) {
      file_->fail({"has an image grid with a pixel step of 0"});
    }
  }

  // Extra bytes count too: they mean that the header is wrong, and the records would be cut in the wrong places.
  void check_length() const {
    const index_t bytes = file_->size() - index_t{sizeof(Header)};
    if (bytes / record_bytes() < size()) {
      file_->fail({"is truncated: its header promises ", size(), " pulses of ", record_bytes(), " bytes, but it holds ",
                   bytes / record_bytes()});
    }
    if (const index_t extra = bytes - size() * record_bytes(); extra > 0) {
      file_->fail({"has ", extra, " bytes more than the ", size(), " pulses that its header describes"});
    }
  }

  std::unique_ptr<InputFile> file_;
  Header header_{};
  Host cpu_;
};

}  // namespace

std::unique_ptr<PulseSource> open_sarbp_file(std::unique_ptr<InputFile> file) {
  return std::make_unique<SarbpFile>(std::move(file));
}

}  // namespace app
