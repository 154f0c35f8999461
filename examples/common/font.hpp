/// @file
/// A font of pen strokes, so that pictures need no font file.
#pragma once

#include <string_view>
#include <vector>

namespace app {

struct Point {
  double x = 0;
  double y = 0;
};

/// Points joined by straight lines. A single point is a dot.
using Stroke = std::vector<Point>;

/// The height of a capital letter, in the font's units.
inline constexpr int capital_height = 10;

/// A line of text that starts at x = 0, with y rising from the baseline.
struct Lettering {
  std::vector<Stroke> strokes;
  int width = 0;
};

/// Any character of UTF-8 `text` that is not printable ASCII becomes a question mark.
Lettering letter(std::string_view text);

}  // namespace app
