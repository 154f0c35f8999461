// Shapes the launches of the kernels that write a whole line: scans and softmax.
#include <algorithm>

#include "core/dense.hpp"
#include "gpu/teams.hpp"
#include "kernels/gpu/scan.hpp"
#include "kernels/gpu/softmax.hpp"

namespace weft::detail {
namespace {

/// With fewer blocks than this, a scan cuts its lines into shares, to make about `wanted_blocks`.
constexpr index_t enough_blocks = 512;
constexpr index_t wanted_blocks = 4096;
/// One launch has a block for each tile of a relayed line.
constexpr index_t most_relayed_tiles = index_t{1} << 22;
/// The fewest elements that pay for a thread.
constexpr index_t least_held = 4;
/// Neighbouring lines in a block when there are many.
constexpr index_t many_lines = 32;

/// Fills in the shape and steps, and returns the elements in a tile.
template <class Pass>
index_t shape_lines(const ReductionPlan& plan, const Pass& pass, LineShape& shape, index_t most_threads) {
  const Nesting nesting(plan);
  const index_t length = plan.reduced.extents[0];
  const index_t inner = nesting.lines <= 2 * many_lines ? nesting.lines : many_lines;
  // Short lines take more members than can hold them, so that a team's accesses cover whole sectors.
  const index_t covering = ceil_div(sector_bytes, inner * nesting.element_size * (nesting.packed ? pass.width : 1));
  index_t members = std::max(ceil_div<index_t>(length, pass.held), std::min(covering, ceil_div(length, least_held)));
  members = std::min(inner == 1 ? ceil_power_of_two(members) : members, most_threads / inner);
  seat_teams(shape.teams, pass.line_steps, plan.kept, inner, members, team_threads);
  shape.length = length;
  shape.lead = nesting.packed ? pass.width : 1;
  shape.gap = Divider<std::uint32_t>(nesting.packed ? 1 : members);
  for (std::size_t k = 0; k < plan.reduced.operands.size(); ++k) pass.strides[k] = plan.reduced.operands[k].strides[0];
  return members * pass.held;
}

void launch_scan(const Evaluation& evaluation, const ScanPass& pass, index_t state_size) {
  ScanShape& shape = *pass.shape;
  shape.shares = ceil_div(shape.line.length, shape.share);
  launch_teams(evaluation, pass.kernel, pass.arguments, shape.line.teams, shape.shares,
               state_size * team_threads * (pass.held + 3));
}

}  // namespace

void scan_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t state_size, const ScanPass& first,
                 const ScanPass& second, void* source, void* destination) {
  ScanShape& shape = *first.shape;
  const index_t tile = shape_lines(plan, first, shape.line, team_threads);
  const index_t tiles = ceil_div(shape.line.length, tile);
  const index_t groups = group_count(shape.line.teams);
  const bool splits = groups < enough_blocks && tiles > 4;
  shape.share = tile * (splits ? ceil_div(tiles, wanted_blocks / groups) : tiles);

  Handle<Buffer> totals;
  if (splits && shape.line.teams.members.divisor == team_threads && tiles <= most_relayed_tiles) {
    shape.share = tile;
    shape.relay_words = 1 + tiles * post_words(state_size);
    const Temporary relays(evaluation, Shape<2>{groups, shape.relay_words}, sizeof(std::uint64_t), "partial results");
    evaluation.clear(relays);
    totals = relays.owner();
    shape.totals = relays.data;
  } else if (splits) {
    const index_t shares = ceil_div(shape.line.length, shape.share);
    const index_t lines = plan.kept.size();
    totals = evaluation.temporary(Shape<2>{shares, lines}, state_size, "partial results");
    evaluation.note({"kernel: total ", shares, " shares of each line"});
    shape.totals = totals->data();
    shape.finds_totals = true;
    launch_scan(evaluation, first, state_size);
    shape.finds_totals = false;

    // In place. The operands are the source, the destination and the result that stands between them.
    const Operand across{0, {1}, state_size, 0};
    const Operand along{0, {lines}, state_size, 0};
    Operand kept[] = {across, across, across};
    Operand scanned[] = {along, along, along};
    shape_lines({{1, {lines}, kept}, {1, {shares}, scanned}}, second, second.shape->line, team_threads);
    second.shape->share = shares;
    point_at(source, totals->data());
    point_at(destination, totals->data());
    evaluation.note({"kernel: scan the totals"});
    launch_scan(evaluation, second, state_size);
  }
  if (evaluation.dry()) evaluation.note({"kernel: scan ", shape.line.length, " for each of ", plan.kept.text()});
  launch_scan(evaluation, first, state_size);
}

bool softmax_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t state_size,
                    const SoftmaxPass& pass) {
  if (plan.reduced.rank > 1 || shape_lines(plan, pass, *pass.shape, softmax_threads) < plan.reduced.size())
    return false;
  if (evaluation.dry())
    evaluation.note({"kernel: softmax of ", plan.reduced.text(), " for each of ", plan.kept.text()});
  Teams& teams = pass.shape->teams;
  launch_teams(evaluation, pass.kernel, pass.arguments, teams, 1,
               state_size * (thread_count(teams) + teams.lines_per_block));
  return true;
}

}  // namespace weft::detail
