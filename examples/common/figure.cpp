#include "common/figure.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/canvas.hpp"
#include "common/text.hpp"

namespace app {
namespace {

using weft::index_t;

constexpr int right_margin = 120;
constexpr int bottom_margin = 52;
constexpr int tick_length = 5;
constexpr int text_gap = 5;
constexpr int pixels_per_x_step = 64;
constexpr int pixels_per_y_step = 32;

constexpr Colour grid_colour{228, 228, 228};
constexpr Colour missing_colour{150, 150, 150};
constexpr Colour curve_colours[] = {{20, 100, 180}, {230, 120, 20}, {30, 150, 90}, {200, 50, 70}, {130, 90, 180}};
/// Brightness rises steadily along these, so that the order survives printing in grey.
constexpr Colour heat_colours[] = {{4, 4, 20},    {36, 20, 90},   {100, 28, 125}, {165, 45, 110},
                                   {220, 80, 65}, {248, 140, 30}, {250, 205, 70}, {255, 255, 205}};

Colour heat(double fraction) {
  if (std::isnan(fraction)) return missing_colour;
  constexpr int steps = std::size(heat_colours) - 1;
  const double position = std::clamp(fraction, 0.0, 1.0) * steps;
  const int below = std::min(static_cast<int>(position), steps - 1);
  return mix(heat_colours[below], heat_colours[below + 1], position - below);
}

/// The range of the finite values that it has seen.
class Range {
 public:
  void include(double value) {
    if (!std::isfinite(value)) return;
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }

  /// `axis`, with this range if it has none, widened at each end by a part of itself.
  Axis complete(Axis axis, double widening = 0) const {
    if (axis.first != axis.last && std::isfinite(axis.last - axis.first)) return axis;
    const auto [low, high] = low_ <= high_ ? std::pair(low_, high_) : std::pair(0.0, 0.0);
    const double room = low < high ? widening * (high - low) : (low == 0 ? 1 : std::abs(low) / 10);
    axis.first = low - room;
    axis.last = high + room;
    return axis;
  }

 private:
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

Axis counting(const Axis& axis, index_t cells) {
  Range range;
  range.include(-0.5);
  range.include(static_cast<double>(cells) - 0.5);
  return range.complete(axis);
}

Point position(const Box& box, double across, double up) {
  return {box.left - 0.5 + across * box.width, box.bottom() - 0.5 - up * box.height};
}

Point pixel(int x, int y) { return {static_cast<double>(x), static_cast<double>(y)}; }

void draw_outline(Canvas& canvas, const Box& box) {
  canvas.fill({box.left - 1, box.top - 1, box.width + 2, box.height + 2}, ink);
}

/// Ticks, numbers and the label beside a box: to the left for `side` -1, and to the right for 1.
void draw_upright_axis(Canvas& canvas, const Box& box, const Axis& axis, int side) {
  const Scale scale = scale_of(axis, std::min(box.height / pixels_per_y_step, 10));
  const int text_x = (side < 0 ? box.left - 1 : box.right()) + side * (tick_length + text_gap);
  int widest = 0;
  for (const Tick& tick : scale.ticks) {
    const auto y = static_cast<int>(std::floor(position(box, 0, tick.fraction).y + 0.25));
    canvas.fill({side < 0 ? box.left - 1 - tick_length : box.right() + 1, y, tick_length, 1}, ink);
    if (side < 0) canvas.fill({box.left, y, box.width, y >= box.top ? 1 : 0}, grid_colour);
    canvas.write(tick.text, pixel(text_x, y), {.along = side < 0 ? 1.0 : 0.0});
    widest = std::max(widest, letter(tick.text).width);
  }
  canvas.write(scale.label, pixel(text_x + side * (widest + 18), box.top + box.height / 2), {.upwards = true});
}

/// A panel's title, both axes, and a grid for its content to cover.
void draw_frame(Canvas& canvas, const Box& box, const std::string& title, const Axis& x, const Axis& y) {
  draw_outline(canvas, box);
  canvas.fill(box, {255, 255, 255});
  const int middle = box.left + box.width / 2;
  const double fitting_scale = static_cast<double>(box.width + left_margin) / std::max(letter(title).width, 1);
  canvas.write(title, pixel(middle, box.top - top_margin / 2), {.scale = std::min(1.2, fitting_scale)});
  draw_upright_axis(canvas, box, y, -1);
  int widest = 0;
  for (const Tick& tick : scale_of(x, box.width / pixels_per_x_step).ticks)
    widest = std::max(widest, letter(tick.text).width);
  const Scale scale = scale_of(x, box.width / std::max(pixels_per_x_step, widest + 4 * text_gap));
  for (const Tick& tick : scale.ticks) {
    const auto at = static_cast<int>(std::floor(position(box, tick.fraction, 0).x + 0.25));
    canvas.fill({at, box.bottom() + 1, 1, tick_length}, ink);
    canvas.fill({at, box.top, at >= box.left ? 1 : 0, box.height}, grid_colour);
    canvas.write(tick.text, pixel(at, box.bottom() + tick_length + text_gap + capital_height / 2));
  }
  canvas.write(scale.label, pixel(middle, box.bottom() + bottom_margin - 14));
}

/// The cells that a pixel shows, as a half-open range: those whose centres it holds, or else the one under its own.
std::array<index_t, 2> cells_of(index_t pixel, index_t pixels, index_t cells) {
  const index_t nearest = (2 * pixel + 1) * cells / (2 * pixels);
  if (cells <= pixels) return {nearest, std::min(nearest + 1, cells)};
  return {(2 * pixel * cells + pixels) / (2 * pixels), (2 * (pixel + 1) * cells + pixels) / (2 * pixels)};
}

void draw(Canvas& canvas, const Box& box, const HeatMap& map) {
  if (map.values.memory() == weft::Memory::device) refuse("write_figure: a heat map's values must be in host memory");
  const auto [rows, columns] = map.values.shape();
  const auto [row_stride, column_stride] = map.values.strides();
  const float* const values = map.values.data();
  std::vector<float> shown;
  Range range;
  for (int y = 0; y < box.height; ++y) {
    const auto [first_row, end_row] = cells_of(y, box.height, rows);
    for (int x = 0; x < box.width; ++x) {
      const auto [first_column, end_column] = cells_of(x, box.width, columns);
      float largest = std::numeric_limits<float>::quiet_NaN();
      for (index_t i = first_row; i < end_row; ++i) {
        for (index_t j = first_column; j < end_column; ++j)
          largest = std::fmax(largest, values[i * row_stride + j * column_stride]);
      }
      range.include(shown.emplace_back(largest));
    }
  }

  const Axis colour = range.complete(map.colour);
  const Box bar{box.right() + 16, box.top, 16, box.height};
  draw_frame(canvas, box, map.title, counting(map.x, columns), counting(map.y, rows));
  draw_outline(canvas, bar);
  draw_upright_axis(canvas, bar, colour, 1);
  for (int y = 0; y < box.height; ++y) {
    const int row = box.bottom() - 1 - y;
    canvas.fill({bar.left, row, bar.width, 1}, heat((y + 0.5) / box.height));
    for (int x = 0; x < box.width; ++x)
      canvas.fill({box.left + x, row, 1, 1}, heat(colour.fraction(shown[y * box.width + x])));
  }
}

/// Adds a point. Of a run within one column of pixels it keeps the ends and the extremes, which look the same.
void extend(Stroke& stroke, Point point) {
  constexpr int kept = 4;
  const auto in_column = [&](Point other) { return std::round(other.x) == std::round(point.x); };
  if (std::ssize(stroke) < kept || !std::all_of(stroke.end() - kept, stroke.end(), in_column))
    return stroke.push_back(point);
  std::sort(stroke.end() - (kept - 1), stroke.end(), [](Point a, Point b) { return a.y < b.y; });
  stroke.end()[-2] = stroke.back();
  stroke.back() = point;
}

std::vector<Stroke> strokes_of(const Curve& curve, const Box& box, const Axis& x, const Axis& y) {
  std::vector<Stroke> strokes(1);
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    const Point point = position(box, x.fraction(curve.x[i]), y.fraction(curve.y[i]));
    const bool finite = std::isfinite(point.x + point.y);
    if (finite) extend(strokes.back(), point);
    if (!finite || curve.dots) strokes.emplace_back();
  }
  return strokes;
}

void draw(Canvas& canvas, const Box& box, const LinePlot& plot) {
  Range across;
  Range up;
  for (const Curve& curve : plot.curves) {
    if (curve.x.size() != curve.y.size())
      refuse("write_figure: a curve has ", curve.x.size(), " x values but ", curve.y.size(), " y values");
    for (const double value : curve.x) across.include(value);
    for (const double value : curve.y) up.include(value);
  }
  const Axis x = across.complete(plot.x);
  const Axis y = up.complete(plot.y, 0.05);
  draw_frame(canvas, box, plot.title, x, y);

  const Box legend{box.right() + 8, box.top, right_margin, box.height};
  int line = legend.top + capital_height;
  for (std::size_t i = 0; i < plot.curves.size(); ++i) {
    const Curve& curve = plot.curves[i];
    const Colour colour = curve_colours[i % std::size(curve_colours)];
    canvas.draw(strokes_of(curve, box, x, y), curve.dots ? 5 : 1.4, colour, box);
    if (curve.name.empty()) continue;
    const Stroke sample{pixel(legend.left + (curve.dots ? 7 : 2), line),
                        pixel(legend.left + (curve.dots ? 7 : 12), line)};
    canvas.draw({sample}, curve.dots ? 5 : 3, colour, legend);
    canvas.write(curve.name, pixel(legend.left + 19, line), {.along = 0});
    line += 2 * capital_height;
  }
}

int height_of(const Panel& panel) {
  return std::holds_alternative<HeatMap>(panel) ? heat_map_height : line_plot_height;
}

}  // namespace

void write_figure(weft::OutputFile& file, const std::vector<Panel>& panels) {
  int height = text_gap;
  for (const Panel& panel : panels) height += top_margin + height_of(panel) + bottom_margin;
  Canvas canvas(left_margin + panel_width + right_margin, height);
  int top = 0;
  for (const Panel& panel : panels) {
    const Box box{left_margin, top + top_margin, panel_width, height_of(panel)};
    std::visit([&](const auto& content) { draw(canvas, box, content); }, panel);
    top = box.bottom() + bottom_margin;
  }
  canvas.save(file);
}

}  // namespace app
