/// @file
/// Linear systems, inverses and determinants of batches of matrices, as in `numpy.linalg`.
#pragma once

#include "dsl/factorisations.hpp"

namespace weft {
namespace detail::solvers {

template <class T, int Rank>
struct Solution {
  using value_type = T;
  static constexpr int rank = Rank;
  static constexpr bool handles_overlap = true;
  Shape<Rank> shape;
  const char* function;
  bool exact;
  double rcond;  ///< For least squares.

  template <class Run, class A>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const A& a) const {
    finish(evaluation, raw(out), raw(materialize<T>(evaluation, a, "the matrices")), nullptr);
  }

  template <class Run, class A, class B>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const A& a, const B& b) const {
    const auto matrices = materialize<T>(evaluation, a, "the matrices");
    const auto sides = materialize<T>(evaluation, b, "the right-hand sides");
    const RawTensor raw_sides = raw(sides);
    finish(evaluation, raw(out), raw(matrices), &raw_sides);
  }

  template <class Run>
  void finish(const Run& evaluation, const RawTensor& x, const RawTensor& a, const RawTensor* b) const {
    const System system{call_of<T, Run>(function), x, a, b};
    exact ? solve(evaluation, system) : least_squares(evaluation, system, rcond);
  }
};

inline Extents checked_problem(const char* function, const Dims& shape, bool exact, double rcond) {
  if (!(rcond >= 0)) fail(function, {"rcond must be 0 or more, not ", rcond});
  return exact ? square_extents_of(function, shape) : extents_of(function, shape);
}

template <class A, class B>
auto solution_of(const char* function, const A& a, const B& b, bool exact, double rcond) {
  static_assert(B::rank >= 1 && Number<typename B::value_type>,
                "weft: a right-hand side must be a vector or matrices of numbers");
  using T = inexact_t<promote_t<typename A::value_type, typename B::value_type>>;
  constexpr int rank = B::rank == 1 ? MatricesOf<A>::rank - 1 : greater(MatricesOf<A>::rank, B::rank);
  const Dims shape = solution_shape(function, checked_problem(function, a.shape(), exact, rcond), b.shape());
  const Solution<T, rank> op{shape.fixed<rank>(), function, exact, rcond};
  return transform(op, a, b);
}

template <class A>
auto inverse_of(const char* function, const A& a, bool exact, double rcond) {
  constexpr int rank = MatricesOf<A>::rank;
  const Extents extents = checked_problem(function, a.shape(), exact, rcond);
  const Shape<2> turned{extents.columns, extents.rows};
  const Dims shape = extents.with(turned);
  const Solution<typename MatricesOf<A>::Element, rank> op{shape.fixed<rank>(), function, exact, rcond};
  return transform(op, a);
}

}  // namespace detail::solvers

/// @addtogroup solvers
/// @{

/// The x with `a x = b`, for square matrices `(..., n, n)`. `b` is one vector, or matrices `(..., n, k)` whose batch
/// axes broadcast with those of `a`. Evaluating it throws if a matrix is singular.
template <Expression A, Expression B>
auto solve(const A& a, const B& b) {
  return detail::solvers::solution_of("solve", a, b, true, 0);
}

/// The inverse of each matrix. Evaluating it throws if one is singular.
template <Expression A>
auto inv(const A& a) {
  return detail::solvers::inverse_of("inv", a, true, 0);
}

/// The shortest x that minimises `|a x - b|`, for matrices of any shape and rank. `b` is as for `solve`.
/// Singular values up to `rcond` times the greatest count as 0.
template <Expression A, Expression B>
auto lstsq(const A& a, const B& b, double rcond) {
  return detail::solvers::solution_of("lstsq", a, b, false, rcond);
}

/// The same with NumPy's `rcond`, which is 2^-52 max(m, n) in every precision.
template <Expression A, Expression B>
auto lstsq(const A& a, const B& b) {
  return lstsq(a, b, detail::solvers::default_rcond(detail::solvers::extents_of("lstsq", a.shape())));
}

/// The Moore-Penrose inverse of each matrix, with `rcond` as for `lstsq`.
template <Expression A>
auto pinv(const A& a, double rcond) {
  return detail::solvers::inverse_of("pinv", a, false, rcond);
}

/// The same with the `rcond` that `lstsq` has by default.
template <Expression A>
auto pinv(const A& a) {
  return pinv(a, detail::solvers::default_rcond(detail::solvers::extents_of("pinv", a.shape())));
}

/// The determinant of each matrix. It overflows or underflows only if its value does.
template <Expression A>
auto det(const A& a) {
  namespace s = detail::solvers;
  const s::Request request{.function = "det", .method = s::Method::determinant};
  return s::Factoring<A>(request, a).result(s::Part::determinant);
}

/// The sign of each determinant, and the logarithm of its magnitude. A singular matrix has 0 and minus infinity.
template <Expression A>
auto slogdet(const A& a) {
  namespace s = detail::solvers;
  const s::Request request{.function = "slogdet", .method = s::Method::determinant};
  const s::Factoring<A> factors(request, a);
  auto sign = factors.result(s::Part::sign);
  auto logarithm = factors.real_result(s::Part::logarithm);
  return SlogdetResult<decltype(sign), decltype(logarithm)>{{}, sign, logarithm};
}

/// @}

}  // namespace weft
