#include "kernels/core/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "kernels/core/walk.hpp"

namespace weft::detail {
namespace {

/// A broadcast axis says nothing about locality, so it sorts last.
index_t distance(index_t stride) { return stride == 0 ? INT64_MAX : std::abs(stride); }

void move_axis(Plan& plan, int from, int to) {
  plan.extents[to] = plan.extents[from];
  for (Operand& operand : plan.operands) operand.strides[to] = operand.strides[from];
}

void sort_axes(Plan& plan, const Operand& lead) {
  for (int next = 1; next < plan.rank; ++next) {
    for (int axis = next; axis > 0 && distance(lead.strides[axis]) < distance(lead.strides[axis - 1]); --axis) {
      plan.swap_axes(axis, axis - 1);
    }
  }
}

/// Loops past the plan's rank get one step, of no length. Those past `given` have had no other.
void merge_axes(Plan& plan, int given) {
  int last = 0;
  for (int axis = 1; axis < plan.rank; ++axis) {
    const auto continues = [&](const Operand& operand) {
      return operand.strides[axis] == operand.strides[last] * plan.extents[last];
    };
    if (std::ranges::all_of(plan.operands, continues)) {
      plan.extents[last] *= plan.extents[axis];
    } else {
      move_axis(plan, axis, ++last);
    }
  }
  plan.rank = last + 1;
  for (int axis = plan.rank; axis < given; ++axis) {
    plan.extents[axis] = 1;
    for (Operand& operand : plan.operands) operand.strides[axis] = 0;
  }
}

/// The bytes that an operand reads, counting a broadcast element once.
double footprint(const Dims& shape, const Operand& operand) {
  auto bytes = static_cast<double>(operand.element_size);
  for (int axis = 0; axis < shape.rank(); ++axis)
    bytes *= operand.strides[axis] != 0 ? static_cast<double>(shape[axis]) : 1;
  return bytes;
}

}  // namespace

void Operand::set(const Layout& layout, int rank, index_t bytes, const void* data) {
  offset = layout.offset;
  element_size = bytes;
  address = reinterpret_cast<std::uintptr_t>(data);
  std::ranges::fill(strides, 0);
  for (int axis = std::max(0, layout.rank() - rank); axis < layout.rank(); ++axis) {
    if (layout.shape[axis] != 1) strides[axis + rank - layout.rank()] = layout.strides[axis];
  }
}

index_t Plan::size() const {
  index_t product = 1;
  for (int axis = 0; axis < rank; ++axis) product *= extents[axis];
  return product;
}

void Plan::swap_axes(int a, int b) {
  std::swap(extents[a], extents[b]);
  for (Operand& operand : operands) std::swap(operand.strides[a], operand.strides[b]);
}

std::string Plan::text() const {
  std::string text = std::to_string(extents[rank - 1]);
  for (int axis = rank - 2; axis >= 0; --axis) text += " x " + std::to_string(extents[axis]);
  return text;
}

Plan plan_loops(const Dims& shape, std::span<Operand> operands, unsigned axes, std::size_t lead) {
  Plan plan{0, {}, operands};
  std::ranges::fill(plan.extents, 1);
  for (Operand& operand : operands) std::reverse(operand.strides, operand.strides + shape.rank());
  for (int loop = 0; loop < shape.rank(); ++loop) {
    const int axis = shape.rank() - 1 - loop;
    plan.extents[loop] = shape[axis];
    if ((axes >> axis & 1U) != 0 && shape[axis] != 1) move_axis(plan, loop, plan.rank++);
  }
  if (plan.rank == 0) {
    plan.extents[plan.rank++] = 1;
    for (Operand& operand : operands) operand.strides[0] = 1;
  }
  if (lead < operands.size()) sort_axes(plan, operands[lead]);
  merge_axes(plan, shape.rank());
  return plan;
}

Plan plan_assignment(const Dims& shape, std::span<Operand> operands) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (operands[0].strides[axis] >= 0) continue;
    for (Operand& operand : operands) {
      operand.offset += (shape[axis] - 1) * operand.strides[axis];
      operand.strides[axis] = -operand.strides[axis];
    }
  }
  return plan_loops(shape, operands);
}

int transposed_axis(const Plan& plan, const Operand& operand) {
  if (operand.element_size == 0 || std::abs(operand.strides[0]) <= 1) return 0;
  int closest = 0;
  for (int axis = 1; axis < plan.rank; ++axis) {
    if (distance(operand.strides[axis]) < distance(operand.strides[closest])) closest = axis;
  }
  return closest;
}

ReductionPlan plan_reduction(const Dims& shape, unsigned reduced_axes, std::span<Operand> kept,
                             std::span<Operand> reduced) {
  for (Operand& written : kept.subspan(reduced.size())) {
    const Operand compact = written;
    for (int axis = 0, next = 0; axis < shape.rank(); ++axis) {
      written.strides[axis] = (reduced_axes >> axis & 1U) != 0 ? 0 : compact.strides[next++];
    }
  }
  std::size_t lead = 0;
  for (std::size_t k = 0; k < reduced.size(); ++k) {
    reduced[k] = kept[k];
    reduced[k].offset = 0;
    if (footprint(shape, kept[k]) > footprint(shape, kept[lead])) lead = k;
  }
  ReductionPlan plan{plan_loops(shape, kept, ~reduced_axes, lead), plan_loops(shape, reduced, reduced_axes, lead)};
  plan.lead = lead;
  plan.kept_is_inner = plan.kept.size() > 1 &&
                       (plan.reduced.size() <= 1 ||
                        (!reduced.empty() && distance(kept[lead].strides[0]) < distance(reduced[lead].strides[0])));
  return plan;
}

template <class Unsigned>
Divider<Unsigned>::Divider(index_t positive)
    : divisor(static_cast<Unsigned>(std::max<index_t>(positive, 1))),
      shift(static_cast<unsigned>(std::bit_width<Unsigned>(divisor - 1))) {
  using Wide = std::conditional_t<sizeof(Unsigned) == 4, std::uint64_t, __uint128_t>;
  multiplier = static_cast<Unsigned>((((Wide{1} << shift) - divisor) << 8 * sizeof(Unsigned)) / divisor + 1);
}

template <class Index>
void Loops<Index>::set(const Plan& plan) {
  rank = plan.rank;
  for (int axis = 0; axis < rank; ++axis) extents[axis] = Divider<std::make_unsigned_t<Index>>(plan.extents[axis]);
}

template <class Index>
void Steps<Index>::set(const Operand& operand) {
  origin = operand.offset;
  for (int axis = 0; axis < max_rank; ++axis) strides[axis] = static_cast<Index>(operand.strides[axis]);
}

template struct Divider<std::uint32_t>;
template struct Divider<std::uint64_t>;
template struct Loops<int>;
template struct Loops<index_t>;
template struct Steps<int>;
template struct Steps<index_t>;

}  // namespace weft::detail
