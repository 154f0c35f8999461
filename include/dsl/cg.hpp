/// @file
/// Conjugate gradients, for matrices and for operators that are written as expressions.
#pragma once

#include "dsl/matmul.hpp"
#include "kernels/linalg/cg.hpp"

namespace weft {
namespace detail {

/// Solves `A out = b`, where `multiply(q, p)` stores `A p` in `q`. It writes `out` only at the end.
template <class Computed, class Run, class T, int Rank, class B, class Multiply>
void conjugate_gradients(Run& evaluation, const CgOptions& options, const Tensor<T, Rank>& out, const B& b,
                         const Multiply& multiply) {
  using Vectors = Tensor<Computed, Rank>;
  const Vectors x = temporary<Computed>(evaluation, out.shape(), "the solution so far");
  const Vectors r = temporary<Computed>(evaluation, out.shape(), "the residual");
  const Vectors p = temporary<Computed>(evaluation, out.shape(), "the search direction");
  const Vectors q = temporary<Computed>(evaluation, out.shape(), "the direction's product");
  evaluate(evaluation, r, b);
  const CgVectors vectors{
      x.data(), r.data(), p.data(), q.data(), std::is_same_v<real_t<Computed>, float>, is_complex<Computed> ? 2 : 1};
  CgSolver solver(evaluation, out.shape(), vectors, options);
  do multiply(q, p);
  while (!solver.advance());
  evaluate(evaluation, out, x);
}

template <class T, int Rank>
struct MatrixCg {
  using value_type = T;
  static constexpr int rank = Rank;
  static constexpr bool handles_overlap = true;
  Shape<Rank> shape;
  CgOptions options;

  template <class Run, class A, class B>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const A& a, const B& b) const {
    using Computed = computed_t<T>;
    const auto matrices = store_factor<Computed>(evaluation, a);
    conjugate_gradients<Computed>(evaluation, options, out, b, [&](const auto& q, const auto& p) {
      const MatrixProduct product{product_type<Computed>, raw(q), matrices.factor(), {raw(p)}};
      const VectorFactors vectors{false, true};
      multiply_matrices(evaluation, with_matrices_only(product, vectors));
    });
  }
};

template <class T, int Rank, class Operator>
struct OperatorCg {
  using value_type = T;
  static constexpr int rank = Rank;
  static constexpr bool handles_overlap = true;
  Shape<Rank> shape;
  CgOptions options;
  Operator times;

  template <class Run, class B>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const B& b) const {
    conjugate_gradients<computed_t<T>>(evaluation, options, out, b, [&](const auto& q, const auto& p) {
      const auto product = times(p);
      if (Dims(product.shape()) != Dims(shape)) {
        fail("cg", {"the operator turns shape ", Dims(shape), " into ", Dims(product.shape())});
      }
      Run iteration = evaluation;  // which forgets this iteration's transforms when it ends
      evaluate(iteration, q, product);
    });
  }
};

template <class X>
concept NoExpression = !Expression<X>;

template <class Operator, class Vectors>
concept LinearOperator = requires(const Operator& times, const Vectors& x) {
  { times(x) } -> Expression;
};

}  // namespace detail

/// Solves `matvec(a, x) = b` by conjugate gradients, for Hermitian positive definite matrices. Batch axes broadcast.
///
/// Each system stops when it meets the tolerance. One that proves indefinite or does not converge throws, naming its
/// batch index; one with NaN or infinity gives NaN. Integers become double. On a GPU the call waits for the iterations.
/// @ingroup linalg
template <Expression A, Expression B>
auto cg(const A& a, const B& b, const CgOptions& options = {}) {
  constexpr bool fits = detail::NumbersWithAxes<A, B> && A::rank > 1 && B::rank < max_rank;
  static_assert(fits, "weft: cg needs matrices of numbers, and then vectors, with at most 6 batch axes");
  if constexpr (fits) {
    using T = detail::mean_t<detail::promote_t<typename A::value_type, typename B::value_type>>;
    constexpr int rank = detail::greater(A::rank - 1, B::rank);
    detail::check_cg_options(options);
    const detail::MatrixCg<T, rank> op{detail::cg_shape(a.shape(), b.shape()).template fixed<rank>(), options};
    return detail::transform(op, a, b);
  }
}

/// The same without a matrix: `times(x)` returns the product as an expression, for a tensor `x` of the shape of `b`.
///
/// The last axis runs through one system, and the result has the floating-point type of `b`. The expression keeps a
/// copy of `times`, and calls it on the host once for each iteration.
/// @ingroup linalg
template <detail::NoExpression Operator, Expression B>
auto cg(const Operator& times, const B& b, const CgOptions& options = {}) {
  using T = detail::mean_t<typename B::value_type>;
  constexpr bool fits =
      detail::NumbersWithAxes<B> && detail::LinearOperator<Operator, Tensor<detail::computed_t<T>, B::rank>>;
  static_assert(fits, "weft: cg needs matrices, or a function from a tensor to an expression, and then vectors");
  if constexpr (fits) {
    detail::check_cg_options(options);
    const detail::OperatorCg<T, B::rank, std::decay_t<Operator>> op{b.shape(), options, times};
    return detail::transform(op, b);
  }
}

}  // namespace weft
