#include "gpu/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "gpu/hardware.hpp"

namespace weft::detail {
namespace {

constexpr index_t line_bytes = 128;

/// A side this long wastes little of its last tile.
constexpr index_t long_side = 512;

/// Splitting a loop may cost a second launch, which less work than this does not repay.
constexpr index_t worth_splitting = index_t{1} << 18;

bool contains(unsigned loops, int loop) { return (loops >> loop & 1U) != 0; }

/// The loop outside `taken` along which the operand lies closest in memory, or -1 if it moves along none.
int closest_loop(const Plan& plan, const Operand& operand, unsigned taken) {
  int closest = -1;
  for (int loop = 0; loop < plan.rank; ++loop) {
    if (contains(taken, loop) || operand.strides[loop] == 0) continue;
    if (closest < 0 || std::abs(operand.strides[loop]) < std::abs(operand.strides[closest])) closest = loop;
  }
  return closest;
}

/// Whether the source leaves the destination's order within a few cache lines.
bool crosses(const Plan& plan, const Operand& source) {
  index_t run = source.element_size;
  for (int loop = 0; loop < plan.rank && run > 0 && run < 2 * line_bytes; ++loop) {
    if (source.strides[loop] == 0) continue;
    if (closest_loop(plan, source, (1U << loop) - 1) != loop) return true;
    run *= plan.extents[loop];
  }
  return false;
}

class Dealer {
 public:
  explicit Dealer(const Plan& plan) : plan_(plan) {}

  Sides deal() {
    // Stores in shorter pieces than this are slower than the scattered loads that avoid them.
    constexpr index_t shortest_store = 8;
    while (columns_.size < shortest_store && take(columns_, plan_.operands[0])) {
    }
    const Operand* lead = serve_crossing_sources();
    bool more = true;
    while (more && !columns_suffice()) {
      more = (lead != nullptr && rows_.size < columns_.size && take(rows_, *lead)) || take(columns_, plan_.operands[0]);
    }
    while ((lead != nullptr && take(rows_, *lead)) || take(rows_, plan_.operands[0])) {
    }
    if (plan_.size() >= worth_splitting && plan_.rank < max_rank) split();

    sides_.column_loops = columns_.count;
    sides_.count = columns_.count + rows_.count;
    std::copy_n(rows_.loops, rows_.count, std::copy_n(columns_.loops, columns_.count, sides_.loops));
    return sides_;
  }

 private:
  struct Side {
    int loops[max_rank] = {};
    int count = 0;
    index_t size = 1;
  };

  bool take(Side& side, const Operand& operand) {
    int loop = closest_loop(plan_, operand, taken_);
    // A destination that is not memory may stand still along a loop.
    if (loop < 0 && &operand == plan_.operands.data()) loop = std::countr_one(taken_);
    if (loop < 0 || loop >= plan_.rank) return false;
    taken_ |= 1U << loop;
    side.loops[side.count++] = loop;
    side.size *= plan_.extents[loop];
    return true;
  }

  /// Short columns take further loops to fill their tiles. That is pointless if they fill them already, and the
  /// destination goes on along the rows.
  bool columns_suffice() const {
    return columns_.size >= long_side || (columns_.size % 32 == 0 && contains(taken_, columns_.count));
  }

  /// Starts the rows with the closest loops of up to two crossing sources, and returns the first source.
  const Operand* serve_crossing_sources() {
    const Operand* lead = nullptr;
    for (const Operand& source : plan_.operands.subspan(1)) {
      if (!crosses(plan_, source)) continue;
      if (lead == nullptr) {
        lead = &source;
        take(rows_, source);
        continue;
      }
      // A source is served once the loops that are dealt cover a sector of it.
      index_t run = source.element_size;
      unsigned seen = 0;
      int loop = closest_loop(plan_, source, seen);
      for (; loop >= 0 && contains(taken_, loop); loop = closest_loop(plan_, source, seen |= 1U << loop)) {
        run *= plan_.extents[loop];
      }
      if (run < sector_bytes && rows_.count == 1) three_ways_ = take(rows_, source);
    }
    return lead;
  }

  void split() {
    constexpr index_t enough_rows = 64;
    if (three_ways_) {
      // Cutting the first source's loop short lets a tile reach along the second's too.
      const index_t run =
          std::clamp<index_t>(sector_bytes / std::max<index_t>(plan_.operands[0].element_size, 1), 4, 8);
      if (plan_.extents[rows_.loops[0]] >= 2 * run) split_off(rows_.loops[0], run);
    } else if (rows_.size < enough_rows && columns_.size >= long_side * enough_rows) {
      const int last = columns_.loops[columns_.count - 1];
      const auto run = static_cast<index_t>(std::bit_floor<std::uint64_t>(plan_.extents[last] / enough_rows));
      if (run > 1) split_off(last, std::min(run, 2 * long_side));
    }
  }

  void split_off(int loop, index_t run) {
    sides_.split_loop = loop;
    sides_.split_extent = run;
    const int place = three_ways_ ? 2 : rows_.count;
    std::copy_backward(rows_.loops + place, rows_.loops + rows_.count, rows_.loops + rows_.count + 1);
    rows_.loops[place] = plan_.rank;
    ++rows_.count;
  }

  const Plan& plan_;
  Side columns_;
  Side rows_;
  Sides sides_;
  unsigned taken_ = 0;
  bool three_ways_ = false;
};

/// About how many cache lines 32 neighbours along a side touch.
double lines_touched(const Plan& plan, const TileShape& shape, int side, const Operand& operand) {
  double lanes = 32;
  double pieces = 1;
  double span = 0;
  for (int loop = shape.first_loop[side]; loop < shape.first_loop[side + 1]; ++loop) {
    const double count = std::min(lanes, static_cast<double>(plan.extents[loop]));
    const index_t step = std::abs(operand.strides[loop]) * operand.element_size;
    if (step < line_bytes) {
      span += (count - 1) * static_cast<double>(step);
    } else {
      pieces *= count;
    }
    lanes /= count;
  }
  return lanes * pieces * (1 + span / line_bytes);
}

/// Whether every `width` neighbours along a side are one aligned vector.
bool moves_in_vectors(const Plan& plan, const TileShape& shape, int side, const Operand& operand, int width) {
  if (operand.element_size == 0) return false;
  int end = shape.first_loop[side];
  index_t run = 1;
  for (; end < shape.first_loop[side + 1] && operand.strides[end] == run; ++end) run *= plan.extents[end];
  index_t misalignment = run | (static_cast<index_t>(operand.address) / operand.element_size + operand.offset);
  for (int loop = 0; loop < plan.rank; ++loop) {
    if (loop < shape.first_loop[side] || loop >= end) misalignment |= operand.strides[loop];
  }
  return misalignment % width == 0 && operand.address % operand.element_size == 0;
}

/// Chooses the tile that wastes the least on padding, on the ends of its lines and on its tables.
void choose_bits(const Plan& plan, int tile_bits, bool turns, TileShape& shape) {
  const index_t size = std::clamp<index_t>(plan.operands[0].element_size, 1, sector_bytes);
  // What the ends of a line cost, as if it were this many bytes longer. A sector that two blocks write is the dearest.
  const bool whole_sectors = moves_in_vectors(plan, shape, 0, plan.operands[0], static_cast<int>(sector_bytes / size));
  const double shared_sector = turns ? 64 : 32;
  const double end_bytes[] = {whole_sectors ? 16.0 : shared_sector, turns ? 16.0 : 0.0};
  // Idle lanes matter less when each of the others moves more.
  const double idle_weight = size >= 4 ? 0.3 : 0.6;
  const auto cost_of = [&](int column_bits) {
    double padded = 1;
    double waste = 0;
    for (const int side : {0, 1}) {
      const int length = 1 << (side == 0 ? column_bits : tile_bits - column_bits);
      const double tiles = ceil_div(shape.extents[side], length);
      padded *= tiles * length / shape.extents[side];
      waste += end_bytes[side] * tiles / static_cast<double>(shape.extents[side] * size);
      waste += 0.5 * length / (1 << tile_bits);
    }
    return waste + idle_weight * padded;
  };

  constexpr int longest_bits = 10;
  int best = tile_bits - tile_bits / 2;
  for (int bits = std::max(2, tile_bits - longest_bits); bits <= std::min(longest_bits, tile_bits - 2); ++bits) {
    const auto table_bytes = plan.operands.size() * sizeof(int) * ((1U << bits) + (1U << (tile_bits - bits)));
    if (table_bytes <= default_shared_bytes / 3 && cost_of(bits) < cost_of(best)) best = bits;
  }
  shape.bits[0] = best;
  shape.bits[1] = tile_bits - best;
}

TileWalk walk_along(const TileShape& shape, int side, int width) {
  const int lane_bits = shape.bits[side] - std::countr_zero<unsigned>(width);
  if (lane_bits <= elementwise_thread_bits) return {1 - side, elementwise_thread_bits - lane_bits, false};
  return {side, elementwise_thread_bits - shape.bits[1 - side], true};
}

}  // namespace

bool has_crossing_source(const Plan& plan) {
  return std::ranges::any_of(plan.operands.subspan(1), [&](const Operand& source) { return crosses(plan, source); });
}

Sides deal_loops(const Plan& plan) { return Dealer(plan).deal(); }

Plan arrange(const Plan& plan, const Sides& sides, Operand* room) {
  Plan arranged{sides.count, {}, {room, plan.operands.size()}};
  std::ranges::copy(plan.operands, room);
  for (int place = 0; place < sides.count; ++place) {
    const bool over_runs = sides.loops[place] == plan.rank;
    const int loop = over_runs ? sides.split_loop : sides.loops[place];
    const index_t scale = over_runs ? sides.split_extent : 1;
    arranged.extents[place] = loop == sides.split_loop && !over_runs ? sides.split_extent : plan.extents[loop] / scale;
    for (std::size_t k = 0; k < plan.operands.size(); ++k)
      room[k].strides[place] = plan.operands[k].strides[loop] * scale;
  }
  return arranged;
}

TileLaunch shape_tiles(const Plan& plan, int column_loops, int pack_width, bool has_vector_kernel, TileShape& shape) {
  const auto count = static_cast<int>(plan.operands.size());
  const int flagged = std::min(count, 64);
  shape = {{0, column_loops, plan.rank}, {1, 1}, {}, {}, {}, 0, 0};
  for (int loop = 0; loop < plan.rank; ++loop)
    shape.extents[loop < column_loops ? 0 : 1] *= static_cast<int>(plan.extents[loop]);

  const auto wants_staging = [&](const Operand& source) {
    constexpr double shared_round_trip = 2;
    return source.element_size <= access_bytes &&
           lines_touched(plan, shape, 1, source) + shared_round_trip < lines_touched(plan, shape, 0, source);
  };
  const int tile_bits = elementwise_thread_bits + std::countr_zero<unsigned>(tile_share(pack_width, count));
  const bool turns = has_crossing_source(plan);
  choose_bits(plan, tile_bits, turns, shape);

  int width = has_vector_kernel ? tile_width(pack_width) : 1;
  if (width > 1 && (!moves_in_vectors(plan, shape, 0, plan.operands[0], width) ||
                    width * elementwise_threads < 1 << std::max(shape.bits[0], shape.bits[1]))) {
    width = 1;
  }
  int shared_bytes = count * shape.table_entries() * int{sizeof(int)};
  for (int k = 1; k < flagged; ++k) {
    const Operand& source = plan.operands[k];
    const int bytes = wants_staging(source) ? shape.staged_bytes(static_cast<int>(source.element_size)) : 0;
    const bool staged = bytes > 0 && shared_bytes + bytes <= default_shared_bytes;
    if (staged) shared_bytes += bytes;
    if (staged) shape.staged |= std::uint64_t{1} << k;
    if (width > 1 && moves_in_vectors(plan, shape, staged ? 1 : 0, source, width))
      shape.vectors |= std::uint64_t{1} << k;
  }
  for (const int side : {0, 1}) shape.walks[side] = walk_along(shape, side, width);

  const index_t down = ceil_div(shape.extents[1], 1 << shape.bits[1]);
  const index_t across = ceil_div(shape.extents[0], 1 << shape.bits[0]);
  // Blocks that share the destination's sectors must run together, so strips are wide. They only keep a source's shared
  // sectors in the cache until the next row of tiles.
  constexpr index_t strip_tiles = 256;
  shape.order = TileOrder::of(TileOrder::Kind::column_strips, down, across, turns ? strip_tiles : across);
  return {width, static_cast<std::size_t>(shared_bytes)};
}

}  // namespace weft::detail
