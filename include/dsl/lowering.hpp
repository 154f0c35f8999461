/// @file
/// From an expression without transforms to what kernels take: a program, and a table of operands.
#pragma once

#include "dsl/transform.hpp"
#include "kernels/core/sources.hpp"

namespace weft::detail {

/// A `Reindexed` or `Deferred` leaf.
template <class Leaf>
concept HasInputs = requires(const Leaf& leaf) { leaf.base.inputs; };

/// Calls `visit(raw tensor, in_step)` for each tensor that `x` reads. `in_step` says that the expression's element
/// at each index reads the tensor only at that index.
template <class E, class Visit>
void for_each_tensor(const E& x, const Visit& visit, bool in_step = true) {
  if constexpr (is_tensor<E>) {
    visit(raw(x), in_step);
  } else if constexpr (is_map<E>) {
    unpack(x.leaves, [&](const auto&... leaves) { (for_each_tensor(leaves, visit, in_step), ...); });
  } else if constexpr (is_reshape<E>) {
    if (x.base.transparent) return for_each_tensor(unwrapped(x), visit, in_step);
    for_each_tensor(x.base.leaf, visit, false);
  } else if constexpr (HasInputs<E>) {
    unpack(x.base.inputs, [&](const auto&... inputs) { (for_each_tensor(inputs, visit, false), ...); });
  }
}

/// Fills in a leaf's row of the table, broadcast to `rank` axes.
template <class Leaf>
void list_operand(const Leaf& leaf, int rank, Operand& row) {
  using T = typename Leaf::value_type;
  if constexpr (is_tensor<Leaf>) {
    row.set(layout_of(leaf), rank, sizeof(T), leaf.data());
  } else {
    if constexpr (is_reshape<Leaf>) {
      if (leaf.base.transparent) {
        // Not `unwrapped`, which would move the offset into a pointer that `source_of` does not see.
        list_operand(leaf.base.leaf, decltype(leaf.base.leaf)::rank, row);
        const std::uintptr_t address = row.address;
        Layout layout = leaf.layout;
        layout.offset += row.offset;
        row.set(layout, rank, row.element_size, nullptr);
        row.address = address;
        return;
      }
    }
    row.set(leaf.layout, rank, std::is_empty_v<decltype(leaf.base)> ? 0 : sizeof(T), nullptr);
  }
}

/// Fills in a row for each of the map's leaves.
template <class M>
void list_operands(const M& map, int rank, Operand* rows) {
  unpack(map.leaves, [&](const auto&... leaves) { (list_operand(leaves, rank, *rows++), ...); });
}

template <class T, int Rank>
auto source_of(const Tensor<T, Rank>& tensor) {
  return MemorySource<std::remove_const_t<T>>{const_cast<std::remove_const_t<T>*>(tensor.data())};
}

template <int Rank>
CounterSource source_of(const Strided<Counter, Rank>& /*leaf*/) {
  return {};
}

template <class T, int Rank>
ResultSource<T> source_of(const Strided<Pending<T>, Rank>& /*leaf*/) {
  return {};
}

template <class Leaf, int Rank>
auto source_of(const Strided<Flattened<Leaf>, Rank>& reshaped) {
  const Leaf& leaf = reshaped.base.leaf;
  FlattenedSource<decltype(source_of(leaf))> source{source_of(leaf), {}, {}};
  if (!reshaped.base.transparent) {
    Operand operand;
    list_operand(leaf, Leaf::rank, operand);
    source.loops.set(plan_loops(leaf.shape(), {&operand, 1}, all_axes, keep_order));
    source.steps.set(operand);
  }
  return source;
}

template <class M>
auto program_of(const M& map) {
  return unpack(map.leaves, [&](const auto&... leaves) {
    return Program<decltype(map.formula), Tuple<decltype(source_of(leaves))...>>{map.formula, {{source_of(leaves)}...}};
  });
}

template <class Rule, class... Inputs, int Rank>
auto source_of(const Strided<Reindexed<Rule, Inputs...>, Rank>& leaf) {
  return unpack(leaf.base.inputs, [&](const auto&... inputs) { return leaf.base.rule.lower(inputs...); });
}

/// Splits axes of `shape`, for all the `operands`, until `row` steps evenly through what `loops` and `steps` flatten.
/// It then restates `row` in that array, or returns false if that is not possible.
bool unflatten_row(Dims& shape, std::span<Operand> operands, Operand& row, const Loops<index_t>& loops,
                   const Steps<index_t>& steps);

/// Makes a reshape transparent where finer loops allow it, so that the planner sees how its memory lies.
template <class Source>
void unflatten(Source& /*source*/, Dims& /*shape*/, std::span<Operand> /*operands*/, Operand& /*row*/) {}

template <class Inner>
void unflatten(FlattenedSource<Inner>& source, Dims& shape, std::span<Operand> operands, Operand& row) {
  if (!source.transparent() && !unflatten_row(shape, operands, row, source.loops, source.steps)) return;
  source.loops.rank = 0;
  if constexpr (is_plain_memory<Inner>) row.address = reinterpret_cast<std::uintptr_t>(source.inner.data);
  unflatten(source.inner, shape, operands, row);
}

/// The same for the sources of a program, whose rows follow the destination's.
template <std::size_t... I, class... Sources>
void unflatten(Slots<Indices<I...>, Sources...>& sources, Dims& shape, std::span<Operand> operands) {
  (unflatten(static_cast<Slot<I, Sources>&>(sources).value, shape, operands, operands[I + 1]), ...);
}

template <class E>
inline constexpr bool has_reshape = is_reshape<E>;
template <class Formula, int Rank, class... Leaves>
inline constexpr bool has_reshape<Map<Formula, Rank, Leaves...>> = (is_reshape<Leaves> || ...);

/// Checks that the executor can read what `x` reads, and orders it after earlier writes.
template <class E>
void declare_reads(const Evaluation& evaluation, const E& x) {
  for_each_tensor(x, [&](const RawTensor& tensor, bool /*in_step*/) { evaluation.use(tensor, Access::read); });
}

/// The same for a writable view, which must not overlap itself.
template <class View>
void declare_writes(const Evaluation& evaluation, const View& to) {
  if constexpr (is_tensor<View>) {
    evaluation.use(raw(to), Access::write);
  } else if (to.base.transparent) {
    declare_writes(evaluation, unwrapped(to));
  } else if (overlaps_itself(to.layout)) {
    fail(evaluation.function(), {"the destination, of shape ", to.layout.shape, ", overlaps itself"});
  } else {
    declare_writes(evaluation, to.base.leaf);
  }
}

/// Whether writing `to` while evaluating `x` could change a value that is still to be read.
template <class Destination, class E>
bool would_clobber(const Destination& to, const E& x) {
  bool hazard = false;
  for_each_tensor(to, [&](const RawTensor& written, bool written_in_step) {
    for_each_tensor(x, [&](const RawTensor& read, bool read_in_step) {
      hazard =
          hazard || (may_overlap(written, read) && !(written_in_step && read_in_step && same_elements(written, read)));
    });
  });
  return hazard;
}

}  // namespace weft::detail
