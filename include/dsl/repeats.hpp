/// @file
/// Lazy views that lengthen axes: `tile`, `repeat`, `upsample` and `kron`.
#pragma once

#include "dsl/axes.hpp"
#include "dsl/shifts.hpp"

namespace weft {
namespace detail {

/// The rules that lay copies of `shape` side by side, which grows to match.
void plan_tile(const char* function, Dims& shape, const Dims& counts, AxisFold* folds);

/// The rules that turn each element into `factors` of them. `shape` grows to match.
void plan_stretch(const char* function, Dims& shape, const Dims& factors, index_t phase, AxisStretch* stretches);

/// The shape of the Kronecker product of two shapes of one rank.
Dims kron_shape(Dims a, const Dims& b);

/// `values` after as many ones as make up `Rank`.
template <int Rank>
Shape<Rank> after_ones(const Dims& values) {
  Shape<Rank> result{};
  const int added = Rank - values.rank();
  for (int axis = 0; axis < Rank; ++axis) result[axis] = axis < added ? 1 : values[axis - added];
  return result;
}

template <int Rank, class E>
auto tiled(const char* name, const E& x, const Dims& counts) {
  const auto input = broadcast_to(x, after_ones<Rank>(x.shape()));
  Dims shape = input.shape();
  Array<AxisFold, Rank> folds;
  plan_tile(name, shape, after_ones<Rank>(counts), folds.values);
  return moved(name, input, shape, folds);
}

template <class E>
auto stretched(const char* name, const E& x, const Dims& factors, index_t phase = AxisStretch::everywhere) {
  Dims shape = x.shape();
  Array<AxisStretch, E::rank> stretches;
  plan_stretch(name, shape, factors, phase, stretches.values);
  return moved(name, x, shape, stretches);
}

template <class E>
auto stretched_along(const char* name, const E& x, index_t factor, index_t axis, index_t phase) {
  Dims factors = after_ones<E::rank>({});
  factors[checked_axis(name, axis, x.shape())] = factor;
  return stretched(name, x, factors, phase);
}

/// `x` with an axis of extent 1 beside each of its own, which is first or second in its pair as `place` is 0 or 1.
template <class E>
auto in_pairs(const E& x, int place) {
  Dims added;
  for (int axis = 0; axis < E::rank; ++axis) added.push_back(2 * axis + 1 - place);
  return restride<2 * E::rank>(x, [&](const Layout& layout) { return expanded("kron", layout, added); });
}

}  // namespace detail

/// @addtogroup views
/// @{

/// Copies of `x` side by side, with a count for each of the last axes. More counts than axes add axes in front.
template <Expression E, std::size_t N>
auto tile(const E& x, const Extent (&counts)[N]) {
  return detail::tiled<detail::greater(E::rank, int{N})>("tile", x, detail::to_shape(counts));
}

/// The same along the last axis.
template <Expression E, std::integral Count>
auto tile(const E& x, Count count) {
  return tile(x, {count});
}

/// Each element `count` times in a row along `axis`.
template <Expression E>
auto repeat(const E& x, index_t count, index_t axis) {
  return detail::stretched_along("repeat", x, count, axis, detail::AxisStretch::everywhere);
}

/// The same for the flattened elements, as in NumPy.
template <Expression E>
auto repeat(const E& x, index_t count) {
  return repeat(flatten(x), count, 0);
}

/// `factor` times as long along `axis`: element i moves to `i * factor + phase`, among zeros. It applies no filter.
template <Expression E>
auto upsample(const E& x, index_t factor, index_t axis = -1, index_t phase = 0) {
  detail::check_phase("upsample", factor, phase);
  return detail::stretched_along("upsample", x, factor, axis, phase);
}

/// The Kronecker product: a copy of `b` scaled by each element of `a`.
template <Expression A, Expression B>
auto kron(const A& a, const B& b) {
  constexpr int rank = detail::greater(A::rank, B::rank);
  const auto scales = broadcast_to(a, detail::after_ones<rank>(a.shape()));
  const auto block = broadcast_to(b, detail::after_ones<rank>(b.shape()));
  if constexpr (2 * rank <= max_rank) {
    // Plain strides are quicker than two rules, but need twice the axes.
    const detail::Dims shape = detail::kron_shape(scales.shape(), block.shape());
    return reshape(detail::in_pairs(scales, 0) * detail::in_pairs(block, 1), shape.fixed<rank>());
  } else {
    return detail::stretched("kron", scales, block.shape()) * detail::tiled<rank>("kron", block, scales.shape());
  }
}

/// @}

}  // namespace weft
