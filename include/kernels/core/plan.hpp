/// @file
/// The planner: turns a shape and a table of operands into the fewest, best-ordered loops.
#pragma once

#include <span>
#include <string>

#include "kernels/core/layout.hpp"

namespace weft::detail {

/// One row of the table: where an operand's element is for each index.
///
/// Tables are left uninitialised and filled in place, since clearing and copying them would dominate a small call.
struct Operand {
  index_t offset;
  index_t strides[max_rank];
  index_t element_size;    ///< 0 for an operand that reads no memory, whose strides therefore cost nothing.
  std::uintptr_t address;  ///< Of offset 0, when the operand is plain memory.

  /// Reads `layout` broadcast to `rank` axes. The shapes have been checked.
  void set(const Layout& layout, int rank, index_t bytes, const void* data);
};

/// At least one loop, innermost first. The operands' strides are in the same order.
struct Plan {
  int rank = 0;
  index_t extents[max_rank] = {};
  std::span<Operand> operands;

  index_t size() const;
  void swap_axes(int a, int b);

  /// The extents as a user would write them, as in "8 x 4096".
  std::string text() const;
};

inline constexpr unsigned all_axes = ~0U;

/// A `lead` that leaves the axes in row-major order.
inline constexpr std::size_t keep_order = ~std::size_t{0};

/// Keeps the `axes` (a bit each) of extent above 1, orders them by the strides of `operands[lead]`, and merges those
/// that every operand steps through evenly. Rewrites the operands' strides to match.
Plan plan_loops(const Dims& shape, std::span<Operand> operands, unsigned axes = all_axes, std::size_t lead = 0);

/// The same for `operands[0] = f(the others)`, where any order will do: the destination is also walked forwards.
Plan plan_assignment(const Dims& shape, std::span<Operand> operands);

/// An axis other than the innermost along which `operand` lies closest in memory, or 0 if it has none.
int transposed_axis(const Plan& plan, const Operand& operand);

/// The two sets of loops of a reduction.
struct ReductionPlan {
  Plan kept;                   ///< Over the reader's operands, then the writer's.
  Plan reduced;                ///< Over the reader's operands. Their offsets are 0: `kept` holds them.
  bool kept_is_inner = false;  ///< Whether neighbours in memory belong to different results.
  std::size_t lead = 0;        ///< The operand that reads the most memory, which the loops are ordered by.
};

/// `kept` holds the reader's operands, with strides for all of `shape`, and then the writer's, with strides for the
/// axes that remain. `reduced` is room for a copy of the reader's.
ReductionPlan plan_reduction(const Dims& shape, unsigned reduced_axes, std::span<Operand> kept,
                             std::span<Operand> reduced);

}  // namespace weft::detail
