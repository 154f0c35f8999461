/// @file
/// Choosing elements by arrays of indices: gathers, and the scatters that assign to them.
#pragma once

#include "dsl/axes.hpp"
#include "dsl/functions.hpp"
#include "dsl/reindexed.hpp"
#include "kernels/core/indices.hpp"

namespace weft {
namespace detail {

/// How the axes of a gather's result relate to those of its input and its indices.
struct GatherShape {
  const char* name;
  Dims shape;
  Dims input_shape;
  int axis;    ///< Of the input. The indices' axes replace it.
  bool along;  ///< Whether the indices have all the result's axes.
  int fastest = last_axis;

  /// Turns the input's rows of the table, and then fills in one for the indices, so that they walk the result.
  Plan plan(std::span<Operand> rows, Layout indices) const;

  /// Whether a view of the result with this layout reads all of `count` indices, and they are enough to be worth it.
  bool should_check_itself(const Layout& view, index_t count) const;

  /// Throws if the input is broadcast, so that a scatter would write it several times over.
  IndexLanes lanes(const char* function, const Dims& indices) const;
};

/// `fastest` is the input's.
GatherShape take_shape(const Dims& input, int fastest, const Dims& indices, index_t axis);
GatherShape take_along_shape(const Dims& input, const Dims& indices, index_t axis);

template <class T, int Rank, GatherStage Stage = GatherStage::unchecked>
struct Gather : GatherShape {
  using value_type = T;
  static constexpr int checks = Stage == GatherStage::unchecked ? 1 : 0;
  volatile std::uint8_t* alarm = nullptr;  ///< For the `checking` stage.

  template <class M, class Index, int IndexRank>
  auto lower(const M& map, const Tensor<Index, IndexRank>& indices) const {
    static_assert(Stage != GatherStage::unchecked);
    using Input = decltype(program_of(map));
    constexpr int loops = greater(Rank, 1);
    GatherRule<Input, std::remove_const_t<Index>, loops, Stage> rule{{program_of(map), {}}, {}, input_shape[axis],
                                                                     indices.data(),        {}, alarm};
    Operand rows[Input::count + 1];
    list_operands(map, M::rank, rows);
    for (int k = 0; k < Input::count; ++k) rule.axis_strides[k] = rows[k].strides[axis];
    const Plan walk = plan(rows, layout_of(indices));
    rule.input.addressing.set(rows);
    rule.index_addressing.set(rows + Input::count);
    return reindexed_source<T, loops>(rule, walk.extents);
  }
};

template <int Rank, class E, class Indices>
auto gathered(const GatherShape& shape, const E& x, const Indices& indices) {
  using Index = typename Indices::value_type;
  static_assert(Integer<Index>, "weft: indices must be integers; to choose by a mask, use where() or masked()");
  const Gather<typename E::value_type, Rank> rule{shape};
  if constexpr (std::is_unsigned_v<Index> && sizeof(Index) == 8) {
    // A huge index must not wrap round to a valid negative one.
    return reindexed<Rank>(shape.name, shape.shape, rule, as_map(x), minimum(indices, Index{INT64_MAX}));
  } else {
    return reindexed<Rank>(shape.name, shape.shape, rule, as_map(x), indices);
  }
}

template <class T, int Rank, class M, class Indices>
using UncheckedGather = Reindexed<Gather<T, Rank>, M, Indices>;

/// The indices in memory, as `int32_t` or `int64_t`.
template <class Run, class Indices>
auto stored_indices(Run& evaluation, const Indices& indices) {
  using Index = Either<std::is_same_v<typename Indices::value_type, std::int32_t>, std::int32_t, index_t>;
  auto stored = materialize<Index>(evaluation, indices, "the indices");
  if (fastest_axis(as_map(stored)) != last_axis) {
    const auto dense = temporary<Index>(evaluation, stored.shape(), "the indices");
    evaluation.copy(raw(dense), raw(stored));
    stored = dense;
  }
  return stored;
}

/// Checks the indices, which the gather then reads from memory.
template <class Run, class T, int Rank, class M, class Indices, int ViewRank>
auto resolve_leaf(Run& evaluation, const Strided<UncheckedGather<T, Rank, M, Indices>, ViewRank>& x) {
  const GatherShape& shape = x.base.rule;
  const auto indices = stored_indices(evaluation, get<1>(x.base.inputs));
  check_indices(evaluation, shape.name, raw(indices), shape.input_shape, shape.axis);
  const Gather<T, Rank, GatherStage::reading> rule{shape};
  return with_layout<ViewRank>(
      reindexed<Rank>(shape.name, shape.shape, rule, resolve(evaluation, get<0>(x.base.inputs)), indices), x.layout);
}

/// A whole gather reads every index, so it can spare the check a pass over them.
template <class T, int Rank, class M, class Indices>
  requires(transform_count<M> == 0)
void write_new(GpuEvaluation& evaluation, const Tensor<T, Rank>& to,
               const Strided<UncheckedGather<T, Rank, M, Indices>, Rank>& x) {
  const GatherShape& shape = x.base.rule;
  const Indices& given = get<1>(x.base.inputs);
  if (!shape.should_check_itself(x.layout, given.size())) {
    return evaluation.write_unseen([&] { evaluate(evaluation, to, x); });
  }
  const auto indices = stored_indices(evaluation, given);
  check_in_kernel(
      evaluation, shape.name, raw(indices), shape.input_shape, shape.axis, [&](volatile std::uint8_t* alarm) {
        const Gather<T, Rank, GatherStage::checking> rule{shape, alarm};
        evaluate(evaluation, to, reindexed<Rank>(shape.name, shape.shape, rule, get<0>(x.base.inputs), indices));
      });
}

template <class T, int Rank, class M, class Indices>
inline constexpr bool is_writable<Strided<UncheckedGather<T, Rank, M, Indices>, Rank>> = is_writable_input<M>;

/// A scatter. Only the last of equal indices is kept, so no two threads write one element.
template <class Run, class T, int Rank, class M, class Indices, class E>
void write_to(Run& evaluation, const Strided<UncheckedGather<T, Rank, M, Indices>, Rank>& to, const E& x) {
  const GatherShape& shape = to.base.rule;
  const M& target = get<0>(to.base.inputs);
  const Indices& given = get<1>(to.base.inputs);
  check_whole(evaluation, shape.name, to.layout, shape.shape, shape.fastest);
  const IndexLanes lanes = shape.lanes(evaluation.function(), given.shape());
  declare_writes(evaluation, get<0>(target.leaves));
  const auto indices = temporary<index_t>(evaluation, given.shape(), "the indices");
  keep_last_indices(evaluation, shape.name, raw(stored_indices(evaluation, given)), shape.input_shape, shape.axis,
                    lanes, indices.data());
  const Gather<T, Rank, GatherStage::writing> rule{shape};
  assign_elementwise(evaluation, reindexed<Rank>(shape.name, shape.shape, rule, target, indices),
                     resolve(evaluation, x));
}

}  // namespace detail

/// @addtogroup views
/// @{

/// The slices of `x` that `indices` name along `axis`, which the axes of `indices` replace.
///
/// Negative indices count from the end. One that is out of range throws when the expression runs, before anything is
/// written. It is writable if `x` is, and where indices repeat, the last in row-major order wins.
template <Expression E, Expression Indices>
auto take(const E& x, const Indices& indices, index_t axis) {
  constexpr int rank = E::rank + Indices::rank - 1;
  static_assert(E::rank > 0 && rank <= max_rank, "weft: take needs an axis to take from, and gives at most 8 axes");
  const int fastest = detail::fastest_axis(detail::as_map(x));
  return detail::gathered<rank>(detail::take_shape(x.shape(), fastest, indices.shape(), axis), x, indices);
}

/// The same for the flattened elements, as in NumPy.
template <Expression E, Expression Indices>
auto take(const E& x, const Indices& indices) {
  return take(flatten(x), indices, 0);
}

/// Like `take`, but each line along `axis` has its own indices. The other axes of the two broadcast together.
template <Expression E, Expression Indices>
auto take_along_axis(const E& x, const Indices& indices, index_t axis = -1) {
  static_assert(E::rank == Indices::rank && E::rank > 0, "weft: take_along_axis needs indices of the input's rank");
  return detail::gathered<E::rank>(detail::take_along_shape(x.shape(), indices.shape(), axis), x, indices);
}

/// @}

}  // namespace weft
