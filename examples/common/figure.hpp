/// @file
/// Heat maps and line plots with labelled axes, as PNG files.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "common/axis.hpp"
#include "dsl/files.hpp"
#include "dsl/tensor.hpp"

namespace app {

/// Where the inside of the first panel's frame starts, and its size, in pixels.
inline constexpr int left_margin = 96;
inline constexpr int top_margin = 40;
inline constexpr int panel_width = 1024;
inline constexpr int heat_map_height = 512;
inline constexpr int line_plot_height = 224;

/// A grid of values as colours. A pixel that covers several cells shows the largest, so that no peak is lost.
struct HeatMap {
  std::string title;
  Axis x;       ///< From the outer edge of the first column to that of the last. By default it counts columns.
  Axis y;       ///< The same for the rows. Row 0 is at the bottom.
  Axis colour;  ///< From dark to bright. NaN is grey.
  weft::Tensor<const float, 2> values;  ///< In host memory, with any strides.
};

/// Values that are not finite leave a gap.
struct Curve {
  std::string name;  ///< For the legend, if it is not empty.
  std::vector<double> x;
  std::vector<double> y;
  bool dots = false;  ///< Marks the points, and does not join them.
};

struct LinePlot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Curve> curves;
};

using Panel = std::variant<HeatMap, LinePlot>;

/// Draws the panels from top to bottom, with their frames in line. The caller commits the file.
void write_figure(weft::OutputFile& file, const std::vector<Panel>& panels);

/// A curve through the elements of `y`, a tensor in host memory, at x = first, first + step, and so on.
template <class T>
Curve curve_of(std::string name, double first, double step, const weft::Tensor<T, 1>& y) {
  Curve curve{std::move(name), {}, {}};
  for (weft::index_t i = 0; i < y.size(); ++i) {
    curve.x.push_back(first + static_cast<double>(i) * step);
    curve.y.push_back(y(i));
  }
  return curve;
}

}  // namespace app
