#include "resample/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <numeric>
#include <utility>

#include "kernels/gpu/portability.hpp"

namespace weft::detail::resampling {
namespace {

constexpr int most_teams = most_tile_threads / team_threads;

/// Three such blocks fit on an H100's multiprocessor.
constexpr index_t most_shared_bytes = 74 << 10;

/// Fewer than this take no longer than a launch.
constexpr index_t few_terms = 1 << 22;

/// The bytes that a block should store for each byte of taps that it gathers.
constexpr int stores_per_tap = 5;

// Costs are in instructions of one thread.
constexpr double line_cost = 40;
constexpr double move_cost = 16;
constexpr double pass_cost = 150;
constexpr double term_cost = 30;
constexpr double task_cost = 300;
constexpr double strand_cost = 100;
constexpr double step_cost = 140;
/// Strands wait longer for memory than tiles do.
constexpr double strand_weight = 1.45;

class Planner {
 public:
  Planner(const Geometry& geometry, int sample_size, int tap_size, int products, const DeviceProperties& device)
      : geometry_(geometry),
        device_(device),
        pack_(pack_bytes / sample_size),
        group_outputs_(column_bytes / tap_size),
        products_(products),
        budget_(std::min<index_t>(most_shared_bytes, static_cast<index_t>(device.shared_per_block)) / pack_bytes) {}

  GpuPlan cheapest() {
    consider_strands();
    const index_t fewest_periods = pack_ / std::gcd<index_t>(pack_, geometry_.down);
    for (index_t periods = fewest_periods; periods <= 32 * fewest_periods; periods *= 2) {
      const Bands bands(geometry_, periods, group_outputs_, pack_);
      for (int slices = 1; slices <= most_teams; slices *= 2) {
        for (int most_groups = most_teams / slices; most_groups > 0; most_groups /= 2) {
          if (most_groups >= 2 * bands.groups) continue;
          const auto groups = static_cast<int>(ceil_div(bands.groups, ceil_div<index_t>(bands.groups, most_groups)));
          consider(bands, groups, slices, most_teams / (slices * groups) * team_frames);
        }
      }
      if (bands.frame_outputs % group_outputs_ == 0 && bands.groups % most_teams == 0) break;
    }
    return best_;
  }

 private:
  void consider(const Bands& bands, int groups, int slices, int frames) {
    Tiling tiling{};
    tiling.bands = bands;
    tiling.frames = frames;
    tiling.groups = groups;
    tiling.slices = slices;
    // A window starts on a whole pack.
    const index_t window = ceil_div<index_t>(bands.window + pack_ - 1, pack_);
    for (index_t passes = ceil_div(window, budget_);; passes += ceil_div<index_t>(passes, 3)) {
      tiling.run = static_cast<int>(ceil_div(window, passes * slices));
      tiling.passes = static_cast<int>(ceil_div<index_t>(window, index_t{tiling.run} * slices));
      if (lay_out(tiling)) break;
      if (tiling.run <= 4) return;
    }
    if (is_cheapest(cost_of(tiling))) best_ = {tiling, std::nullopt};
  }

  void consider_strands() {
    const Geometry& g = geometry_;
    const int run = strand_run(pack_bytes / pack_);
    if (g.down < run || g.down > INT_MAX / (2 * run)) return;
    const index_t steps = ceil_div(ceil_div(g.taps, g.up), g.down * strand_step);
    const index_t runs = ceil_div(g.outputs, g.up * run);
    const double strand = strand_cost + static_cast<double>(steps) * (step_cost + strand_step * run * products_);
    for (int teams = 1; teams <= strand_threads / run; ++teams) {
      const index_t turns = ceil_div<index_t>(g.down, strand_threads / teams);
      const Strands strands{.team = static_cast<int>(ceil_div(g.down, turns)),
                            .teams = teams,
                            .adder_shift = static_cast<int>(std::bit_width<unsigned>(strand_threads / run / teams)) - 1,
                            .steps = steps,
                            .tasks = g.rows * runs * g.up,
                            .residues = Divider<std::uint64_t>(g.up),
                            .runs = Divider<std::uint64_t>(runs)};
      const index_t threads = strands.grid().blocks * strand_threads;
      if (threads > max_launch_threads) continue;
      const double work = static_cast<double>(threads) * (static_cast<double>(turns) * strand + task_cost);
      if (is_cheapest(strand_weight * work * idleness(threads))) best_ = {std::nullopt, strands};
    }
  }

  bool is_cheapest(double cost) { return cost < std::exchange(least_cost_, std::min(cost, least_cost_)); }

  /// How much longer work takes if so few threads share it.
  double idleness(index_t threads) const {
    return std::max(1.0, 0.5 + 0.5 * resident_threads * device_.multiprocessors / static_cast<double>(threads));
  }

  /// Whether it fits.
  bool lay_out(Tiling& t) const {
    const Bands& bands = t.bands;
    const index_t spread = ceil_div(index_t{t.groups - 1} * group_outputs_ * bands.down, bands.up * pack_);
    const index_t span = spread + index_t{t.slices} * t.run;
    if (span > budget_) return false;
    t.line_packs = static_cast<int>(std::min(span, bands.frame_samples / pack_));
    t.halo = static_cast<int>(span - 1) / t.line_packs;
    t.line_pitch = t.line_packs | 1;
    t.tap_pitch = t.run * pack_ * column_bytes / pack_bytes + 1;
    t.sum_pitch = t.groups * group_outputs_ / pack_ + 1;
    const int sample_packs = (t.frames + t.halo) * t.line_pitch;
    t.taps_at = std::max(sample_packs, t.slices * t.frames * t.sum_pitch);
    t.tables_at = t.taps_at + t.groups * t.slices * t.tap_pitch;
    const int packs = t.tables_at + t.groups + 3 * t.frames + 2 * t.halo;
    if (packs > budget_) return false;

    t.stores_packs = bands.frame_outputs % pack_ == 0;
    t.load_shift = shift_for(t.line_packs);
    t.store_shift = shift_for(stores_in_line(t));
    t.group_tiles = ceil_div<index_t>(bands.groups, t.groups);
    t.frame_tiles = ceil_div<index_t>(geometry_.rows * (bands.frames + t.halo) - t.halo, t.frames);
    t.grid.threads = ceil_div(t.frames / frames_per_thread * t.groups * t.slices, shuffle_threads) * shuffle_threads;
    t.grid.shared_bytes = std::size_t{pack_bytes} * packs;
    t.prefetches = t.group_tiles == 1 && t.passes == 1 && t.line_packs == bands.frame_samples / pack_;
    t.grid.blocks = t.group_tiles * blocks_for_each_group_tile(t);
    return t.grid.blocks * t.grid.threads <= max_launch_threads;
  }

  /// A block stays for several tiles of the same groups, so that it gathers their taps once. But several waves of
  /// blocks store faster than one, so it stays only until that is repaid.
  index_t blocks_for_each_group_tile(const Tiling& t) const {
    const index_t wave = std::max<index_t>(1, resident(t) / t.group_tiles);
    const index_t stay = ceil_div(stores_per_tap * t.slices * t.tap_pitch, t.frames * group_outputs_ / pack_);
    const index_t waves = std::max<index_t>(1, t.frame_tiles / (wave * stay));
    return ceil_div(t.frame_tiles, ceil_div(t.frame_tiles, waves * wave));
  }

  int stores_in_line(const Tiling& t) const { return t.groups * group_outputs_ / (t.stores_packs ? pack_ : 1); }

  /// Each thread makes a few of a line's moves, but long lines are still moved in long pieces.
  static int shift_for(int moves) {
    return std::min(static_cast<int>(std::bit_width<unsigned>(moves)) - 1, moves < 64 ? 3 : moves < 128 ? 4 : 5);
  }

  static double cost_of_line(int moves, int shift, double each) {
    return (line_cost + each * ceil_div(moves, 1 << shift)) * (1 << shift) + pass_cost;
  }

  index_t resident(const Tiling& t) const {
    const auto by_memory = static_cast<int>(device_.shared_per_block / (t.grid.shared_bytes + 1024));
    return index_t{device_.multiprocessors} * std::clamp(resident_threads / t.grid.threads, 1, std::max(by_memory, 1));
  }

  /// For the whole problem.
  double cost_of(const Tiling& t) const {
    const double columns = t.run * pack_;
    const double gather = move_cost * t.groups * t.slices * columns * group_outputs_;
    // A line that starts or ends within a sector of memory wastes the rest of it.
    const double load = (t.frames + t.halo) *
                        (cost_of_line(t.line_packs, t.load_shift, move_cost) + 3 * move_cost * (t.line_packs + 2));
    const double pass = t.grid.threads * (pass_cost + columns * group_outputs_ * frames_per_thread * products_) + load +
                        (t.passes > 1 ? gather : 0);
    const double tile =
        t.passes * pass + t.frames * cost_of_line(stores_in_line(t), t.store_shift, move_cost + 8 * t.slices);
    const double work =
        tile * static_cast<double>(t.group_tiles * t.frame_tiles) + gather * static_cast<double>(t.grid.blocks);
    return work * idleness(std::min(t.grid.blocks, resident(t)) * t.grid.threads);
  }

  const Geometry& geometry_;
  const DeviceProperties& device_;
  int pack_;
  int group_outputs_;
  int products_;
  index_t budget_;  ///< Of shared memory, in packs.
  double least_cost_ =
      term_cost * static_cast<double>(geometry_.rows * geometry_.outputs) * static_cast<double>(geometry_.terms() + 4);
  GpuPlan best_;
};

}  // namespace

GpuPlan plan_on_gpu(const Evaluation& evaluation, const Geometry& geometry, int sample_size, int tap_size,
                    int products) {
  const bool small = geometry.rows * geometry.outputs < few_terms / geometry.terms();
  if (small || geometry.listed > 0) return {};
  return Planner(geometry, sample_size, tap_size, products, device_properties(evaluation)).cheapest();
}

}  // namespace weft::detail::resampling
