// Chooses and shapes the kernel for an elementwise program.
#include "kernels/gpu/elementwise.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "gpu/tiling.hpp"
#include "host/scratch.hpp"

namespace weft::detail {
namespace {

/// Kernels count in `int`. Half its range leaves room for their padding.
constexpr index_t launch_limit = index_t{1} << 30;

/// The axis to halve because the plan is too large for one launch, or -1.
int oversized_axis(const Plan& plan) {
  for (const Operand& operand : plan.operands) {
    index_t reach = 0;
    int farthest = 0;
    const auto reach_along = [&](int axis) { return (plan.extents[axis] - 1) * std::abs(operand.strides[axis]); };
    for (int axis = 0; axis < plan.rank; ++axis) {
      reach += reach_along(axis);
      if (reach_along(axis) > reach_along(farthest)) farthest = axis;
    }
    if (reach >= launch_limit) return farthest;
  }
  // The destination's elements are distinct, so its reach bounds their number.
  return -1;
}

class Launcher {
 public:
  Launcher(const Evaluation& evaluation, const ElementwiseKernels& kernels)
      : evaluation_(evaluation), kernels_(kernels), shape_(*kernels.shape) {}

  void run(Plan& plan) {
    const int axis = oversized_axis(plan);
    if (axis < 0) return choose(plan);
    const auto half = static_cast<index_t>(std::bit_ceil<std::uint64_t>(plan.extents[axis]) / 2);
    run_part(plan, axis, 0, half);
    run_part(plan, axis, half, plan.extents[axis] - half);
  }

 private:
  void run_part(Plan& plan, int axis, index_t first, index_t count) {
    const index_t extent = std::exchange(plan.extents[axis], count);
    for (Operand& operand : plan.operands) operand.offset += first * operand.strides[axis];
    run(plan);
    for (Operand& operand : plan.operands) operand.offset -= first * operand.strides[axis];
    plan.extents[axis] = extent;
  }

  void choose(Plan& plan) {
    // A partial pack holds up its whole warp, so ragged rows must be as long as a warp's packs.
    const index_t row = plan.extents[0];
    const bool fills_packs = plan.rank == 1 || row % kernels_.width == 0 || row >= 32 * index_t{kernels_.width};
    if (plan.operands[0].strides[0] == 1 && fills_packs && !has_crossing_source(plan)) return packed(plan);

    const Sides sides = deal_loops(plan);
    const index_t left_over = sides.split_loop < 0 ? 0 : plan.extents[sides.split_loop] % sides.split_extent;
    if (left_over == 0) return tiled(plan, sides);
    // The loop is split only where that leaves nothing over, so the rest of it gets a launch of its own.
    const index_t even = plan.extents[sides.split_loop] -= left_over;
    tiled(plan, sides);
    plan.extents[sides.split_loop] += left_over;
    run_part(plan, sides.split_loop, even, left_over);
  }

  void packed(Plan plan) {
    const Operand& destination = plan.operands[0];
    const int width = kernels_.width;
    shape_.columns = static_cast<int>(plan.extents[0]);
    note(plan, {"packed, ", width, " elements an access"});
    // Wherever the width is above 1, it and the element size are powers of two.
    const auto lead_in = static_cast<int>(
        destination.address >> std::countr_zero<std::uint64_t>(destination.element_size) & (width - 1));
    const auto misaligns = [&](index_t elements) { return (elements & (width - 1)) != 0; };
    shape_.lead_in = -1;
    // An extra pack per row is worth it only for long rows.
    if (destination.address != 0 && plan.extents[0] >= 8 * index_t{width} &&
        (misaligns(lead_in + destination.offset) ||
         std::any_of(destination.strides + 1, destination.strides + plan.rank, misaligns))) {
      shape_.lead_in = lead_in;
      plan.extents[0] += width - 1;
    }
    plan.extents[0] = ceil_div<index_t>(plan.extents[0], width);
    // Blocks that gather from one row each fetch most of it into their own cache, so there should be fewer of them.
    // With more rounds than this, the rows of resident blocks evict each other.
    shape_.rounds = kernels_.gathers && plan.size() >= index_t{1} << 20 ? 2 : 1;
    const index_t blocks = ceil_div<index_t>(plan.size(), index_t{elementwise_threads} * shape_.rounds);
    launch(kernels_.packed, plan, {blocks, elementwise_threads});
  }

  void tiled(const Plan& plan, const Sides& sides) {
    Scratch scratch;
    const Plan loops = arrange(plan, sides, scratch.take<Operand>(std::ssize(plan.operands)));
    const TileLaunch tiles =
        shape_tiles(loops, sides.column_loops, kernels_.width, kernels_.vector_tiled != nullptr, shape_.tile);
    note(plan, {"tiled, ", 1 << shape_.tile.bits[1], " x ", 1 << shape_.tile.bits[0], " tiles, ",
                std::popcount(shape_.tile.staged), " staged, ", tiles.width,
                tiles.width == 1 ? " element" : " elements", " an access"});
    launch(tiles.width > 1 ? kernels_.vector_tiled : kernels_.tiled, loops,
           {shape_.tile.order.size(), elementwise_threads, tiles.shared_bytes});
  }

  void note(const Plan& plan, Message kernel) const {
    if (evaluation_.dry()) evaluation_.note({"kernel: elementwise over ", plan.text(), ", ", join(kernel)});
  }

  void launch(const void* kernel, const Plan& items, const Grid& grid) {
    shape_.loops.set(items);
    shape_.items = static_cast<int>(items.size());
    for (std::size_t k = 0; k < items.operands.size(); ++k) kernels_.steps[k].set(items.operands[k]);
    launch_erased(evaluation_, kernel, grid.early(), kernels_.arguments);
  }

  const Evaluation& evaluation_;
  const ElementwiseKernels& kernels_;
  ElementwiseShape& shape_;
};

}  // namespace

void assign_on_gpu(const Evaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                   const ElementwiseKernels& kernels) {
  Plan plan = plan_assignment(shape, operands);
  Launcher(evaluation, kernels).run(plan);
}

}  // namespace weft::detail
