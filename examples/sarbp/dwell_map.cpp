#include "sarbp/dwell_map.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "dsl/executors.hpp"

namespace app {
namespace {

constexpr index_t most_cells = 256;

/// Patches are cut where backprojection's own tiles end.
constexpr index_t cut_step = 64;

/// Far outside the image area a polynomial may overflow.
float bounded(double seconds) {
  constexpr double never = 1e30;
  return static_cast<float>(std::fmax(std::fmin(seconds, never), -never));
}

}  // namespace

DwellMap::DwellMap(std::shared_ptr<const Dwell> dwell, const PixelGrid& grid)
    : dwell_(std::move(dwell)),
      shift_(static_cast<int>(std::bit_width<std::uint64_t>((std::max(grid.rows, grid.columns) - 1) / most_cells))),
      nodes_(Host{}.empty<float>({((grid.rows - 1) >> shift_) + 2, ((grid.columns - 1) >> shift_) + 2, 2})) {
  for (index_t i = 0; i < nodes_.shape()[0]; ++i) {
    for (index_t j = 0; j < nodes_.shape()[1]; ++j) {
      const TimeSpan<double> lit = dwell_->law.at(position_of(grid, i << shift_, j << shift_));
      nodes_(i, j, 0) = bounded(lit.start - dwell_->epoch);
      nodes_(i, j, 1) = bounded(lit.end - dwell_->epoch);
    }
  }
}

/// What is interpolated lies between the nodes around it.
DwellMap::Light DwellMap::light_on(const Patch& patch) const {
  Light light{{HUGE_VALF, -HUGE_VALF}, {-HUGE_VALF, HUGE_VALF}};
  for (index_t i = patch.top >> shift_; i <= ((patch.top + patch.rows - 1) >> shift_) + 1; ++i) {
    const float* const row = &nodes_(i, 0, 0);
    for (index_t j = patch.left >> shift_; j <= ((patch.left + patch.columns - 1) >> shift_) + 1; ++j) {
      const TimeSpan<float> lit{row[2 * j], row[2 * j + 1]};
      light = {{std::min(light.somewhere.start, lit.start), std::max(light.somewhere.end, lit.end)},
               {std::max(light.everywhere.start, lit.start), std::min(light.everywhere.end, lit.end)}};
    }
  }
  return light;
}

/// Cuts across the direction in which the dwell moves, so that patches follow the edge of the beam.
std::pair<Patch, Patch> DwellMap::halves_of(const Patch& patch) const {
  const auto travel = [&](const Patch& line) {
    const Light light = light_on(line);
    return (light.everywhere.start - light.somewhere.start) + (light.somewhere.end - light.everywhere.end);
  };
  const auto [top, left, rows, columns] = patch;
  const auto half = [](index_t side) { return side / (2 * cut_step) * cut_step; };
  const bool moves_down = travel({top, left + columns / 2, rows, 1}) > travel({top + rows / 2, left, 1, columns});
  if (half(columns) <= cut_step || (moves_down && half(rows) > cut_step)) {
    return {{top, left, half(rows), columns}, {top + half(rows), left, rows - half(rows), columns}};
  }
  return {{top, left, rows, half(columns)}, {top, left + half(columns), rows, columns - half(columns)}};
}

void DwellMap::divide(Piece piece, Groups groups, index_t most_pixels, std::vector<Piece>& found) const {
  const Light light = light_on(piece.patch);
  const auto reaches = [&](const TimeSpan<float>& group) { return light.somewhere.meets(group); };
  const auto fills = [&](const TimeSpan<float>& group) { return light.everywhere.holds(group); };
  const auto at = [&](index_t pulse) { return groups.begin() + pulse; };
  while (piece.first < piece.end && !reaches(groups[piece.first])) ++piece.first;
  while (piece.first < piece.end && !reaches(groups[piece.end - 1])) --piece.end;

  if (piece.patch.pixels() > most_pixels && !std::all_of(at(piece.first), at(piece.end), fills)) {
    const auto [one, other] = halves_of(piece.patch);
    divide({one, piece.first, piece.end}, groups, most_pixels, found);
    divide({other, piece.first, piece.end}, groups, most_pixels, found);
    return;
  }
  for (index_t first = piece.first; first < piece.end;) {
    const TimeSpan<float> group = groups[first];
    const bool whole = fills(group);
    const auto alike = [&](const TimeSpan<float>& next) { return whole ? fills(next) : next == group; };
    const index_t end = std::find_if_not(at(first), at(piece.end), alike) - groups.begin();
    if (reaches(group)) found.push_back({piece.patch, first, end, whole ? std::nullopt : std::optional(group)});
    first = end;
  }
}

std::vector<Piece> DwellMap::pieces(const Patch& patch, index_t first, index_t count, index_t most_pixels) const {
  std::vector<Piece> found;
  divide({patch, 0, count}, Groups(dwell_->groups).subspan(first, count), most_pixels, found);
  return found;
}

}  // namespace app
