// Shapes the launches of a reduction. Nothing here asks the device, so every GPU adds in the same order.
#include "kernels/gpu/reduce.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace weft::detail {
namespace {

constexpr index_t wanted_blocks = 4096;
/// The packs that one thread folds in a row: enough to pay for its block, few enough to keep rounding errors small.
constexpr index_t least_serial = 8;
constexpr index_t most_serial = 256;
/// Packs across a block when they lie along the kept loop.
constexpr index_t kept_packs = 32;

index_t floor_power_of_two(index_t n) {
  return static_cast<index_t>(std::bit_floor<std::uint64_t>(std::max<index_t>(n, 1)));
}

/// Fills in the pass's shape and steps, and returns the number of shares, which is 1 unless `may_split`.
index_t shape_pass(const ReductionPlan& plan, const ReductionPass& pass, bool may_split) {
  ReductionShape& shape = *pass.shape;
  Plan kept = plan.kept;
  Plan reduced = plan.reduced;
  Plan& packed = plan.kept_is_inner ? kept : reduced;
  shape.packs_are_kept = plan.kept_is_inner;
  shape.packed_extent = packed.extents[0];
  shape.results = kept.size();
  packed.extents[0] = ceil_div<index_t>(packed.extents[0], pass.width);
  shape.kept.set(kept);
  shape.reduced.set(reduced);
  shape.kept_items = kept.size();
  shape.reduced_items = reduced.size();
  for (std::size_t k = 0; k < kept.operands.size(); ++k) pass.kept_steps[k].set(kept.operands[k]);
  for (std::size_t k = 0; k < reduced.operands.size(); ++k) pass.reduced_steps[k].set(reduced.operands[k]);

  // Threads share a result as far as each keeps some work, and as far as they would otherwise be idle.
  const index_t across = floor_power_of_two(2 * std::min(shape.kept_items, index_t{reduction_threads}) - 1);
  const index_t most_members = reduction_threads / (plan.kept_is_inner ? std::min(across, kept_packs) : 1);
  const index_t members =
      std::clamp(floor_power_of_two(shape.reduced_items / 4), reduction_threads / across, most_members);
  shape.reduced_bits = std::countr_zero<std::uint64_t>(members);
  const index_t groups = ceil_div(shape.kept_items, reduction_threads / members);
  shape.groups = Divider<std::uint64_t>(groups);

  const index_t serial = ceil_div(shape.reduced_items, members);
  const index_t wanted_serial =
      std::clamp(ceil_div(serial, ceil_div(wanted_blocks, groups)), least_serial, most_serial);
  const bool splits = may_split && serial > 2 * wanted_serial;
  shape.share = members * (splits ? wanted_serial : std::max<index_t>(serial, 1));
  return splits ? ceil_div(shape.reduced_items, shape.share) : 1;
}

void launch_pass(const Evaluation& evaluation, const ReductionPass& pass, index_t shares, index_t element_size) {
  constexpr index_t most_blocks = max_launch_threads / reduction_threads;
  ReductionShape& shape = *pass.shape;
  const index_t blocks = static_cast<index_t>(shape.groups.divisor) * shares;
  const index_t shared_bytes = shape.reduced_bits > 0 ? element_size * pass.width * reduction_threads : 0;
  if (static_cast<std::size_t>(shared_bytes) > device_properties(evaluation).shared_per_block) {
    fail(evaluation.function(), {"elements of ", element_size, " bytes are too large to reduce on this GPU"});
  }
  for (shape.first_block = 0; shape.first_block < blocks; shape.first_block += most_blocks) {
    const Grid grid{std::min(most_blocks, blocks - shape.first_block), reduction_threads,
                    static_cast<std::size_t>(shared_bytes)};
    launch_erased(evaluation, pass.kernel, grid, pass.arguments);
  }
}

}  // namespace

void reduce_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t element_size,
                   const ReductionPass& first, const ReductionPass& second, void (*connect)(void*, void*)) {
  const index_t shares = shape_pass(plan, first, true);
  const index_t results = plan.kept.size();
  const Handle<Buffer> partials =
      shares > 1 ? evaluation.temporary(Shape<2>{shares, results}, element_size, "partial results") : Handle<Buffer>();
  if (evaluation.dry()) {
    evaluation.note({"kernel: reduce ", plan.reduced.text(), " for each of ", plan.kept.text(), ", packed along the ",
                     plan.kept_is_inner ? "results" : "reduced axis"});
  }
  first.shape->partials = partials ? partials->data() : nullptr;
  launch_pass(evaluation, first, shares, element_size);
  if (shares == 1) return;

  // The partial results are dense in the order of the kept loops, and take the reader's place.
  std::vector<Operand> kept(plan.kept.operands.begin() + std::ssize(plan.reduced.operands), plan.kept.operands.end());
  Operand partial{};
  for (index_t axis = 0, stride = 1; axis < plan.kept.rank; stride *= plan.kept.extents[axis++]) {
    partial.strides[axis] = stride;
  }
  kept.insert(kept.begin(), partial);
  Operand across_shares{0, {results}, element_size, 0};
  ReductionPlan finish{plan.kept, {1, {shares}, {&across_shares, 1}}, results > 1};
  finish.kept.operands = kept;
  connect(second.arguments, partials->data());
  evaluation.note({"kernel: reduce ", shares, " partial results for each result"});
  launch_pass(evaluation, second, shape_pass(finish, second, false), element_size);
}

}  // namespace weft::detail
