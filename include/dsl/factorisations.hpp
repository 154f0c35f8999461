/// @file
/// Factorisations of batches of matrices, as in `numpy.linalg`.
#pragma once

#include "dsl/polynomials.hpp"
#include "dsl/solver_results.hpp"
#include "kernels/linalg/solvers.hpp"

namespace weft {
namespace detail::solvers {

/// What the solvers make of the expression `A`.
template <class A>
struct MatricesOf {
  static_assert(A::rank >= 2 && Number<typename A::value_type>,
                "weft: solvers and factorisations need matrices of numbers, in the last two axes");
  using Element = inexact_t<typename A::value_type>;
  static constexpr int rank = greater(A::rank, 2);
};

/// One result of the factorisation, in `T`, that has this identity.
template <class Result, int Rank, class T>
struct Factor {
  using value_type = Result;
  static constexpr int rank = Rank;
  static constexpr bool handles_overlap = true;
  Shape<Rank> shape;
  Request request;
  std::uint64_t identity;
  Part part;

  template <class Run, class A>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const A& a) const {
    Handle<Buffer> factors = evaluation.recall(identity);
    if (!factors) {
      const auto matrices = materialize<T>(evaluation, a, "the matrices");
      factors = factorise(evaluation, call_of<T, Run>(request.function), request, raw(matrices));
      evaluation.remember(identity, factors);
    }
    static_cast<const Factors&>(*factors).write(evaluation, part, raw(out));
  }
};

/// Makes the lazy results of one factorisation of `a`.
template <class A>
class Factoring : public Extents {
 public:
  using Element = typename MatricesOf<A>::Element;

  Factoring(const Request& request, const A& a) : Extents(extents_of(request, a.shape())), request_(request), a_(a) {}

  /// A result whose shape is the batch's, followed by `last`.
  template <class Result = Element, class... Last>
  auto result(Part part, Last... last) const {
    constexpr int rank = MatricesOf<A>::rank - 2 + int{sizeof...(Last)};
    const Shape<sizeof...(Last)> own{last...};
    const Dims shape = with(own);
    const Factor<Result, rank, Element> op{shape.fixed<rank>(), request_, identity_, part};
    return transform(op, a_);
  }

  template <class... Last>
  auto real_result(Part part, Last... last) const {
    return result<real_t<Element>>(part, last...);
  }

  /// The number of vectors in a unitary factor whose vectors have this length.
  index_t basis_size(index_t length, Basis basis) const {
    const Shape<2> square{length, length};
    return basis == Basis::reduced ? least() : extents_of(request_.function, square).columns;
  }

 private:
  Request request_;
  const A& a_;
  std::uint64_t identity_ = new_identity();
};

template <bool Indices, class A>
auto lu_of(const A& a) {
  const Request request{.function = "lu", .method = Method::lu};
  const Factoring<A> factors(request, a);
  auto l = factors.result(Part::left, factors.rows, factors.least());
  auto u = factors.result(Part::right, factors.least(), factors.columns);
  if constexpr (Indices) {
    auto p = factors.template result<index_t>(Part::row_indices, factors.rows);
    return LuResult<decltype(p), decltype(l)>{{}, p, l, u};
  } else {
    auto p = factors.real_result(Part::permutation, factors.rows, factors.rows);
    return LuResult<decltype(p), decltype(l)>{{}, p, l, u};
  }
}

}  // namespace detail::solvers

/// @addtogroup solvers
/// @{

/// The type of `p_indices`.
struct PIndices {};
/// Makes `lu` give its permutation as row numbers.
inline constexpr PIndices p_indices{};

/// The lower triangular L with `a = L L^H`, or the upper triangular U with `a = U^H U`. It reads only that triangle.
/// Evaluating it throws if a matrix is not positive definite.
template <Expression A>
auto cholesky(const A& a, Triangle triangle = Triangle::lower) {
  namespace s = detail::solvers;
  const s::Request request{.function = "cholesky", .method = s::Method::cholesky, .triangle = triangle};
  const s::Factoring<A> factors(request, a);
  return factors.result(s::Part::left, factors.rows, factors.rows);
}

/// `a = p l u` with partial pivoting, as `scipy.linalg.lu`. The matrices may be singular, and need not be square.
template <Expression A>
auto lu(const A& a) {
  return detail::solvers::lu_of<false>(a);
}

/// The same, where row i of `a` is row `p[i]` of `l u`.
template <Expression A>
auto lu(const A& a, PIndices /*tag*/) {
  return detail::solvers::lu_of<true>(a);
}

/// `a = q r`, by Householder reflections. The diagonal of `r` is real, and may be negative.
template <Expression A>
auto qr(const A& a, Basis basis = Basis::reduced) {
  namespace s = detail::solvers;
  const s::Request request{.function = "qr", .method = s::Method::qr, .basis = basis};
  const s::Factoring<A> factors(request, a);
  const index_t size = factors.basis_size(factors.rows, basis);
  auto q = factors.result(s::Part::left, factors.rows, size);
  return QrResult<decltype(q)>{{}, q, factors.result(s::Part::right, size, factors.columns)};
}

/// `a = u diag(s) vh`. As in NumPy, `u` and `vh` are square unless the basis is `Basis::reduced`.
template <Expression A>
auto svd(const A& a, Basis basis = Basis::complete) {
  namespace s = detail::solvers;
  const s::Request request{.function = "svd", .method = s::Method::svd, .basis = basis};
  const s::Factoring<A> factors(request, a);
  auto u = factors.result(s::Part::left, factors.rows, factors.basis_size(factors.rows, basis));
  auto values = factors.real_result(s::Part::values, factors.least());
  auto vh = factors.result(s::Part::right, factors.basis_size(factors.columns, basis), factors.columns);
  return SvdResult<decltype(u), decltype(values)>{{}, u, values, vh};
}

/// The singular values alone, greatest first.
template <Expression A>
auto svdvals(const A& a) {
  namespace s = detail::solvers;
  const s::Request request{.function = "svdvals", .method = s::Method::svd, .vectors = false};
  const s::Factoring<A> factors(request, a);
  return factors.real_result(s::Part::values, factors.least());
}

/// The eigenvalues and eigenvectors of Hermitian or real symmetric matrices, of which it reads one triangle.
template <Expression A>
auto eigh(const A& a, Triangle triangle = Triangle::lower) {
  namespace s = detail::solvers;
  const s::Request request{.function = "eigh", .method = s::Method::eigh, .triangle = triangle};
  const s::Factoring<A> factors(request, a);
  auto values = factors.real_result(s::Part::values, factors.rows);
  auto vectors = factors.result(s::Part::left, factors.rows, factors.rows);
  return EighResult<decltype(values), decltype(vectors)>{{}, values, vectors};
}

/// The eigenvalues alone, least first.
template <Expression A>
auto eigvalsh(const A& a, Triangle triangle = Triangle::lower) {
  namespace s = detail::solvers;
  const s::Request request{.function = "eigvalsh", .method = s::Method::eigh, .vectors = false, .triangle = triangle};
  const s::Factoring<A> factors(request, a);
  return factors.real_result(s::Part::values, factors.rows);
}

/// @}

}  // namespace weft
