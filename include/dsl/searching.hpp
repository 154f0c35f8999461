/// @file
/// Finding where values lie: among a tensor's elements, in a sorted table, between points, or in bins.
#pragma once

#include "dsl/reductions.hpp"
#include "dsl/sorting.hpp"
#include "dsl/views.hpp"

namespace weft {

/// Which end of a run of equal elements `searchsorted` finds.
/// @ingroup sorting
enum class Side : std::uint8_t {
  left,   ///< The place of the first.
  right,  ///< The place after the last.
};

/// The result of a `histogram` whose range comes from the data.
/// @ingroup sorting
struct Histogram {
  Tensor<index_t, 1> counts;  ///< The number of elements in each bin.
  Tensor<double, 1> edges;    ///< The bins' bounds, of which there is one more.
};

namespace detail {

template <class X>
decltype(auto) as_expression(const X& x) {
  if constexpr (Expression<X>) {
    return x;
  } else {
    return as_operand(x);
  }
}

template <class Common, int Rank>
struct SearchSorted {
  using value_type = index_t;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  Side side;

  template <class Run, class Sorted, class Values>
  void run(Run& evaluation, const Tensor<index_t, Rank>& out, const Sorted& sorted, const Values& values) const {
    const auto table = materialize<Common>(evaluation, sorted, "the sorted table");
    const auto sought = materialize<Common>(evaluation, values, "the values");
    sorting::searchsorted(evaluation, raw(out), raw(table), numbers_of(sought), side == Side::right);
  }
};

template <int Rank>
struct Interpolation {
  using value_type = double;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  sorting::Beyond left;
  sorting::Beyond right;

  template <class Run, class X, class Xp, class Fp>
  void run(Run& evaluation, const Tensor<double, Rank>& out, const X& x, const Xp& xp, const Fp& fp) const {
    const auto at = stored(evaluation, x);
    const auto places = materialize<double>(evaluation, xp, "the points' places");
    const auto heights = materialize<double>(evaluation, fp, "the points' values");
    sorting::interp(evaluation, raw(out), numbers_of(at), raw(places), raw(heights), left, right);
  }
};

template <class Value>
sorting::Beyond beyond(const Value& value) {
  if constexpr (std::is_same_v<Value, None>) {
    return {};
  } else {
    return {true, static_cast<double>(value)};
  }
}

struct BinCounts {
  using value_type = index_t;
  static constexpr int rank = 1;
  Shape<1> shape;
  sorting::EvenBins even;  ///< Unless the edges are an input.

  template <class Run, class X>
  void run(Run& evaluation, const Tensor<index_t, 1>& out, const X& x) const {
    sorting::histogram(evaluation, raw(out), numbers_of(stored(evaluation, x)), even);
  }

  template <class Run, class X, class Edges>
  void run(Run& evaluation, const Tensor<index_t, 1>& out, const X& x, const Edges& edges) const {
    // A double holds every other type exactly, but not timestamps and the like.
    using Common = promote_t<typename X::value_type, typename Edges::value_type>;
    constexpr bool is_wide_integer = Integer<Common> && sizeof(Common) == 8;
    const auto values =
        materialize<Either<is_wide_integer, Common, typename X::value_type>>(evaluation, x, "the values");
    const auto bounds = materialize<Either<is_wide_integer, Common, double>>(evaluation, edges, "the edges");
    sorting::histogram(evaluation, raw(out), numbers_of(values), numbers_of(bounds));
  }
};

}  // namespace detail

/// @addtogroup sorting
/// @{

/// For each axis, a new tensor with that index of each element that is not zero, in row-major order.
template <class Run, Expression E>
std::array<Tensor<index_t, 1>, E::rank> nonzero(const Executor<Run>& executor, const E& x) {
  static_assert(E::rank > 0, "weft: nonzero needs an axis");
  Run evaluation = executor.start("nonzero");
  std::array<detail::sorting::Found, E::rank> found;
  detail::sorting::nonzero(evaluation, detail::raw(detail::materialize<bool>(evaluation, x, "a mask")), found.data());
  std::array<Tensor<index_t, 1>, E::rank> indices;
  for (int axis = 0; axis < E::rank; ++axis) indices[axis] = detail::vector_of<index_t>(found[axis]);
  return indices;
}

/// Where each of `values`, an expression or a number, would go in `sorted`, a vector in the order that `sort` gives.
template <Expression Sorted, class Values>
  requires detail::Operands<Sorted, Values>
auto searchsorted(const Sorted& sorted, const Values& values, Side side = Side::left) {
  static_assert(Sorted::rank == 1, "weft: searchsorted needs a sorted vector of rank 1");
  using Common = detail::promote_t<typename Sorted::value_type, detail::element_t<Values>>;
  const auto& sought = detail::as_expression(values);
  constexpr int rank = std::remove_cvref_t<decltype(sought)>::rank;
  return detail::transform(detail::SearchSorted<Common, rank>{sought.shape(), side}, sorted, sought);
}

/// At each of `x`, an expression or a number, the line through the points (`xp`, `fp`), as double. `xp` must ascend.
/// Outside the points it is `left` or `right`, or the nearest point's value if that is `none`.
template <class X, Expression Xp, Expression Fp, class Left = None, class Right = None>
  requires detail::Operands<X, Xp>
auto interp(const X& x, const Xp& xp, const Fp& fp, const Left& left = {}, const Right& right = {}) {
  static_assert(Xp::rank == 1 && Fp::rank == 1, "weft: interp needs points of rank 1");
  if (xp.size() != fp.size()) detail::fail("interp", {"there are ", xp.size(), " places but ", fp.size(), " values"});
  if (xp.size() == 0) detail::fail("interp", {"there are no points"});
  const auto& at = detail::as_expression(x);
  constexpr int rank = std::remove_cvref_t<decltype(at)>::rank;
  return detail::transform(detail::Interpolation<rank>{at.shape(), detail::beyond(left), detail::beyond(right)}, at, xp,
                           fp);
}

/// How many elements lie in each bin between `edges`, which must ascend. Only the last bin includes its upper edge.
template <Expression E, Expression Edges>
auto histogram(const E& x, const Edges& edges) {
  static_assert(Edges::rank == 1, "weft: histogram needs edges of rank 1");
  if (edges.size() < 2) detail::fail("histogram", {"there must be at least 2 edges, not ", edges.size()});
  return detail::transform(detail::BinCounts{{edges.size() - 1}, {}}, x, edges);
}

/// The same for even bins from `low` to `high`.
template <Expression E>
auto histogram(const E& x, index_t bins, double low, double high) {
  return detail::transform(detail::BinCounts{{bins}, detail::sorting::checked_bins(bins, low, high)}, x);
}

/// The same for even bins from the least element to the greatest, in new tensors. Throws if those are not finite.
template <class Run, Expression E>
Histogram histogram(const Executor<Run>& executor, const E& x, index_t bins = 10) {
  Run evaluation = executor.start("histogram");
  const auto values = detail::stored(evaluation, x);
  const auto even = values.size() == 0
                        ? detail::sorting::checked_bins(bins, 0, 1)
                        : detail::sorting::checked_bins(bins, detail::convert<double>(executor.item(min(values))),
                                                        detail::convert<double>(executor.item(max(values))));
  const auto counts = detail::temporary<index_t>(evaluation, Shape<1>{bins}, "the result");
  const auto edges = detail::sorting::histogram(evaluation, detail::raw(counts), detail::numbers_of(values), even);
  return {counts, detail::vector_of<double>({edges, bins + 1})};
}

/// @}

}  // namespace weft
