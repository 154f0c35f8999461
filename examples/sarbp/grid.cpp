#include "sarbp/grid.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "common/text.hpp"

namespace app {
namespace {

constexpr double pixels_per_resolution_cell = 1.5;
constexpr double longest_default_side = 4096;
constexpr double least_foreshortening = 0.25;  // looking straight down, the formulas would give infinite pixels

/// The level part of the unit vector from the scene to the antenna, as x + jy. At frequency f, a pulse measures the
/// scene at the spatial frequency 2 f / c times this.
using Look = std::complex<double>;

std::vector<Look> looks_from(const Vec3& center, const std::vector<Vec3>& track) {
  std::vector<Look> looks;
  for (const Vec3& antenna : track) {
    const Look level(antenna.x - center.x, antenna.y - center.y);
    const double distance = std::hypot(std::abs(level), antenna.z - center.z);
    looks.push_back(distance > 0 && std::isfinite(distance) ? level / distance : 0);
  }
  return looks;
}

/// The finer of the resolutions along x and y: one over the span of the spatial frequencies.
double resolution(const Sampling& sampling, const std::vector<Look>& looks) {
  const double carrier = 2 * sampling.center_frequency / speed_of_light;
  const double band = sampling.spread / sampling.range_step;
  double span = least_foreshortening * band;
  for (const Look axis : {Look(1, 0), Look(0, 1)}) {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (const Look look : looks) {
      const double along = std::real(look * std::conj(axis));
      lowest = std::min(lowest, carrier * along - band / 2 * std::fabs(along));
      highest = std::max(highest, carrier * along + band / 2 * std::fabs(along));
    }
    span = std::max(span, highest - lowest);
  }
  return 1 / span;
}

/// How far the scene reaches before it repeats: one over the step of the spatial frequencies, in range or across it.
double unambiguous_extent(const Sampling& sampling, const std::vector<Look>& looks) {
  const double foreshortening = std::max(std::abs(looks[looks.size() / 2]), least_foreshortening);
  const double in_range = static_cast<double>(sampling.count) * sampling.range_step / foreshortening;

  std::vector<double> turns;
  for (std::size_t pulse = 1; pulse < looks.size(); ++pulse) turns.push_back(std::abs(looks[pulse] - looks[pulse - 1]));
  if (turns.empty()) return in_range;
  const auto median = turns.begin() + std::ssize(turns) / 2;  // which ignores the gaps between files
  std::ranges::nth_element(turns, median);
  return std::min(in_range, speed_of_light / (2 * sampling.center_frequency * *median));
}

double round_down_to_two_digits(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::floor(value / unit) * unit;
}

double spacing_for(const Sampling& sampling, const std::vector<Look>& looks) {
  return round_down_to_two_digits(resolution(sampling, looks) / pixels_per_resolution_cell);
}

/// The distance from the first of `count` pixels to the middle one.
double to_middle(index_t count, double step) { return std::floor(static_cast<double>(count) / 2) * step; }

PixelGrid centered_grid(const Vec3& center, index_t columns, index_t rows, double dx, double dy) {
  if (columns > longest_side || rows > longest_side) {
    refuse("an image of ", columns, " x ", rows, " pixels is past the limit of ", longest_side, " a side; use --size");
  }
  return {.rows = rows,
          .columns = columns,
          .origin = {center.x - to_middle(columns, dx), center.y - to_middle(rows, dy), center.z},
          .row_step = {0, dy, 0},
          .column_step = {dx, 0, 0}};
}

Vec3 center_or(const GridOptions& options, const Vec3& otherwise) {
  return options.center ? Vec3{(*options.center)[0], (*options.center)[1], (*options.center)[2]} : otherwise;
}

PixelGrid adapt(const PixelGrid& own, const GridOptions& options) {
  const double dx = own.column_step.x;
  const double dy = own.row_step.y;
  const Vec3 middle{own.origin.x + to_middle(own.columns, dx), own.origin.y + to_middle(own.rows, dy), own.origin.z};
  const auto [columns, rows] = options.size.value_or(std::array{own.columns, own.rows});
  return centered_grid(center_or(options, middle), columns, rows, options.spacing.value_or(dx),
                       options.spacing.value_or(dy));
}

PixelGrid derive(const Collection& collection, const GridOptions& options) {
  const Vec3 center = center_or(options, {0, 0, 0});
  const std::vector<Look> looks = looks_from(center, collection.track());
  const double spacing = options.spacing.value_or(spacing_for(collection.sampling(), looks));
  const double pixels = std::floor(unambiguous_extent(collection.sampling(), looks) / spacing);
  const auto side = static_cast<index_t>(std::fmin(std::fmax(pixels, 1), longest_default_side));
  const auto [columns, rows] = options.size.value_or(std::array{side, side});
  return centered_grid(center, columns, rows, spacing, spacing);
}

/// Covers the site's area, whatever the spacing.
PixelGrid cover(const Site& site, const Collection& collection, const GridOptions& options) {
  const Vec3 center = center_or(options, site.middle());
  const double spacing = options.spacing.value_or(
      site.spacing.value_or(spacing_for(collection.sampling(), looks_from(center, collection.track()))));
  const auto pixels = [&](double extent) {
    return 2 * static_cast<index_t>(std::fmin(std::ceil(extent / 2 / spacing - 1e-6), 1e18)) + 1;
  };
  const Vec3 extent = site.north_east - site.south_west;
  const auto [columns, rows] = options.size.value_or(std::array{pixels(extent.x), pixels(extent.y)});
  return centered_grid(center, columns, rows, spacing, spacing);
}

}  // namespace

PixelGrid choose_grid(const GridOptions& options, const Collection& collection) {
  if (const auto& site = collection.site()) return cover(*site, collection, options);
  if (options.size && options.spacing && options.center) {
    const auto [columns, rows] = *options.size;
    return centered_grid(center_or(options, {}), columns, rows, *options.spacing, *options.spacing);
  }
  const std::optional<PixelGrid> own = collection.grid();
  return own ? adapt(*own, options) : derive(collection, options);
}

}  // namespace app
