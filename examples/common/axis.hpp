/// @file
/// The axes of figures, and the round numbers along them.
#pragma once

#include <string>
#include <vector>

namespace app {

/// A quantity and the range of it that is shown. With `first == last` the data choose the range.
struct Axis {
  std::string name;
  std::string unit;  ///< Hz, s and m take the SI prefix that suits the range.
  double first = 0;  ///< At the left, or at the bottom. It may be the larger.
  double last = 0;

  /// Where a value lies: 0 at `first`, and 1 at `last`.
  double fraction(double value) const { return (value - first) / (last - first); }
};

struct Tick {
  double fraction = 0;
  std::string text;
};

struct Scale {
  std::string label;  ///< As in "Frequency (kHz)".
  std::vector<Tick> ticks;
};

/// At most `most` steps of 1, 2 or 5 times a power of ten, with the digits that tell them apart. The range must not be
/// empty.
Scale scale_of(const Axis& axis, int most);

}  // namespace app
