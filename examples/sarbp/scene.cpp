#include "sarbp/scene.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <initializer_list>
#include <numbers>
#include <random>
#include <vector>

#include "dsl/executors.hpp"

namespace app {
namespace {

using namespace weft;

constexpr int width = 768;
constexpr int height = 480;

// How strongly each surface scatters, in decibels. Smooth ones send the pulse away from the radar, and look dark.
constexpr double shadow = -50, asphalt = -44, sea = -43, grass = -31, trees = -24, roof = -21, metal = -9, corner = 0;

/// A place in pixels, as east + j north; multiplying turns and scales it.
using Point = std::complex<double>;

/// A local frame in which to draw an object.
struct Frame {
  Point origin;
  Point forward = 1;

  Point operator()(Point local) const { return origin + local * forward; }
};

Point heading(double degrees, double scale = 1) { return std::polar(scale, degrees * std::numbers::pi / 180); }

class Canvas {
 public:
  /// From 0 to 1. The standard's distributions differ between libraries, but its engines do not.
  double random() { return static_cast<double>(engine_()) * 0x1p-32; }

  double& level(int x, int y) { return levels_[y * width + x]; }

  /// Paints the rectangle that lies along a line.
  void bar(const Frame& frame, Point from, Point to, double thickness, double decibels) {
    const Point start = frame(from);
    const Point line = frame(to) - start;
    const double length = std::abs(line);
    const double half = thickness * std::abs(frame.forward) / 2;
    const auto span = [half](double a, double extent, int size) {
      return std::pair{std::max(static_cast<int>(a + std::min(extent, 0.0) - half), 0),
                       std::min(static_cast<int>(a + std::max(extent, 0.0) + half) + 1, size)};
    };
    const auto [west, east] = span(start.real(), line.real(), width);
    const auto [south, north] = span(start.imag(), line.imag(), height);
    for (int y = south; y < north; ++y) {
      for (int x = west; x < east; ++x) {
        const Point local = (Point(x, y) - start) * std::conj(line) / length;
        if (local.real() >= 0 && local.real() <= length && std::abs(local.imag()) <= half) level(x, y) = decibels;
      }
    }
  }

  /// A bar that stands up: the wall that faces the radar is bright, and a shadow falls behind it.
  void block(const Frame& frame, Point from, Point to, double thickness, double tall, double decibels) {
    for (const double fall : {tall, tall / 2}) bar({frame.origin - fall, frame.forward}, from, to, thickness, shadow);
    bar({frame.origin + 1.5, frame.forward}, from, to, thickness, std::max(decibels + 10, metal - 4));
    bar(frame, from, to, thickness, decibels);
  }

 private:
  std::mt19937 engine_{1};
  std::vector<double> levels_ = std::vector<double>(std::size_t{width} * height);
};

/// How far inland a pixel lies; negative at sea.
double inland(Point p) {
  const double x = p.real();
  return p.imag() - (75 + 0.16 * x + 26 * std::sin(x / 95 + 0.4) + 7 * std::sin(x / 29) + 2 * std::sin(x / 9));
}

void paint_ground(Canvas& canvas) {
  std::vector<double> crops(61);
  for (double& crop : crops) crop = grass - 6 + 11 * canvas.random();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double shore = inland(Point(x, y));
      const Point farm = (Point(x, y) + Point(1000, 1000)) * heading(-12);
      const int strip = static_cast<int>(farm.imag() / 52);
      const double along = farm.real() + 37 * strip;
      const bool hedge = std::fmod(farm.imag(), 52) < 2 || std::fmod(along, 84) < 2;
      const double swell = std::sin(shore / 2.6 + 1.5 * std::sin(x / 31.0 + y / 23.0));
      const double field = crops[(static_cast<int>(along / 84) * 7 + strip * 17) % crops.size()];
      canvas.level(x, y) = shore < 0    ? sea + 2 * swell + 15 * std::exp(shore / 7)
                           : shore < 7  ? asphalt + 5
                           : shore < 22 ? trees - 7 + 9 * canvas.random()
                           : hedge      ? trees
                                        : field;
    }
  }
}

void paint_aircraft(Canvas& canvas, const Frame& frame) {
  for (const double side : {-1.0, 1.0}) {
    canvas.bar(frame, {3, 0}, {-6, 19 * side}, 3.6, metal - 4);
    canvas.bar(frame, {-15, 0}, {-19, 7 * side}, 2.4, metal - 4);
    canvas.bar(frame, {1, 7 * side}, {6, 7 * side}, 2.4, metal + 3);
  }
  canvas.bar(frame, {-19, 0}, {18, 0}, 4, metal);
}

void paint_airfield(Canvas& canvas) {
  const Frame field{{50, 252}, heading(12)};
  canvas.bar(field, {-25, 30}, {690, 30}, 150, grass);
  canvas.bar(field, {0, 72}, {665, 72}, 30, asphalt);
  canvas.bar(field, {0, 32}, {665, 32}, 10, asphalt);
  canvas.bar(field, {60, -6}, {400, -6}, 66, asphalt);
  for (const double x : {5, 220, 440, 660}) canvas.bar(field, {x, 28}, {x, 72}, 10, asphalt);
  for (int light = 0; light < 34; ++light) {
    const double x = 2 + 20 * light;
    canvas.bar(field, {x, 72}, {x + 9, 72}, 1.4, grass);
    for (const double y : {55, 89}) canvas.bar(field, {x, y}, {x + 2, y}, 2, metal);
  }
  for (int stand = 0; stand < 6; ++stand) {
    paint_aircraft(canvas, {field({95.0 + 54 * stand, -10}), heading(-78, stand % 3 == 1 ? 1.25 : 1)});
  }
  paint_aircraft(canvas, {field({530, 72}), heading(192, 1.1)});
  canvas.block(field, {110, -52}, {350, -52}, 20, 9, roof);
  for (const double x : {440, 500, 560}) canvas.block(field, {x, -8}, {x + 38, -8}, 36, 12, roof);
}

void paint_town_and_harbour(Canvas& canvas) {
  const Frame town{{452, 168}, heading(12)};
  canvas.bar(town, {0, 50}, {272, 50}, 100, grass - 5);
  for (int row = 0; row < 4; ++row) {
    canvas.bar(town, {0, 8.0 + 24 * row}, {272, 8.0 + 24 * row}, 5, asphalt);
    for (int column = 0; column < 12; ++column) {
      const Point house(7.0 + 22 * column, 20.0 + 24 * row);
      const double length = 8 + 6 * canvas.random();
      canvas.block(town, house, house + length, 10, 5, roof - 5 + 8 * canvas.random());
    }
  }
  for (const double x : {40, 120, 200}) canvas.bar(town, {x, 0}, {x, -72}, 9, roof);
  for (const Frame& ship : {Frame{town({54, -40}), heading(-78, 0.8)}, Frame{town({137, -46}), heading(-78)},
                            Frame{town({187, -36}), heading(-78, 0.7)}, Frame{{672, 48}, heading(-8, 1.2)}}) {
    canvas.bar(ship, {-30, 0}, {22, 0}, 13, roof);
    for (const double side : {-5.5, 5.5}) canvas.bar(ship, {21, side}, {35, 0}, 3, metal - 5);
    for (const double x : {-26, -13, -2, 9}) canvas.bar(ship, {x, 0}, {x + 7, 0}, 9, metal - 6 * canvas.random());
  }
}

/// The library's name, in moored corner reflectors.
void paint_name(Canvas& canvas) {
  const std::initializer_list<const char*> rows = {"#...#..####..####..#####",  //
                                                   "#...#..#.....#.......#..",  //
                                                   "#.#.#..###...###.....#..",  //
                                                   "#.#.#..#.....#.......#..",  //
                                                   ".#.#...####..#.......#.."};
  double y = 68;
  for (const char* row : rows) {
    for (int column = 0; row[column] != '\0'; ++column) {
      const Point place(150 + 9 * column, y);
      if (row[column] == '#') canvas.bar({place}, -2, 2, 4, corner);
    }
    y -= 9;
  }
}

}  // namespace

Tensor<cf32, 2> paint_scene() {
  Canvas canvas;
  paint_ground(canvas);
  paint_airfield(canvas);
  paint_town_and_harbour(canvas);
  paint_name(canvas);

  // Random phases make neighbours interfere, which is the speckle of a real radar image.
  auto scatterers = Host{}.empty<cf32>({height, width});
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      scatterers(y, x) = cf32(heading(360 * canvas.random(), std::pow(10, canvas.level(x, y) / 20)));
    }
  }
  return scatterers;
}

}  // namespace app
