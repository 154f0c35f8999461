// One channel of a CPHD file as pulses. Opening it reads the vectors' parameters, and none of their samples.
#include <algorithm>
#include <bit>
#include <numbers>
#include <span>

#include "common/text.hpp"
#include "dsl/executors.hpp"
#include "sarbp/cphd_vector.hpp"
#include "sarbp/pulses.hpp"

namespace app {
namespace {

static_assert(std::endian::native == std::endian::little, "the file is big-endian, and its bytes are always swapped");

constexpr double widest_spread = 256;
constexpr double negligible_spread = 1.1;     // not worth profiles of twice the length
constexpr double negligible_detuning = 3e-6;  // of a frequency step: 1e-5 radians at the ends of a profile

struct Interval {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void include(double value) { *this = {std::min(least, value), std::max(most, value)}; }
  double width() const { return most - least; }
};

float swapped(float x) { return std::bit_cast<float>(__builtin_bswap32(std::bit_cast<std::uint32_t>(x))); }
std::int16_t swapped(std::int16_t x) { return static_cast<std::int16_t>(__builtin_bswap16(x)); }
std::int8_t swapped(std::int8_t x) { return x; }

/// Returns whether the results are finite.
bool scale(std::span<cf32> samples, float gain) {
  unsigned faults = 0;
  for (cf32& sample : samples) {
    sample = {gain * sample.re, gain * sample.im};
    faults |= fault_in(sample);
  }
  return faults == 0;
}

class CphdFile : public PulseSource {
 public:
  CphdFile(std::unique_ptr<InputFile> file, const Selection& selection)
      : file_(std::move(file)), channel_(read_cphd_channel(*file_, selection)) {
    keep_valid(selection.first_vector, selection.end_vector.value_or(channel_.vectors));
    if (selection.aperture) narrow_to(*selection.aperture * std::numbers::pi / 180);
    crop_to_band();
    choose_sampling();
    if (channel_.dwell && !channel_.dwell->is_constant()) follow_dwell(*channel_.dwell);
  }

  index_t size() const override { return std::ssize(kept_); }
  Sampling sampling() const override { return sampling_; }

  std::optional<Outline> outline() const override {
    Outline outline{channel_.site, {}, {}};
    // The resolution comes from one point's aperture, which in a strip is a small part of the track.
    std::vector<Vec3> unlit;
    const TimeSpan<double> lit =
        dwell_ ? dwell_->law.at(channel_.site.middle()) : TimeSpan<double>{-HUGE_VAL, HUGE_VAL};
    for_each_kept([&](const CphdVector& vector) {
      (lit.holds({vector.time, vector.time}) ? outline.track : unlit)
          .push_back((length(vector.transmitter) + length(vector.receiver)) / 2 * vector.look());
    });
    if (outline.track.size() < 2) outline.track.insert(outline.track.end(), unlit.begin(), unlit.end());
    if (undefined_ > 0) outline.warning = text("vectors left out for parameters that are not finite: ", undefined_);
    return outline;
  }

  std::shared_ptr<const Dwell> dwell() const override { return dwell_; }

  PulseBlock read(index_t first, index_t count, void* room) const override {
    if (channel_.format == SampleType::cf32) return read_vectors(first, count, static_cast<cf32*>(room));
    if (channel_.format == SampleType::ci16) return read_vectors(first, count, static_cast<ci16*>(room));
    return read_vectors(first, count, static_cast<ci8*>(room));
  }

 private:
  /// Parameters are read again each time, so that a long collection needs hardly more memory than a short one.
  template <class Visit>
  void for_each_kept(const Visit& visit) const {
    CphdVectors vectors(*file_, channel_);
    for (const index_t index : kept_) visit(vectors[index]);
  }

  double center_frequency_of(const CphdVector& vector) const {
    const index_t middle = first_sample_ + sampling_.count / 2;
    return vector.first_frequency + static_cast<double>(middle) * vector.frequency_step;
  }

  void keep_valid(index_t first, index_t end) {
    if (first >= channel_.vectors || end > channel_.vectors) {
      file_->fail({"has ", channel_.vectors, " vectors, and --vectors reaches past them"});
    }
    // A dwell that is the same everywhere only selects vectors.
    const bool fixed = channel_.dwell && channel_.dwell->is_constant();
    const TimeSpan<double> lit = fixed ? channel_.dwell->at({}) : TimeSpan<double>{-HUGE_VAL, HUGE_VAL};
    CphdVectors vectors(*file_, channel_);
    bool any_valid = false;
    for (index_t index = first; index < end; ++index) {
      const CphdVector vector = vectors[index];
      if (vector.state == CphdVector::State::undefined) ++undefined_;
      if (vector.state != CphdVector::State::valid) continue;
      any_valid = true;
      if (lit.holds({vector.time, vector.time})) kept_.push_back(index);
    }
    if (kept_.empty()) {
      file_->fail({"has no valid vector from ", first, " to ", end - 1,
                   any_valid ? " within its dwell time; --dwell none takes them all" : ""});
    }
  }

  void follow_dwell(const DwellLaw& law) {
    std::vector<double> times;
    for_each_kept([&](const CphdVector& vector) { times.push_back(vector.time); });
    const TimeSpan<double> typical = law.at(channel_.site.middle());
    dwell_ = std::make_shared<Dwell>(law, times, typical.end - typical.start);
  }

  /// Keeps the run of vectors that look from within half the angle of the middle one.
  void narrow_to(double angle) {
    const auto middle = kept_.begin() + size() / 2;
    CphdVectors vectors(*file_, channel_);
    const Vec3 axis = vectors[*middle].look();
    const auto outside = [&](index_t index) { return length(vectors[index].look() - axis) > 2 * std::sin(angle / 4); };
    kept_ = {std::find_if(std::reverse_iterator(middle), kept_.rend(), outside).base(),
             std::find_if(middle + 1, kept_.end(), outside)};
  }

  /// Drops the guard samples, so that the window spans the signal.
  void crop_to_band() {
    first_sample_ = channel_.samples;
    index_t end = 0;
    for_each_kept([&](const CphdVector& vector) {
      first_sample_ = std::min(first_sample_, vector.first_in_band);
      end = std::max(end, vector.end_of_band);
    });
    sampling_.count = end - first_sample_;
  }

  /// The finest step gives the longest profile, which holds all the others.
  void choose_sampling() {
    Interval centers;
    Interval steps;
    for_each_kept([&](const CphdVector& vector) {
      centers.include(center_frequency_of(vector));
      steps.include(vector.frequency_step);
      tuned_ |= vector.range_shift != 0;
    });
    const auto count = static_cast<double>(sampling_.count);
    tuned_ |= centers.width() + count / 2 * steps.width() > negligible_detuning * steps.least;
    const double spread = (centers.width() + count * steps.most) / (count * steps.least);
    if (spread > widest_spread) {
      file_->fail({"has vectors whose SC0 and SCSS spread over ", spread, " times the band of one; the limit is ",
                   widest_spread});
    }
    sampling_.center_frequency = (centers.least + centers.most) / 2;
    sampling_.range_step = speed_of_light / (2 * count * steps.least);
    sampling_.sign = channel_.sign;
    sampling_.spread = spread > negligible_spread ? spread : 1;
  }

  template <class Sample>
  void read_samples(index_t index, const CphdVector& vector, std::span<Sample> row) const {
    constexpr index_t bytes = sizeof(Sample);
    file_->read(channel_.signal_offset + (index * channel_.samples + first_sample_) * bytes, row.data(),
                std::ssize(row) * bytes);
    for (Sample& sample : row) sample = {swapped(sample.re), swapped(sample.im)};
    const auto place = [&](index_t k) {
      return row.begin() + std::clamp<index_t>(k - first_sample_, 0, std::ssize(row));
    };
    std::fill(row.begin(), place(vector.first_in_band), Sample{});
    std::fill(place(vector.end_of_band), row.end(), Sample{});
    if constexpr (std::is_same_v<Sample, cf32>) {
      if (!scale(row, static_cast<float>(vector.gain)))
        file_->fail({"vector ", index, " has a sample that is not finite"});
    }
  }

  template <class Sample>
  PulseBlock read_vectors(index_t first, index_t count, Sample* samples) const {
    const auto table = [&](index_t columns) { return cpu_.empty<double>({count, columns}); };
    const auto gains = cpu_.empty<float>({count, 1});
    const auto transmitters = table(3);
    const auto receivers = table(3);
    const auto ranges = cpu_.empty<double>({count});
    const Tuning tuning{table(1), table(1), table(1)};
    CphdVectors vectors(*file_, channel_);
    for (index_t pulse = 0; pulse < count; ++pulse) {
      const index_t index = kept_[first + pulse];
      const CphdVector vector = vectors[index];
      read_samples(index, vector, std::span(samples + pulse * sampling_.count, sampling_.count));
      for (const auto& [to, from] : {std::pair{&transmitters, vector.transmitter}, {&receivers, vector.receiver}}) {
        std::ranges::copy(std::array{from.x, from.y, from.z}, &(*to)(pulse, 0));
      }
      gains(pulse, 0) = static_cast<float>(vector.gain);
      ranges(pulse) = vector.reference_range + vector.range_shift;
      tuning.center_frequencies(pulse, 0) = center_frequency_of(vector);
      tuning.frequency_steps(pulse, 0) = vector.frequency_step;
      tuning.range_shifts(pulse, 0) = vector.range_shift;
    }

    // Even one antenna has two positions, since it moves while the pulse travels.
    return {sampling_,
            transmitters,
            ranges,
            channel_.format,
            gains,
            receivers,
            tuned_ ? std::optional(tuning) : std::nullopt};
  }

  std::unique_ptr<InputFile> file_;
  CphdChannel channel_;
  std::vector<index_t> kept_;
  index_t undefined_ = 0;
  index_t first_sample_ = 0;
  Sampling sampling_;
  bool tuned_ = false;
  std::shared_ptr<const Dwell> dwell_;
  Host cpu_;
};

}  // namespace

std::unique_ptr<PulseSource> open_cphd_file(std::unique_ptr<InputFile> file, const Selection& selection) {
  return std::make_unique<CphdFile>(std::move(file), selection);
}

}  // namespace app
