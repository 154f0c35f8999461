#include "sarbp/cphd_vector.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstring>

#include "sarbp/pulses.hpp"

namespace app {
namespace {

/// Big-endian words.
class Record {
 public:
  explicit Record(const char* bytes) : bytes_(bytes) {}

  std::uint64_t word(index_t at) const {
    std::uint64_t stored = 0;
    std::memcpy(&stored, bytes_ + at, sizeof(stored));
    return __builtin_bswap64(stored);
  }

  double number(index_t at) const { return std::bit_cast<double>(word(at)); }
  Vec3 position(index_t at) const { return {number(at), number(at + 8), number(at + 16)}; }

 private:
  const char* bytes_;
};

/// Without limits, all samples count.
void find_band(CphdVector& vector, double start, double end, index_t samples) {
  constexpr double rounding = 0.01;
  const auto place = [&](double frequency) { return (frequency - vector.first_frequency) / vector.frequency_step; };
  const auto within = [&](double k) { return static_cast<index_t>(std::clamp(k, 0.0, static_cast<double>(samples))); };
  vector.first_in_band = std::isfinite(start) ? within(std::ceil(place(start) - rounding)) : 0;
  vector.end_of_band = std::isfinite(end) ? within(std::floor(place(end) + rounding) + 1) : samples;
}

/// The swath is in seconds after the echo of the reference point. A profile reaches half of 1 / step each way.
double shift_to_swath(double start, double end, double frequency_step) {
  const double shift = speed_of_light / 2 * (start + end) / 2;
  const bool cut_off = std::max(-start, end) * frequency_step > 0.5 && (end - start) * frequency_step <= 1 + 1e-9;
  return cut_off && std::isfinite(shift) ? shift : 0;
}

CphdVector decode(const InputFile& file, const CphdChannel& channel, index_t index, const Record& record) {
  const CphdFields& fields = channel.fields;
  const LocalFrame& frame = channel.site.frame;
  CphdVector vector;
  vector.transmitter = frame.local(record.position(fields.transmitter));
  vector.receiver = frame.local(record.position(fields.receiver));
  const Vec3 point = frame.local(record.position(fields.reference_point));
  const double outward = length(vector.transmitter - point);
  vector.reference_range = (outward + length(vector.receiver - point)) / 2;
  if (channel.dwell) {
    const double sent = record.number(fields.transmit_time);
    vector.time = sent + (record.number(fields.receive_time) - sent) * outward / (2 * vector.reference_range);
  }
  vector.first_frequency = record.number(fields.first_frequency);
  vector.frequency_step = record.number(fields.frequency_step);
  if (fields.gain) vector.gain = record.number(*fields.gain);

  if (!std::isfinite(vector.reference_range + vector.first_frequency + vector.frequency_step + vector.gain +
                     vector.time)) {
    vector.state = CphdVector::State::undefined;
  }
  if (fields.signal && record.word(*fields.signal) == 0) vector.state = CphdVector::State::empty;
  if (vector.state != CphdVector::State::valid) return vector;

  const auto require = [&](const char* name, double value, double least, double most) {
    if (value < least || value > most) {
      file.fail({"vector ", index, " has ", name, " = ", value, "; it must be from ", least, " to ", most});
    }
  };
  require("SC0", vector.first_frequency, 0, 1e15);
  require("SCSS", vector.frequency_step, 1e-6, 1e15);
  require("AmpSF", vector.gain, -FLT_MAX, FLT_MAX);
  require("a time", vector.time, -1e12, 1e12);
  require("a range to SRPPos", vector.reference_range, 0, 1e12);
  find_band(vector, record.number(fields.band_start), record.number(fields.band_end), channel.samples);
  if (vector.first_in_band >= vector.end_of_band) file.fail({"vector ", index, " has no sample from FX1 to FX2"});
  vector.range_shift =
      shift_to_swath(record.number(fields.swath_start), record.number(fields.swath_end), vector.frequency_step);
  require("a range from SRPPos to the swath", vector.range_shift, -1e12, 1e12);
  return vector;
}

}  // namespace

CphdVector CphdVectors::operator[](index_t index) {
  const index_t bytes = channel_->record_bytes;
  const index_t at_once = std::max<index_t>((index_t{1} << 16) / bytes, 1);
  if (const index_t first = index / at_once * at_once; first != first_) {
    records_ = file_->peek(channel_->records_offset + first * bytes, at_once * bytes);
    first_ = first;
  }
  return decode(*file_, *channel_, index, Record(&records_[(index - first_) * bytes]));
}

}  // namespace app
