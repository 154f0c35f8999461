// Chooses and shapes the kernel for an elementwise program.
#include "kernels/gpu/elementwise.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace weft::detail {
namespace {

/// Kernels count in `int`. Half its range leaves room for their padding.
constexpr index_t launch_limit = index_t{1} << 30;

/// Enough for every GPU without asking, and little enough to keep several blocks resident.
constexpr int tile_shared_limit = 48 << 10;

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
    const index_t extent = plan.extents[axis];
    const auto half = static_cast<index_t>(std::bit_ceil<std::uint64_t>(extent) / 2);
    plan.extents[axis] = half;
    run(plan);
    plan.extents[axis] = extent - half;
    for (Operand& operand : plan.operands) operand.offset += half * operand.strides[axis];
    run(plan);
    plan.extents[axis] = extent;
    for (Operand& operand : plan.operands) operand.offset -= half * operand.strides[axis];
  }

 private:
  void choose(Plan& plan) {
    shape_.columns = static_cast<int>(plan.extents[0]);
    if (kernels_.tiled != nullptr && try_tiled(plan)) return;
    const auto is_unit = [](const Operand& operand) {
      return operand.element_size == 0 || std::abs(operand.strides[0]) <= 1;
    };
    const bool fills_packs = plan.extents[0] % kernels_.width == 0 || plan.extents[0] >= 4 * index_t{kernels_.width};
    if (plan.operands[0].strides[0] == 1 && std::ranges::all_of(plan.operands, is_unit) &&
        (fills_packs || plan.rank == 1)) {
      return packed(plan);
    }
    const int per_block = elementwise_threads * narrow_width(kernels_.width);
    note(plan, {"strided"});
    launch(kernels_.strided, plan, {ceil_div<index_t>(plan.size(), per_block), elementwise_threads});
  }

  void packed(Plan plan) {
    const Operand& destination = plan.operands[0];
    const int width = kernels_.width;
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
    launch(kernels_.packed, plan, {ceil_div<index_t>(plan.size(), elementwise_threads), elementwise_threads});
  }

  bool try_tiled(Plan& plan) {
    int axis = 0;
    for (const Operand& source : plan.operands.subspan(1)) {
      if (axis == 0 && source.element_size <= access_bytes) axis = transposed_axis(plan, source);
    }
    const int elements = tile_elements(kernels_.width);
    if (axis == 0 || plan.extents[0] * plan.extents[axis] < elements / 4) return false;

    plan.swap_axes(1, axis);
    shape_tile(plan, elements);
    int shared_bytes = 0;
    shape_.staged = 0;
    for (std::size_t k = 1; k < std::min<std::size_t>(plan.operands.size(), 64); ++k) {
      const Operand& source = plan.operands[k];
      if (source.element_size > access_bytes || transposed_axis(plan, source) != 1) continue;
      const int bytes = staged_bytes(shape_, static_cast<int>(source.element_size));
      if (shared_bytes + bytes > tile_shared_limit) continue;
      shared_bytes += bytes;
      shape_.staged |= std::uint64_t{1} << (k - 1);
    }
    note(plan, {"tiled, ", 1 << shape_.row_bits, " x ", 1 << shape_.column_bits, " tiles, ",
                std::popcount(shape_.staged), " staged"});

    Plan tiles = plan;
    const auto across = ceil_div<index_t>(plan.extents[0], 1 << shape_.column_bits);
    shape_.tiles_across = Divider<std::uint32_t>(across);
    tiles.extents[0] = across * ceil_div<index_t>(plan.extents[1], 1 << shape_.row_bits);
    tiles.extents[1] = 1;
    launch(kernels_.tiled, tiles, {tiles.size(), elementwise_threads, static_cast<std::size_t>(shared_bytes)});
    plan.swap_axes(1, axis);
    return true;
  }

  /// Square, unless one side of the plan is shorter than that. Each side holds whole packs.
  void shape_tile(const Plan& plan, int elements) {
    const auto bits_for = [&](index_t extent) {
      return static_cast<int>(
          std::bit_width<std::uint64_t>(std::max<index_t>(extent, narrow_width(kernels_.width)) - 1));
    };
    const int bits = bits_for(elements);
    shape_.rows = static_cast<int>(plan.extents[1]);
    shape_.row_bits = std::min(bits_for(plan.extents[1]), std::max(bits / 2, bits - bits_for(plan.extents[0])));
    shape_.column_bits = bits - shape_.row_bits;
  }

  void note(const Plan& plan, Message kernel) const {
    if (evaluation_.dry()) evaluation_.note({"kernel: elementwise over ", plan.text(), ", ", join(kernel)});
  }

  void launch(const void* kernel, const Plan& items, const Grid& grid) {
    shape_.loops.set(items);
    shape_.items = static_cast<int>(items.size());
    for (std::size_t k = 0; k < items.operands.size(); ++k) kernels_.steps[k].set(items.operands[k]);
    launch_erased(evaluation_, kernel, grid, kernels_.arguments);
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
