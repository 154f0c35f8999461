#include "common/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "common/png.hpp"

namespace app {
namespace {

double distance_to_segment(Point p, Point a, Point b) {
  const Point step{b.x - a.x, b.y - a.y};
  const double squared = step.x * step.x + step.y * step.y;
  const double t = squared > 0 ? std::clamp(((p.x - a.x) * step.x + (p.y - a.y) * step.y) / squared, 0.0, 1.0) : 0;
  return std::hypot(a.x + t * step.x - p.x, a.y + t * step.y - p.y);
}

/// The pixels from `first` up to `end` that are within `reach` of the span from `a` to `b`, as a half-open range.
std::array<int, 2> pixels_near(double a, double b, double reach, int first, int end) {
  const auto limited = [&](double value) { return static_cast<int>(std::clamp<double>(std::ceil(value), first, end)); };
  return {limited(std::min(a, b) - reach), limited(std::max(a, b) + reach)};
}

}  // namespace

Colour mix(Colour from, Colour to, double part) {
  for (int c = 0; c < 3; ++c) from[c] = static_cast<std::uint8_t>(std::lround(from[c] + part * (to[c] - from[c])));
  return from;
}

Canvas::Canvas(int width, int height)
    : bounds_{0, 0, width, height}, pixels_(static_cast<std::size_t>(width) * height, {255, 255, 255}) {}

Box Canvas::within_bounds(const Box& box) const {
  const int left = std::max(box.left, 0);
  const int top = std::max(box.top, 0);
  return {left, top, std::max(std::min(box.right(), bounds_.width) - left, 0),
          std::max(std::min(box.bottom(), bounds_.height) - top, 0)};
}

void Canvas::fill(const Box& box, Colour colour) {
  const Box visible = within_bounds(box);
  for (int y = visible.top; y < visible.bottom(); ++y) {
    for (int x = visible.left; x < visible.right(); ++x) pixels_[y * bounds_.width + x] = colour;
  }
}

void Canvas::draw(const std::vector<Stroke>& strokes, double thickness, Colour colour, const Box& clip) {
  const Box visible = within_bounds(clip);
  const double reach = (thickness + 1) / 2;
  std::unordered_map<int, double> covered;  // each pixel is blended once, or joints would be darker
  for (const Stroke& stroke : strokes) {
    for (std::size_t i = 0; i < stroke.size(); ++i) {
      const Point a = stroke[i > 0 ? i - 1 : 0];
      const Point b = stroke[i];
      const auto [left, right] = pixels_near(a.x, b.x, reach, visible.left, visible.right());
      const auto [top, bottom] = pixels_near(a.y, b.y, reach, visible.top, visible.bottom());
      for (int y = top; y < bottom; ++y) {
        for (int x = left; x < right; ++x) {
          const double part = reach - distance_to_segment({static_cast<double>(x), static_cast<double>(y)}, a, b);
          if (part <= 0) continue;
          double& most = covered[y * bounds_.width + x];
          most = std::clamp(part, most, 1.0);
        }
      }
    }
  }
  for (const auto& [index, part] : covered) pixels_[index] = mix(pixels_[index], colour, part);
}

void Canvas::write(std::string_view text, Point at, const TextStyle& style) {
  Lettering lettering = letter(text);
  // Whole pixels keep the upright strokes sharp.
  const double start = std::round(style.along * style.scale * lettering.width);
  const Point origin{std::round(at.x), std::round(at.y)};
  for (Stroke& stroke : lettering.strokes) {
    for (Point& point : stroke) {
      const double along = style.scale * point.x - start;
      const double up = style.scale * (point.y - capital_height / 2.0);
      point = style.upwards ? Point{origin.x - up, origin.y - along} : Point{origin.x + along, origin.y - up};
    }
  }
  draw(lettering.strokes, 1.2 * style.scale, ink, bounds_);
}

void Canvas::save(weft::OutputFile& file) const {
  write_png(file, weft::view(pixels_.front().data(), {bounds_.height, bounds_.width, 3}));
}

}  // namespace app
