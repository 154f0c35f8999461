/// @file
/// The parameters that a CPHD file holds for each of its vectors, which are its pulses.
#pragma once

#include "sarbp/cphd_metadata.hpp"

namespace app {

/// Positions are in the frame of the channel's site.
struct CphdVector {
  enum class State : std::uint8_t {
    valid,
    empty,      ///< The file marks it as having no signal.
    undefined,  ///< It is not so marked, but lacks a parameter.
  };

  State state = State::valid;
  Vec3 transmitter, receiver;
  double reference_range = 0;  ///< Half the path by way of the vector's reference point.
  double time = 0;             ///< When the pulse reached the reference point. Only for a channel with a dwell.
  double first_frequency = 0;
  double frequency_step = 0;
  double gain = 1;
  weft::index_t first_in_band = 0;  ///< The samples before this one, and those from `end_of_band` on, hold no signal.
  weft::index_t end_of_band = 0;
  double range_shift = 0;  ///< To the middle of the swath, if a profile about the reference range would cut it off.

  /// The unit vector from the origin to where a single antenna would see the same.
  Vec3 look() const { return unit(unit(transmitter) + unit(receiver)); }
};

/// Reads a channel's vectors, with one call of the system for many neighbours.
class CphdVectors {
 public:
  CphdVectors(const InputFile& file, const CphdChannel& channel) : file_(&file), channel_(&channel) {}

  /// Throws if a vector with signal has impossible parameters.
  CphdVector operator[](index_t index);

 private:
  const InputFile* file_;
  const CphdChannel* channel_;
  index_t first_ = -1;
  std::string records_;
};

}  // namespace app
