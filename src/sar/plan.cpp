#include "sar/plan.hpp"

#include <algorithm>
#include <cmath>

namespace weft::detail::sar {
namespace {

constexpr double speed_of_light = 299792458;

/// The most that a polynomial's error may change a term, relative to its size, at the worst pixel of a tile.
constexpr double term_tolerance = 5e-6;

/// `FloatPhase` has 20 bits for an interval's index.
constexpr double widest_table = 0x1p20 - 1;

/// Pulses that one float accumulator takes. Its rounding stays under the terms' own error even if they are all alike.
constexpr index_t longest_slice = 256;

/// A slice's plane of partial sums costs about as much as this many pulses.
constexpr index_t shortest_slice = 16;

/// One thread adds up each pixel's slices.
constexpr index_t most_slices = 1024;

/// About how many times more a term costs by the direct method than from a table.
constexpr double direct_cost = 8;

/// With this many pixels for each interval, the table takes too little of the time to be worth narrowing.
constexpr double cheap_table = 512;

Swath make_swath(const SarParams& params, index_t bins) {
  const double zero_bin = std::isnan(params.zero_bin) ? std::floor(static_cast<double>(bins) / 2) : params.zero_bin;
  return {.intervals = bins - 1,
          .zero_bin = zero_bin,
          .bin_step = params.bin_step,
          .bins_per_metre = 1 / params.bin_step,
          .turns_per_bin = params.phase_sign * 2 * params.center_frequency * params.bin_step / speed_of_light,
          .near_range = -zero_bin * params.bin_step,
          .far_range = (static_cast<double>(bins - 1) - zero_bin) * params.bin_step};
}

/// Half the longer diagonal of a block of pixels.
double radius_of(const PixelGrid& grid, double rows, double columns) {
  const Vec3 down = advance({}, (rows - 1) / 2, grid.row_step);
  const double across = (columns - 1) / 2;
  return std::max(length(advance(down, across, grid.column_step)), length(advance(down, -across, grid.column_step)));
}

/// The error in range that changes a term by `term_tolerance`.
double range_tolerance(const Swath& swath) {
  // It turns the phase, and moves along a line whose slope is up to twice a sample.
  return term_tolerance / ((2 * pi<double> * std::abs(swath.turns_per_bin) + 2) * swath.bins_per_metre);
}

/// The longest offset from a tile's centre that a pair of floats holds well enough.
double longest_offset(const Swath& swath) { return 0x1p42 * range_tolerance(swath); }

/// `tile_radius` is 0 where it is not known.
Method table_method(const Swath& swath, SarPrecision precision, double tile_radius) {
  if (precision == SarPrecision::all_double) return Method::all_double;
  const bool float_phase = FloatPhase::suits(swath);
  if (precision == SarPrecision::no_double && std::max(tile_radius, swath.bin_step) <= longest_offset(swath)) {
    return float_phase && tile_radius <= quick_split_radius * swath.bin_step ? Method::quick_split
                                                                             : Method::careful_split;
  }
  return float_phase ? Method::float_phase : Method::double_phase;
}

ErrorTerm error_term(double factor, double order) {
  return {static_cast<float>(factor), static_cast<float>(order),
          static_cast<float>(std::pow(0x1p53 * factor, 1 / order))};
}

/// Term n of Taylor's series is r t^n times a Gegenbauer polynomial, which is at most 0.193 for n = 3, 1/8 for n = 4
/// and 2/9 beyond. The root's series has |e| <= (2 + t) t, and its terms 3, 4 and 11 are r e^n times 1/16, 5/128 and
/// 0.008. The factors below add the geometric tails for t <= 1/8.
Accuracy accuracy_of(const Swath& swath, Method method, bool flat) {
  const bool no_double = method == Method::quick_split || method == Method::careful_split;
  const bool taylor = flat || no_double;
  Accuracy accuracy{.tolerance = method == Method::all_double ? 0 : range_tolerance(swath),
                    .quadratic = error_term(taylor ? 0.22 : 0.82, 3),
                    .cubic = error_term(taylor ? 0.16 : 1.09, 4),
                    .series = error_term(0.011 * std::pow(2.125, 11), 11),
                    .curve_rounding = no_double ? 0x1p-22 : 0,
                    .largest_fitted = HUGE_VAL,
                    .largest_tile = longest_offset(swath)};
  if (no_double) {
    // The low part of a position is up to 2^-15 of a flat tile's radius and 2^-11 of another's, and keeps 23 bits.
    accuracy.largest_fitted = (flat ? 0x1p38 : 0x1p34) * accuracy.tolerance - swath.bin_step;
    if (method == Method::quick_split)
      accuracy.largest_fitted = std::min(accuracy.largest_fitted, quick_split_radius * swath.bin_step);
  }
  return accuracy;
}

/// Fills in what all the tiles of a flat grid share.
void describe_flat_tiles(Scene& scene) {
  const Vec3 down = scene.grid.row_step;
  const Vec3 across = scene.grid.column_step;
  const double scale = scene.swath.bins_per_metre;
  const auto in_intervals = [&](double square) { return static_cast<float>(square * scale * scale); };
  scene.square = {dot(down, down), 2 * dot(down, across), dot(across, across)};
  scene.split_grid = {to_pair(advance({}, scale, down)),
                      to_pair(advance({}, scale, across)),
                      {in_intervals(scene.square.yy), in_intervals(scene.square.yx), in_intervals(scene.square.xx)}};
  scene.widest_window = static_cast<int>(scene.swath.intervals_across(scene.tiling.radius));
  scene.limits = scene.accuracy.limits(scene.tiling.radius);
}

/// Short slices are worth their cost to fill the machine once. Only longer ones are, to fill it a few times over so
/// that the last round matters less.
index_t slices_for(index_t at_once, index_t available, index_t pulses) {
  const auto to_fill = [&](index_t rounds) {
    return std::min(rounds * at_once / available, pulses / (rounds * shortest_slice));
  };
  return std::clamp<index_t>(std::max(to_fill(1), to_fill(4)), 1, most_slices);
}

}  // namespace

void check(const Request& request, const Dims& profiles, const Dims (&geometry)[role_count]) {
  const PixelGrid& grid = request.grid;
  const SarParams& params = request.params;
  const auto require = [](bool holds, Message message) {
    if (!holds) fail("sar_bp", message);
  };
  const index_t pulses = profiles[0];
  const auto require_track = [&](const Dims& shape, const char* name) {
    require(shape[0] == pulses && shape[1] == 3,
            {"profiles of shape ", profiles, " need ", name, " of shape (", pulses, ", 3), not ", shape});
  };
  require_track(geometry[positions_role], request.bistatic ? "transmitters" : "positions");
  if (request.bistatic) require_track(geometry[receivers_role], "receivers");
  const Dims& ranges = geometry[ranges_role];
  require(ranges.product() == 1 || ranges[0] == pulses,
          {"profiles of shape ", profiles, " need 1 or ", pulses, " reference ranges, not ", ranges});
  const Dims& pixels = geometry[pixels_role];
  require(request.placement != Placement::heights || (pixels[0] == grid.rows && pixels[1] == grid.columns),
          {"the grid needs heights of shape (", grid.rows, ", ", grid.columns, "), not ", pixels});
  require(request.placement != Placement::points || pixels[2] == 3,
          {"pixel positions must have shape (rows, columns, 3), not ", pixels});
  require(std::isfinite(length(request.up)), {"the terrain's up direction must be finite"});
  checked_size("sar_bp", Shape<2>{grid.rows, grid.columns});
  require(std::isfinite(length(grid.origin) + length(grid.row_step) + length(grid.column_step)),
          {"the grid's origin and steps must be finite"});
  require(std::isnormal(params.bin_step) && params.bin_step > 0,
          {"bin_step must be positive and finite, not ", params.bin_step});
  require(std::isfinite(params.center_frequency), {"center_frequency must be finite, not ", params.center_frequency});
  require(!std::isinf(params.zero_bin), {"zero_bin must be finite, or NaN for the middle bin, not ", params.zero_bin});
  require(params.phase_sign == 1 || params.phase_sign == -1, {"phase_sign must be +1 or -1, not ", params.phase_sign});
  require(params.precision <= SarPrecision::all_double,
          {"there is no precision number ", static_cast<int>(params.precision)});

  const Swath swath = make_swath(params, profiles[1]);
  const double turns = std::abs(swath.turns_per_bin) * (std::abs(swath.zero_bin) + static_cast<double>(profiles[1]));
  require(turns < 0x1p50, {"the swath lies up to ", turns, " carrier cycles away, so its phases have no valid digits"});
}

Plan make_plan(const Machine& machine, const Request& request, index_t pulses, index_t bins) {
  const PixelGrid& grid = request.grid;
  const SarParams& params = request.params;
  Plan plan{};
  plan.pulses = pulses;
  plan.placement = request.placement;
  const bool flat = request.placement == Placement::grid;
  const auto tiles_down = ceil_div<index_t>(grid.rows, machine.tile_rows);
  const auto tiles_across = ceil_div<index_t>(grid.columns, machine.tile_columns);
  plan.order = TileOrder::select(tiles_down, tiles_across, machine.near_tiles);
  const auto rows = static_cast<double>(tiles_down * machine.tile_rows);
  const auto columns = static_cast<double>(tiles_across * machine.tile_columns);

  Scene& scene = plan.scene;
  scene.grid = grid;
  scene.legs = request.bistatic ? 2 : 1;
  scene.swath = make_swath(params, bins);
  scene.leg_weight = scene.swath.bins_per_metre / scene.legs;
  scene.per_leg_weight = 1 / scene.leg_weight;
  scene.tiling = {machine.tile_rows, machine.tile_columns, radius_of(grid, machine.tile_rows, machine.tile_columns)};
  scene.centre = position_of(grid, (rows - 1) / 2, (columns - 1) / 2);
  scene.radius = flat ? radius_of(grid, rows, columns) : HUGE_VAL;
  const double width = scene.swath.intervals_across(scene.radius);

  // Making an interval costs about as much as a direct term, and tiles are computed whole. Pixels that may lie anywhere
  // are unlikely to reach many more intervals than there are pixels.
  const auto pixels = static_cast<double>(plan.pixels());
  const double likely_width = flat ? width : width / direct_cost;
  if (width > widest_table || pixels < likely_width + rows * columns / direct_cost) {
    plan.method = Method::direct;
    plan.batch_pulses = pulses;
    plan.slices = slices_for(machine.busy_pixels, plan.pixels(), pulses);
    return plan;
  }

  plan.method = table_method(scene.swath, params.precision, flat ? scene.tiling.radius : 0);
  scene.table_width = static_cast<int>(width);
  scene.accuracy = accuracy_of(scene.swath, plan.method, flat);
  if (flat) describe_flat_tiles(scene);
  plan.find_bounds = !flat && pixels < cheap_table * width;

  const auto row_bytes = static_cast<index_t>(scene.table_width * interval_bytes(plan.method) + sizeof(TabledPulse));
  const index_t most_rows = std::clamp<index_t>(machine.table_bytes / row_bytes, 1, pulses);
  plan.slices = slices_for(machine.busy_tiles, plan.tiles(), most_rows);
  const index_t batches = ceil_div(pulses, std::min(most_rows, plan.slices * longest_slice));
  plan.batch_pulses = ceil_div(pulses, batches);
  return plan;
}

}  // namespace weft::detail::sar
