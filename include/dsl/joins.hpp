/// @file
/// Lazy views of several expressions end to end: `concat`, `stack` and `toeplitz`.
#pragma once

#include "dsl/axes.hpp"
#include "dsl/functions.hpp"
#include "dsl/reindexed.hpp"

namespace weft {
namespace detail {

/// The shape of `parts` end to end. Throws unless they agree along the other axes.
Dims joined_shape(const char* function, std::span<const Dims> parts, int axis);

/// The layout of `JoinRule::position`.
Layout join_position(const Dims& shape, int axis, int fastest);

template <class T, int Rank>
struct Join {
  using value_type = T;
  static constexpr int checks = 0;
  const char* name;
  Dims shape;
  int axis;
  int fastest;

  template <class... Maps>
  auto lower(const Maps&... maps) const {
    Operand rows[1 + (decltype(program_of(maps))::count + ...)];
    const Layout position = join_position(shape, axis, fastest);
    rows[0].set(position, Rank, 0, nullptr);
    Array<index_t, sizeof...(Maps)> ends;
    Operand* row = rows + 1;
    index_t start = 0;
    int part = 0;
    const auto list = [&](const auto& map) {
      list_operands(map, Rank, row);
      for (int k = 0; k < decltype(program_of(map))::count; ++k, ++row) row->offset -= start * row->strides[axis];
      start += map.extents[axis];
      ends[part++] = start * position.strides[axis];
    };
    (list(maps), ...);

    const Plan plan = plan_numbered(shape, fastest, rows);
    row = rows + 1;
    const auto input = [&](const auto& map) {
      return rule_input<Rank>(map, std::exchange(row, row + decltype(program_of(map))::count));
    };
    JoinRule<Rank, decltype(program_of(maps))...> rule{{{input(maps)}...}, {}, ends};
    rule.position.set(rows);
    return reindexed_source<T, Rank>(rule, plan.extents);
  }
};

template <class First, class... Rest>
auto joined(const char* name, index_t axis, const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...) && First::rank > 0,
                "weft: the parts of a concat or stack need the same number of axes, and for concat at least one");
  using Element = typename First::value_type;
  using T = Either<(std::is_same_v<Element, typename Rest::value_type> && ...), Element, strong_t<First, Rest...>>;
  const Dims shapes[] = {first.shape(), rest.shape()...};
  const int chosen = checked_axis(name, axis, shapes[0]);
  const Join<T, First::rank> rule{name, joined_shape(name, shapes, chosen), chosen,
                                  fastest_axis(as_map(first), as_map(rest)...)};
  return reindexed<First::rank>(name, rule.shape, rule, as_map(astype<T>(first)), as_map(astype<T>(rest))...);
}

/// `join(axis, parts...)` for arguments that are the parts, and then the axis unless it is 0.
template <class Function, class... Arguments>
auto with_axis_first(const Function& join, const Arguments&... arguments) {
  constexpr std::size_t parts = (std::size_t{Expression<Arguments>} + ... + 0);
  static_assert(parts > 0 && parts + 1 >= sizeof...(Arguments), "weft: give the expressions, and then at most an axis");
  const auto all = tuple_of(arguments..., 0);
  return [&]<std::size_t... I>(Indices<I...>) {
    return join(index_t{get<parts>(all)}, get<I>(all)...);
  }(std::make_index_sequence<parts>{});
}

template <class T, int Rank, class... Maps>
inline constexpr bool is_writable<Strided<Reindexed<Join<T, Rank>, Maps...>, Rank>> =
    (is_writable_input<Maps> && ...);  // NOLINT(misc-redundant-expression): a fold

/// Assigns each part its share of `x`, in order.
template <class Run, class T, int Rank, class... Maps, class E>
void write_to(Run& evaluation, const Strided<Reindexed<Join<T, Rank>, Maps...>, Rank>& to, const E& x) {
  const auto& rule = to.base.rule;
  check_whole(evaluation, rule.name, to.layout, rule.shape, rule.fastest);
  unpack(to.base.inputs, [&](const auto&... parts) { (declare_writes(evaluation, get<0>(parts.leaves)), ...); });
  write_unclobbered(evaluation, to, resolve(evaluation, x), [&](const auto& values) {
    index_t end = 0;
    const auto write_part = [&](const auto& part) {
      const index_t start = std::exchange(end, end + part.shape()[rule.axis]);
      const auto share = [&](const Layout& layout) {
        return sliced_along(broadcast_layout(rule.name, layout, rule.shape), rule.axis, range(start, end));
      };
      if (part.size() > 0) run_kernel(evaluation, part, restride<Rank>(values, share));
    };
    unpack(to.base.inputs, [&](const auto&... parts) { (write_part(get<0>(parts.leaves)), ...); });
  });
}

}  // namespace detail

/// @addtogroup views
/// @{

/// Expressions end to end along an existing axis: `concat(a, b, c)` for axis 0, or `concat(a, b, c, axis)`.
/// Their types are promoted. It is writable if they all are, and have one type.
template <class... Arguments>
  requires(Expression<Arguments> || ...)
auto concat(const Arguments&... parts_then_axis) {
  const auto join = [](index_t axis, const auto&... parts) { return detail::joined("concat", axis, parts...); };
  return detail::with_axis_first(join, parts_then_axis...);
}

/// The same along a new axis, for expressions of one shape.
template <class... Arguments>
  requires(Expression<Arguments> || ...)
auto stack(const Arguments&... parts_then_axis) {
  const auto join = [](index_t axis, const auto&... parts) {
    const auto expand = [&](const detail::Layout& layout) { return detail::expanded("stack", layout, Shape<1>{axis}); };
    return detail::joined("stack", axis,
                          detail::restride<std::remove_cvref_t<decltype(parts)>::rank + 1>(parts, expand)...);
  };
  return detail::with_axis_first(join, parts_then_axis...);
}

/// The matrix with constant diagonals that has this first column and row. As in SciPy, `row(0)` is ignored.
template <Expression Column, Expression Row>
auto toeplitz(const Column& column, const Row& row) {
  static_assert(Column::rank == 1 && Row::rank == 1, "weft: toeplitz takes expressions of one axis");
  const Shape<2> shape{column.size(), row.size()};
  detail::checked_size("toeplitz", shape);
  return detail::with_layout<2>(detail::joined("toeplitz", 0, flip(column), slice(row, range(1, none))),
                                {shape, Shape<2>{-1, 1}, shape[0] - 1});
}

/// The same with `conj(column)` as the row.
template <Expression Column>
auto toeplitz(const Column& column) {
  if constexpr (detail::is_complex<typename Column::value_type>) {
    return toeplitz(column, conj(column));
  } else {
    return toeplitz(column, column);
  }
}

/// @}

}  // namespace weft
