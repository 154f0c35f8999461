/// @file
/// Any number of inputs, read as one sequence of pulses.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sarbp/pulses.hpp"

namespace app {

/// Consecutive pulses of one input, which any thread can read.
struct PulseRun {
  std::shared_ptr<const PulseSource> source;
  std::string path;
  index_t first = 0;
  index_t count = 0;
  bool checks_itself = false;

  /// As `PulseSource::read`. Throws if a value is not finite.
  PulseBlock read(void* room) const;
};

/// The pulses of one image. An input stays open only while it is read, so memory does not grow with their number.
class Collection {
 public:
  /// Opens files by their content, and refuses those that do not belong together. With none, it simulates a scene.
  Collection(std::vector<std::string> paths, Selection selection);

  index_t size() const { return starts_.back(); }
  const Sampling& sampling() const { return sampling_; }

  /// The antenna's positions, from the inputs that have no grid of their own.
  const std::vector<Vec3>& track() const { return track_; }

  /// The grid that the inputs ask for, if any does. Throws if they disagree.
  std::optional<PixelGrid> grid() const;

  /// Where on Earth the inputs lie, if they say. Its area holds those of all.
  const std::optional<Site>& site() const { return site_; }

  /// What the user should know about the inputs, a line each.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// The pulses from `first` on: `most` of them, or fewer where an input ends.
  PulseRun run_at(index_t first, index_t most);

 private:
  void survey(std::size_t input);
  void read_track(std::size_t input);
  void join_site(std::size_t input, const std::optional<Outline>& outline);
  const PulseSource& open(std::size_t input);

  std::vector<std::string> paths_;
  Selection selection_;
  Sampling sampling_;
  std::optional<Site> site_;
  std::vector<Vec3> track_;
  std::vector<std::pair<std::string, PixelGrid>> grids_;
  std::vector<index_t> starts_{0};  // of each input's pulses, and then their end
  std::vector<std::string> warnings_;

  std::shared_ptr<const PulseSource> open_source_;
  std::size_t open_input_ = 0;
};

}  // namespace app
