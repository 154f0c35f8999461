/// @file
/// What the views that are built on `Reindexed` share.
#pragma once

#include "dsl/evaluate.hpp"
#include "dsl/views.hpp"
#include "kernels/core/reindexing_rules.hpp"
#include "kernels/gpu/reindexed_packs.hpp"
#include "kernels/host/reindexed_runs.hpp"

namespace weft::detail {

// A rule numbers the elements of its result in row-major order, except that its `fastest` axis comes innermost. That
// follows the inputs' memory, so the planner sees a rule over a transposed tensor as transposed, and turns it in tiles.

/// The usual `fastest`, which counts from the end.
inline constexpr int last_axis = -1;

/// Finds the axis along which the largest of some inputs lies, if that is much better than the last.
struct FastestAxis {
  int axis = last_axis;
  index_t largest = 0;

  void consider(const Layout& input);
};

template <class... Maps>
int fastest_axis(const Maps&... maps) {
  FastestAxis fastest;
  (unpack(maps.leaves, [&](const auto&... leaves) { (fastest.consider(layout_of(leaves)), ...); }), ...);
  return fastest.axis;
}

/// Where each element of `shape` is in that numbering. Throws as `checked_size` does.
Layout numbered_layout(const char* function, const Dims& shape, int fastest);

/// The loops that count through that numbering.
Plan plan_numbered(Dims shape, int fastest, std::span<Operand> rows);

template <int Rank, class Rule, class... Inputs>
auto reindexed(const char* name, const Dims& shape, const Rule& rule, const Inputs&... inputs) {
  return Strided<Reindexed<Rule, Inputs...>, Rank>{
      {}, {rule, {{inputs}...}}, numbered_layout(name, shape, rule.fastest)};
}

/// `ReindexedSource::narrow` for these loops.
bool is_narrow(const index_t* extents, int rank);

template <class T, int Rank, class Rule>
ReindexedSource<T, Rule, Rank> reindexed_source(const Rule& rule, const index_t* innermost_first, const T& fill = {}) {
  ReindexedSource<T, Rule, Rank> source{rule, {}, fill, is_narrow(innermost_first, Rank)};
  for (int loop = 0; loop < Rank; ++loop) source.extents[loop] = Divider<std::uint64_t>(innermost_first[loop]);
  return source;
}

/// `map` with its rows of the table, whose strides are innermost first.
template <int Rank, class M>
auto rule_input(const M& map, const Operand* rows) {
  RuleInput<decltype(program_of(map)), Rank> input{program_of(map), {}};
  input.addressing.set(rows);
  return input;
}

/// Whether `M` only reads one writable view.
template <class M>
inline constexpr bool is_writable_input = false;
template <class T, int Rank, class Leaf>
inline constexpr bool is_writable_input<Map<Argument<T>, Rank, Leaf>> = is_writable_view<Leaf>;

/// Whether `layout` is that of the result of the function `name` as it comes.
bool is_whole(const char* name, const Layout& layout, const Dims& shape, int fastest);

/// Throws unless it is.
void check_whole(const Evaluation& evaluation, const char* name, const Layout& layout, const Dims& shape, int fastest);

}  // namespace weft::detail
