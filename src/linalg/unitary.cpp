#include "linalg/unitary.hpp"

#include "core/dense.hpp"
#include "linalg/matrix_steps.hpp"

namespace weft::detail::solvers {
namespace {

/// Q = I - V T V^H, where T^-1 is diag(1 / tau) plus the part of V^H V above the diagonal. With W = diag(tau) V^H,
/// T V^H = (I + the part of W V above the diagonal)^-1 W, which holds where tau is 0 too.
void form_q_by_products(const Solver& solver, const PackedQr& qr, const Stack& q) {
  const Evaluation& evaluation = solver.evaluation;
  const Stack v = Stack::copy_of(evaluation, qr.factors.block(q.rows, qr.tau.rows).tensor(), q.element.complex);
  mask(evaluation, v, Kept::lower, Diagonal::one);
  const Stack w = adjoint_of(evaluation, v, qr.tau);
  const Stack triangle = solver.product(w, v);
  mask(evaluation, triangle, Kept::upper, Diagonal::one);
  const Stack coefficients = w.block(w.rows, q.columns);
  solver.routines(q.element)->solve_upper(triangle, false, coefficients);
  solver.multiply(q, v, coefficients);
  subtract_from_identity(evaluation, q);
}

}  // namespace

PackedQr::PackedQr(const Solver& solver, const Stack& a)
    : factors(a), tau(a.another(solver.evaluation, a.least(), 1, "the reflectors' factors")) {
  if (!a.empty()) solver.routines(a.element)->qr(factors, tau);
}

Stack PackedQr::q(const Solver& solver, index_t columns) const {
  const Evaluation& evaluation = solver.evaluation;
  Stack result = factors.another(evaluation, factors.rows, columns, "a unitary factor");
  if (factors.empty()) {
    set_to_identity(evaluation, result);
  } else if (evaluation.on_gpu() && factors.count() > 1) {
    form_q_by_products(solver, *this, result);  // cuSOLVER forms only one at a time
  } else {
    result.block(factors.rows, tau.rows).load(evaluation, factors.block(factors.rows, tau.rows).tensor());
    solver.routines(factors.element)->form_q(result, tau);
  }
  return result;
}

Stack PackedQr::r(const Solver& solver, index_t order) const {
  Stack square = Stack::copy_of(solver.evaluation, factors.block(order, order).tensor(), factors.element.complex);
  mask(solver.evaluation, square, Kept::upper);
  return square;
}

TallSvd::TallSvd(const Solver& solver, const Stack& a, index_t vectors) {
  const Evaluation& evaluation = solver.evaluation;
  const index_t n = a.columns;
  if (n == 0 || (evaluation.on_gpu() && a.rows > n)) {
    // a = Q R leaves a square problem, which cuSOLVER is quicker at, and takes in batches however tall `a` is.
    const PackedQr qr(solver, a);
    if (n > 0) *this = TallSvd(solver, qr.r(solver, n), lesser(vectors, n));
    if (vectors == 0) return;
    const Stack q = qr.q(solver, vectors);
    const Stack turned = n > 0 ? solver.product(q.block(a.rows, n), u) : q;
    if (vectors > n && n > 0) q.block(a.rows, n).load(evaluation, turned.tensor());
    u = vectors > n ? q : turned;
    return;
  }
  values = Stack(evaluation, {a.batch, n, 1}, a.element.real(), "the singular values");
  if (vectors > 0) {
    u = a.another(evaluation, a.rows, vectors, "the left singular vectors");
    vh = a.another(evaluation, n, n, "the right singular vectors");
  }
  const Work<int> status(evaluation, a.count(), "each matrix's status");
  solver.routines(a.element)->svd(a, u, values, vh, status.data());
  check_statuses(evaluation, status.data(), a.batch, solver.call.function, "did not converge");
}

}  // namespace weft::detail::solvers
