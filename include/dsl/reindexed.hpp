/// @file
/// What the views that are built on `Reindexed` share.
#pragma once

#include "dsl/evaluate.hpp"
#include "dsl/views.hpp"
#include "kernels/core/reindexing_rules.hpp"
#include "kernels/gpu/reindexed_packs.hpp"
#include "kernels/host/reindexed_runs.hpp"

namespace weft::detail {

template <int Rank, class Rule, class... Inputs>
auto reindexed(const char* name, const Dims& shape, const Rule& rule, const Inputs&... inputs) {
  return dense_leaf<Rank>(name, Reindexed<Rule, Inputs...>{rule, {{inputs}...}}, shape);
}

template <class T, int Rank, class Rule>
ReindexedSource<T, Rule, Rank> reindexed_source(const Rule& rule, const index_t* innermost_first, const T& fill = {}) {
  ReindexedSource<T, Rule, Rank> source{rule, {}, fill};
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

/// Throws unless `to` is the result of the function `name` as it comes.
template <class Destination>
void check_whole(const Evaluation& evaluation, const char* name, const Destination& to) {
  if (to.layout.shape == to.base.rule.shape && is_dense(to.layout)) return;
  fail(evaluation.function(), {"a view of ", name, "() is not writable; apply the view to its arguments instead"});
}

}  // namespace weft::detail
