// Shapes the launches of a reduction.
#include "kernels/gpu/reduce.hpp"

#include <algorithm>
#include <vector>

#include "gpu/teams.hpp"

namespace weft::detail {
namespace {

constexpr index_t wanted_blocks = 4096;
constexpr index_t most_shares = index_t{1} << 20;
/// The batches that one thread folds in a row: enough to pay for its team, few enough to keep rounding errors small.
constexpr index_t least_serial = 4;
constexpr index_t most_serial = 128;
/// Neighbouring lines in a block when there are many.
constexpr index_t wide_lines = 128;
constexpr index_t narrow_lines = 32;
/// The members that a short line gets, if it has batches for them, so that their accesses fill sectors.
constexpr index_t packed_covering = 2;
constexpr index_t most_covering = 8;
/// A stretch of memory long enough to be read at full speed on its own.
constexpr index_t stretch_bytes = 512;

/// The first long reduced loop, or else the one that fills batches best.
int batch_loop(const Plan& reduced, index_t batch, bool packed) {
  const auto filling = [&](int loop) { return reduced.extents[loop] * 16 / ceil_div(reduced.extents[loop], batch); };
  if (reduced.size() == 0 || (packed && reduced.extents[0] >= batch)) return 0;
  int best = 0;
  for (int loop = 0; loop < reduced.rank; ++loop) {
    if (reduced.extents[loop] >= 8 * batch) return loop;
    if (filling(loop) > filling(best)) best = loop;
  }
  return best;
}

/// Fills in the loops over batches. Index i of `loop` becomes `(chunk * batch + element) * gap + phase`.
void cut_batches(const Plan& reduced, int loop, index_t gap, const ReductionPass& pass) {
  Plan batches;
  const std::size_t reads = reduced.operands.size();
  const auto add_loop = [&](int from, index_t extent, index_t scale) {
    for (std::size_t k = 0; k < reads; ++k) {
      pass.batch_steps[k].strides[batches.rank] = reduced.operands[k].strides[from] * scale;
    }
    pass.batch_steps[reads].strides[batches.rank] = from == loop ? scale : 0;
    batches.extents[batches.rank++] = extent;
  };
  for (int from = 0; from < reduced.rank; ++from) {
    if (from == loop && gap > 1) add_loop(from, gap, 1);
    const index_t scale = from == loop ? gap * pass.batch : 1;
    add_loop(from, ceil_div(reduced.extents[from], scale), scale);
  }
  for (std::size_t k = 0; k < reads; ++k) pass.strides[k] = reduced.operands[k].strides[loop] * gap;
  pass.shape->batches.set(batches);
  pass.shape->extent = reduced.extents[loop];
  pass.shape->gap = Divider<std::uint32_t>(gap);
}

/// Fills in the pass's shape and steps, and returns the number of shares, which is 1 unless `may_split`.
index_t shape_pass(const ReductionPlan& plan, ReductionPass& pass, index_t state_size, bool may_split) {
  const Plan& reduced = plan.reduced;
  const Nesting nesting(plan);
  const index_t lines = plan.kept.size();
  const index_t threads = std::min<index_t>(team_threads, floor_power_of_two(default_shared_bytes / state_size));
  const index_t many = lines % wide_lines == 0 || lines > 8 * wide_lines ? wide_lines : narrow_lines;
  index_t inner = std::min(threads, nesting.lines <= team_threads ? nesting.lines : many);

  // Whole lines of bytes are quicker to read in packs even where those are misaligned.
  const bool may_pack = nesting.packed || (nesting.element_size == 1 && reduced.rank == 1 &&
                                           !reduced.operands.empty() && reduced.operands[plan.lead].strides[0] == 1);
  if (!may_pack && pass.spaced_kernel != nullptr) {
    pass.kernel = pass.spaced_kernel;
    pass.batch = spaced_batch;
  }
  const int loop = batch_loop(reduced, pass.batch, may_pack);
  const bool packed = may_pack && loop == 0;
  index_t before = 1;
  for (int earlier = 0; earlier < loop; ++earlier) before *= reduced.extents[earlier];
  const index_t extent = std::max<index_t>(reduced.extents[loop], 1);
  const index_t batches = std::max<index_t>(reduced.size() / extent * ceil_div<index_t>(extent, pass.batch), 1);

  // The second pass reads little, and from the cache, so what counts is how few loads follow one another.
  // Spaced batches are so long that fewer pay for a thread.
  const index_t paying = !may_split ? 1 : pass.batch == spaced_batch ? least_serial / 2 : least_serial;
  const index_t busy = std::min(threads, floor_power_of_two(batches / paying));
  if (!may_split) inner = std::min(inner, threads / busy);

  // A team is as large as leaves each member some work, but covers whole sectors, stays within a short run so that
  // the next lines are read with it, and takes the threads that would otherwise be idle.
  const index_t in_run = nesting.run > before ? ceil_div<index_t>(nesting.run, pass.batch) : nesting.run;
  const index_t covering =
      packed ? packed_covering : std::min(most_covering, ceil_div(sector_bytes, inner * nesting.element_size));
  index_t members = std::max(busy, std::min(covering, ceil_power_of_two(batches)));
  if (inner * nesting.run * nesting.element_size < stretch_bytes) members = std::min(members, in_run);
  members = std::max(members, std::min(threads / inner / ceil_power_of_two(ceil_div(lines, inner)), batches));
  members = std::clamp<index_t>(members, 1, threads / inner);
  // A short line with a sector for each element, such as a diagonal, is a sixth quicker if two threads share it.
  const bool halved = members == 1 && nesting.lines == 1 && threads > 1 && batches == 1 && extent > 4 &&
                      reduced.rank == 1 && !reduced.operands.empty() &&
                      std::abs(reduced.operands[plan.lead].strides[loop]) * nesting.element_size >= sector_bytes;
  if (halved) members = 2;
  seat_teams(pass.shape->teams, pass.line_steps, plan.kept, inner, members, threads);

  const bool interleaves = !packed && reduced.rank < max_rank;
  const index_t gap = halved ? 2 : std::clamp<index_t>(members / before, 1, ceil_div<index_t>(extent, pass.batch));
  cut_batches(reduced, loop, interleaves ? gap : 1, pass);

  const index_t serial = std::max<index_t>(1, ceil_div(pass.shape->batches.items, members));
  const index_t filling = ceil_div(serial, ceil_div(wanted_blocks, group_count(pass.shape->teams)));
  const index_t wanted = std::max(std::clamp(filling, least_serial, most_serial), ceil_div(serial, most_shares));
  const index_t shares = may_split && serial > 2 * wanted ? ceil_div(serial, wanted) : 1;
  pass.shape->share = members * ceil_div(serial, shares);
  return shares;
}

void launch_pass(const Evaluation& evaluation, const ReductionPass& pass, index_t shares, index_t state_size) {
  Teams& teams = pass.shape->teams;
  launch_teams(evaluation, pass.kernel, pass.arguments, teams, shares,
               teams.members.divisor > 1 ? state_size * thread_count(teams) : 0);
}

/// Brings the loop along which results are neighbours close to the front, so that the cache can join their writes.
void gather_writes(Plan& kept, const Operand& destination) {
  int place = 0;
  for (index_t lines = 1; place < kept.rank && lines < narrow_lines;) lines *= kept.extents[place++];
  for (int loop = transposed_axis(kept, destination); loop > place; --loop) kept.swap_axes(loop, loop - 1);
}

}  // namespace

void reduce_on_gpu(const Evaluation& evaluation, const ReductionPlan& given, index_t state_size, ReductionPass first,
                   ReductionPass second, void* partials) {
  ReductionPlan plan = given;
  const auto written = plan.kept.operands.subspan(plan.reduced.operands.size());
  if (plan.reduced.size() < narrow_lines) gather_writes(plan.kept, written[0]);
  const index_t shares = shape_pass(plan, first, state_size, true);
  const index_t lines = plan.kept.size();
  const Handle<Buffer> buffer =
      shares > 1 ? evaluation.temporary(Shape<2>{shares, lines}, state_size, "partial results") : Handle<Buffer>();
  if (evaluation.dry()) {
    evaluation.note({"kernel: reduce ", plan.reduced.text(), " for each of ", plan.kept.text(), ", in teams of ",
                     first.shape->teams.members.divisor});
  }
  first.shape->partials = buffer ? buffer->data() : nullptr;
  launch_pass(evaluation, first, shares, state_size);
  if (shares == 1) return;

  // The partial results are dense in the order of the kept loops, and take the reader's place.
  std::vector<Operand> kept{Operand{0, {}, state_size, 0}};
  for (index_t axis = 0, stride = 1; axis < plan.kept.rank; stride *= plan.kept.extents[axis++]) {
    kept[0].strides[axis] = stride;
  }
  kept.insert(kept.end(), written.begin(), written.end());
  Operand across_shares{0, {lines}, state_size, 0};
  ReductionPlan finish{plan.kept, {1, {shares}, {&across_shares, 1}}};
  finish.kept.operands = kept;
  point_at(partials, buffer->data());
  evaluation.note({"kernel: reduce ", shares, " partial results for each result"});
  launch_pass(evaluation, second, shape_pass(finish, second, state_size, false), state_size);
}

}  // namespace weft::detail
