#include "sarbp/collection.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/progress.hpp"
#include "common/text.hpp"
#include "sarbp/mat_file.hpp"

namespace app {
namespace {

constexpr index_t samples_read_at_once = 1 << 18;
constexpr index_t most_samples = 1 << 26;

std::unique_ptr<PulseSource> open_by_content(const std::string& path, const Selection& selection) {
  auto file = std::make_unique<InputFile>(path);
  if (file->peek(0, 4) == "CPHD") return open_cphd_file(std::move(file), selection);
  if (file->peek(0, 5) == "SARBP") return open_sarbp_file(std::move(file));
  if (is_mat_file(*file)) return open_gotcha_file(*file);
  file->fail({"is neither a .sarbp file nor a MAT-file of version 5 to 7.3 nor a CPHD file"});
}

/// Equal but for rounding to single precision.
bool agree(double a, double b, double scale) { return std::fabs(a - b) <= 1e-6 * scale; }

/// How `a` differs from `b`, or nothing.
std::string difference(const Sampling& a, const Sampling& b) {
  const auto name = [](Domain domain) { return domain == Domain::range ? "range profiles" : "frequency samples"; };
  if (a.domain != b.domain) return text(name(a.domain), " against ", name(b.domain));
  if (a.count != b.count) return text(a.count, " samples a pulse against ", b.count);
  if (a.sign != b.sign) return text("phase sign ", a.sign, " against ", b.sign);
  if (!agree(a.center_frequency, b.center_frequency, b.center_frequency)) {
    return text("centre frequency ", a.center_frequency, " Hz against ", b.center_frequency, " Hz");
  }
  // The bandwidth is a difference of two frequencies, and inherits their rounding.
  const auto bandwidth = [](const Sampling& sampling) { return speed_of_light / (2 * sampling.range_step); };
  if (!agree(bandwidth(a), bandwidth(b), b.center_frequency)) {
    return text("range step ", a.range_step, " m against ", b.range_step, " m");
  }
  return {};
}

bool same_grid(const PixelGrid& a, const PixelGrid& b) {
  const double pitch = b.column_step.x;
  return a.rows == b.rows && a.columns == b.columns && agree(a.column_step.x, b.column_step.x, pitch) &&
         agree(a.row_step.y, b.row_step.y, pitch) && agree(a.origin.x, b.origin.x, pitch) &&
         agree(a.origin.y, b.origin.y, pitch) && agree(a.origin.z, b.origin.z, pitch);
}

/// The part of a pulse that holds a NaN or an infinity, or null.
const char* part_not_finite(const PulseBlock& block, const void* samples, index_t pulse) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::isfinite(block.positions(pulse, axis))) return "an antenna position";
  }
  if (!std::isfinite(block.reference_ranges(pulse))) return "a reference range";
  if (block.type != SampleType::cf32) return std::isfinite(block.gains(pulse, 0)) ? nullptr : "a gain";
  const cf32* const row = static_cast<const cf32*>(samples) + pulse * block.sampling.count;
  unsigned faults = 0;
  for (index_t k = 0; k < block.sampling.count; ++k) faults |= fault_in(row[k]);
  return faults == 0 ? nullptr : "a sample";
}

}  // namespace

PulseBlock PulseRun::read(void* room) const {
  PulseBlock block = source->read(first, count, room);
  for (index_t pulse = 0; pulse < count && !checks_itself; ++pulse) {
    if (const char* part = part_not_finite(block, room, pulse)) {
      refuse(path, ": pulse ", first + pulse + 1, " of ", source->size(), " has ", part, " that is not finite");
    }
  }
  return block;
}

Collection::Collection(std::vector<std::string> paths, Selection selection)
    : paths_(std::move(paths)), selection_(std::move(selection)) {
  if (paths_.empty()) {
    paths_ = {"the simulation"};
    open_source_ = simulate_collection();
  }
  Progress progress("checking");
  for (std::size_t input = 0; input < paths_.size(); ++input) {
    progress.update(static_cast<double>(input), static_cast<double>(paths_.size()));
    survey(input);
  }
}

void Collection::survey(std::size_t input) {
  const std::string& path = paths_[input];
  const PulseSource& source = open(input);
  const Sampling sampling = source.sampling();
  if (sampling.count > most_samples) {
    refuse(path, ": has ", sampling.count, " samples a pulse; the limit is ", most_samples);
  }
  if (input == 0) sampling_ = sampling;
  if (const std::string cause = difference(sampling, sampling_); !cause.empty()) {
    refuse(path, ": is not from the same collection as ", paths_.front(), ": ", cause);
  }
  if (const auto grid = source.grid()) grids_.emplace_back(path, *grid);
  sampling_.spread = std::max(sampling_.spread, sampling.spread);
  starts_.push_back(size() + source.size());

  const std::optional<Outline> outline = source.outline();
  join_site(input, outline);
  if (outline) {
    if (!outline->warning.empty()) warnings_.push_back(path + ": " + outline->warning);
    track_.insert(track_.end(), outline->track.begin(), outline->track.end());
    return;
  }
  if (selection_ != Selection{}) {
    refuse(path, ": is not a CPHD file, which --channel, --vectors, --aperture and --dwell need");
  }
  if (!source.grid()) read_track(input);
}

void Collection::read_track(std::size_t input) {
  const index_t step = std::max<index_t>(samples_read_at_once / sampling_.count, 1);
  std::vector<cf32> room(step * sampling_.count);
  for (index_t first = starts_[input]; first < starts_[input + 1]; first += step) {
    const PulseBlock block = run_at(first, step).read(room.data());
    for (index_t pulse = 0; pulse < block.size(); ++pulse) {
      track_.push_back({block.positions(pulse, 0), block.positions(pulse, 1), block.positions(pulse, 2)});
    }
  }
}

void Collection::join_site(std::size_t input, const std::optional<Outline>& outline) {
  if (input == 0 && outline) site_ = outline->site;
  if (!outline && !site_) return;
  if (!outline || !site_ || length(outline->site.frame.origin - site_->frame.origin) > 1e-6 ||
      length(outline->site.frame.z - site_->frame.z) > 1e-12) {
    refuse(paths_[input], ": is not from the same collection as ", paths_.front(), ": their image planes differ");
  }
  site_->include(outline->site.south_west);
  site_->include(outline->site.north_east);
}

const PulseSource& Collection::open(std::size_t input) {
  if (!open_source_ || input != open_input_) {
    open_source_.reset();
    open_source_ = open_by_content(paths_[input], selection_);
    open_input_ = input;
  }
  return *open_source_;
}

std::optional<PixelGrid> Collection::grid() const {
  if (grids_.empty()) return std::nullopt;
  const auto& [first_path, first_grid] = grids_.front();
  for (const auto& [path, grid] : grids_) {
    if (!same_grid(grid, first_grid)) {
      refuse(path, ": has another image grid than ", first_path, "; choose one with --size, --spacing and --center");
    }
  }
  return first_grid;
}

PulseRun Collection::run_at(index_t first, index_t most) {
  const std::size_t input = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
  const PulseSource& source = open(input);
  if (source.size() != starts_[input + 1] - starts_[input] || source.sampling().count != sampling_.count) {
    refuse(paths_[input], ": changed while it was being read");
  }
  return {open_source_, paths_[input], first - starts_[input], std::min(most, starts_[input + 1] - first),
          site_.has_value()};
}

}  // namespace app
