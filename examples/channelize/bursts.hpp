/// @file
/// Telling from their timing which channels belong to one transmission.
#pragma once

#include <vector>

#include "channelize/survey.hpp"

namespace app {

/// The times at which some channels are loud. The tones of a keyed signal look like separate peaks in a spectrum, but
/// they and the channels between them all rise at once.
///
/// Channels are given by their place above the lowest, which may run on round the circle.
class Burst {
 public:
  Burst(const Waterfall& waterfall, const Bank& bank, index_t first_place, index_t last_place);

  /// Whether a channel is clearly louder at those times than at others. It never is if the signal is mostly on.
  bool includes(index_t place);

 private:
  index_t column_of(index_t place) const { return place % shown_ / waterfall_.channels_per_column; }
  double power(index_t line, index_t column) const;

  const Waterfall& waterfall_;
  index_t shown_;
  std::vector<index_t> loud_lines_;
  std::vector<index_t> quiet_lines_;
  index_t reach_ = 0;  // the columns to each side that are averaged in
  index_t last_column_ = -1;
  bool last_answer_ = false;
};

}  // namespace app
