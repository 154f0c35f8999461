/// @file
/// Outer and cross products, traces and covariances. Each works on the last axis or two, and batches over the others.
#pragma once

#include "dsl/axes.hpp"
#include "dsl/matmul.hpp"
#include "dsl/statistics.hpp"

namespace weft {

/// The options of `cov`.
/// @ingroup linalg
struct CovOptions {
  int ddof = 1;        ///< Sums are divided by the number of observations less this.
  bool rowvar = true;  ///< Whether each row is a variable, or else each column.
};

namespace detail {

template <class T, int Rank>
struct Cross {
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;

  template <class Run, class A, class B>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const A& a, const B& b) const {
    using Computed = multiplied_t<T>;
    const auto left = materialize<Computed>(evaluation, a, "a factor");
    const auto right = materialize<Computed>(evaluation, b, "a factor");
    write_computed<Computed>(evaluation, out, [&](const RawTensor& result) {
      run_cross(evaluation, product_type<Computed>, result, raw(left), raw(right));
    });
  }
};

/// `x x^H`, for which `x` is computed once.
template <class T, int Rank>
struct Gram {
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  bool of_columns;  ///< Takes the transpose of `x`, once that is stored in the order in which it comes.

  template <class Run, class X>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const X& x) const {
    const auto stored = materialize<T>(evaluation, x, "the centred observations");
    const auto rows = of_columns ? swapaxes(stored, -1, -2) : stored;
    const MatrixProduct product{product_type<T>, raw(out), {raw(rows)}, {raw(swapaxes(rows, -1, -2)), is_complex<T>}};
    multiply_matrices(evaluation, product);
  }
};

template <class T, class X>
auto covariances(const X& x, const CovOptions& options) {
  const int observed = X::rank - (options.rowvar ? 1 : 2);
  const index_t count = x.shape()[observed];
  Gram<T, X::rank> op{x.shape(), !options.rowvar};
  op.shape[observed] = op.shape[2 * X::rank - 3 - observed];
  checked_size("cov", op.shape);
  const auto divisor = static_cast<real_t<T>>(count == 0 ? 0 : greater<index_t>(count - options.ddof, 0));
  return transform(op, x - mean(x, observed, keepdims)) / divisor;
}

}  // namespace detail

/// @addtogroup linalg
/// @{

/// `a[..., i] * b[..., j]` at `[..., i, j]`. It is elementwise, so it fuses with the expression around it.
///
/// Axes before the last are a batch, and broadcast, whereas `numpy.outer` flattens them.
template <Expression A, Expression B>
auto outer(const A& a, const B& b) {
  static_assert(detail::NumbersWithAxes<A, B>, "weft: outer needs numbers along at least one axis");
  if constexpr (detail::NumbersWithAxes<A, B>) return expand_dims(a, -1) * expand_dims(b, -2);
}

/// The cross product of the 3-vectors along the last axis. The other axes broadcast.
template <Expression A, Expression B>
auto cross(const A& a, const B& b) {
  constexpr bool has_vectors = detail::NumbersWithAxes<A, B>;
  static_assert(has_vectors, "weft: cross needs numbers along at least one axis");
  if constexpr (has_vectors) {
    using T = detail::promote_t<typename A::value_type, typename B::value_type>;
    constexpr int rank = detail::greater(A::rank, B::rank);
    static_assert(!std::is_same_v<T, bool>, "weft: cross cannot subtract bool; convert with astype");
    static_assert(rank < max_rank, "weft: a product has at most 6 batch axes");
    const detail::Cross<T, rank> op{detail::cross_shape(a.shape(), b.shape()).template fixed<rank>()};
    return detail::transform(op, a, b);
  }
}

/// The `sum` of a `diagonal`. The axes are by default the last two, as in `numpy.linalg.trace`.
template <Expression X>
auto trace(const X& x, index_t offset = 0, index_t axis1 = -2, index_t axis2 = -1) {
  static_assert(X::rank >= 2, "weft: trace needs at least two axes");
  if constexpr (X::rank >= 2) return sum(diagonal(x, offset, axis1, axis2), -1);
}

/// The covariance matrices of variables with observations, from `(..., m, n)` to `(..., m, m)`.
///
/// Means are taken out first, and the second variable is conjugated. A vector gives its variance. The result has the
/// type that `mean` would give, or `T` as in `cov<double>(x)`.
template <class T = void, Expression X>
auto cov(const X& x, const CovOptions& options = {}) {
  static_assert(X::rank > 0, "weft: cov needs observations along an axis");
  using Statistic = detail::Statistic<T, X>;
  using Computed = typename Statistic::Computed;
  if constexpr (X::rank == 1) {
    const Ddof ddof{options.ddof};
    return astype<typename Statistic::Stored>(var<Computed>(x, ddof));
  } else if constexpr (X::rank > 1) {
    return astype<typename Statistic::Stored>(detail::covariances<Computed>(astype<Computed>(x), options));
  }
}

/// @}

}  // namespace weft
