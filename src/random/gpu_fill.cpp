// Decides whether the random fill kernel suits a program, and deals its rows to threads.
#include "kernels/random/gpu_fill.hpp"

#include <algorithm>
#include <bit>

#include "host/scratch.hpp"

namespace weft::detail {
namespace {

/// The loop along which every draw has a stride of 1 and starts its blocks at the same places, or -1.
int row_loop(const Plan& plan) {
  const Operand& first = plan.operands[1];
  const auto loop = static_cast<int>(std::find(first.strides, first.strides + plan.rank, 1) - first.strides);
  if (loop == plan.rank) return -1;
  const auto in_step = [](index_t a, index_t b) { return (a - b) % most_per_block == 0; };
  for (const Operand& draw : plan.operands.subspan(2)) {
    if (draw.strides[loop] != 1 || !in_step(draw.offset, first.offset) ||
        !std::equal(draw.strides, draw.strides + plan.rank, first.strides, in_step)) {
      return -1;
    }
  }
  return loop;
}

}  // namespace

bool try_fill(const Evaluation& evaluation, const Dims& shape, std::span<const Operand> operands,
              const FillKernels& kernels) {
  constexpr index_t fewest = index_t{1} << 22;
  if (shape.product() < fewest) return false;
  // Planning rewrites the table, which the other kernels may still need.
  Scratch scratch;
  const std::span table(scratch.take<Operand>(std::ssize(operands)), operands.size());
  std::ranges::copy(operands, table.begin());
  Plan plan = plan_assignment(shape, table);
  const int loop = row_loop(plan);
  if (loop < 0) return false;

  // Where the destination lies along the rows, lanes share a row. Otherwise each lane has a row of its own.
  const index_t columns = plan.extents[loop];
  if (columns < (loop == 0 ? 8 * fill_packs : 2) * index_t{kernels.width}) return false;
  // The tiled kernel is faster where neighbouring lanes would store to different sectors.
  const bool staggered = kernels.width > 2 && table[1].strides[0] % most_per_block != 0;
  if (table[0].strides[0] != 1 || (loop != 0 && (staggered || plan.extents[0] < 32))) return false;
  const bool ragged = table[1].offset % most_per_block != 0 ||
                      std::count_if(table[1].strides, table[1].strides + plan.rank,
                                    [](index_t stride) { return stride % most_per_block != 0; }) > 1;
  const index_t packs = ceil_div<index_t>(columns + (ragged ? most_per_block - 1 : 0), kernels.width);
  const auto fitting = static_cast<index_t>(std::bit_floor<std::uint64_t>(ceil_div<index_t>(packs, fill_packs)));
  const index_t lanes = loop == 0 ? std::min<index_t>(fitting, plan.rank == 1 ? elementwise_threads : 32) : 1;
  plan.extents[loop] = ceil_div(packs, fill_packs * lanes) * lanes;
  if (plan.size() > max_launch_threads / 2) return false;

  *kernels.shape = {plan.size(), columns, table[0].strides[loop], std::countr_zero<std::uint64_t>(lanes), {}};
  kernels.shape->loops.set(plan);
  for (std::size_t k = 0; k < table.size(); ++k) {
    kernels.steps[k].set(table[k]);
    kernels.steps[k].strides[loop] = 0;
  }
  kernels.steps[table.size()] = {};
  kernels.steps[table.size()].strides[loop] = 1;
  if (evaluation.dry()) evaluation.note({"kernel: random fill of ", shape.product(), " elements"});
  const index_t blocks = ceil_div<index_t>(plan.size(), elementwise_threads);
  const bool dense =
      plan.rank == 1 && !ragged && (table[0].address + table[0].offset * table[0].element_size) % access_bytes == 0;
  launch_erased(evaluation, dense ? kernels.dense : kernels.general, {blocks, elementwise_threads}, kernels.arguments);
  return true;
}

}  // namespace weft::detail
