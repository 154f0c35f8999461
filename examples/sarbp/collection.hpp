/// @file
/// Any number of inputs, read as one sequence of pulses.
#pragma once

#include <string>
#include <vector>

#include "common/progress.hpp"
#include "sarbp/pulses.hpp"

namespace app {

/// The pulses of one image. Only one input is open at a time, so memory does not grow with their number.
class Collection {
 public:
  /// Opens files by their content; with none, simulates a scene. Every pulse of a source without an `Outline` is
  /// read once, so that a bad or mismatched input is refused here and not in the middle of a long run.
  Collection(std::vector<std::string> paths, Selection selection);

  index_t size() const { return static_cast<index_t>(track_.size()); }
  const Sampling& sampling() const { return sampling_; }

  /// The antenna's position at each pulse.
  const std::vector<Vec3>& track() const { return track_; }

  /// The grid that the inputs ask for, if any does. Throws if they disagree.
  std::optional<PixelGrid> grid() const;

  /// Where on Earth the inputs lie, if they say. Its area holds those of all.
  const std::optional<Site>& site() const { return site_; }

  /// The next pulses, `limit` at most, or nothing at the end.
  std::optional<PulseBlock> read(index_t limit);

 private:
  void survey(std::size_t input, Progress& progress);
  void join_site(std::size_t input, const std::optional<Outline>& outline);
  const PulseSource& open(std::size_t input);

  std::vector<std::string> paths_;
  Selection selection_;
  Sampling sampling_;
  std::optional<Site> site_;
  std::vector<Vec3> track_;
  std::vector<std::pair<std::string, PixelGrid>> grids_;

  std::unique_ptr<PulseSource> open_source_;
  std::size_t open_input_ = 0;
  std::size_t next_input_ = 0;
  index_t next_pulse_ = 0;
};

}  // namespace app
