/// @file
/// Colour pixels to draw on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "common/font.hpp"
#include "dsl/files.hpp"

namespace app {

/// Red, green and blue.
using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour ink{30, 30, 30};

/// The colour that lies this part of the way from one to the other.
Colour mix(Colour from, Colour to, double part);

/// A rectangle of pixels.
struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  int right() const { return left + width; }
  int bottom() const { return top + height; }
};

struct TextStyle {
  double along = 0.5;  ///< The part of the text that lies ahead of its position: 0 aligns it left, and 1 right.
  double scale = 1;
  bool upwards = false;
};

/// A picture that starts white. Whole coordinates are the centres of pixels, and y counts downwards.
class Canvas {
 public:
  Canvas(int width, int height);

  void fill(const Box& box, Colour colour);

  /// Draws smooth lines, as far as they lie within `clip`.
  void draw(const std::vector<Stroke>& strokes, double thickness, Colour colour, const Box& clip);

  /// Writes a line of text, with the middle of its capitals level with `at`.
  void write(std::string_view text, Point at, const TextStyle& style = {});

  /// Writes a PNG file, which the caller commits.
  void save(weft::OutputFile& file) const;

 private:
  Box within_bounds(const Box& box) const;

  Box bounds_;
  std::vector<Colour> pixels_;
};

}  // namespace app
