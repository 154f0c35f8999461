// NumPy solves least squares by an SVD in double. A QR factorisation gives the same answer far sooner if no singular
// value is near the cut, which |R| |R^-1| proves. So the methods are tried in order of cost: QR in the matrices' own
// precision, QR in double, and the SVD in double.
#include <optional>

#include "linalg/matrix_steps.hpp"
#include "linalg/unitary.hpp"

namespace weft::detail::solvers {
namespace {

/// Float is used only where it keeps about three digits at worst.
constexpr double max_single_condition = 1e4;

class LeastSquares {
 public:
  LeastSquares(const Solver& solver, const RawTensor& a, double rcond)
      : solver_(solver),
        evaluation_(solver.evaluation),
        a_(a),
        extents_(extents_of(solver.call.function, a.layout.shape)),
        rcond_(rcond) {}

  Stack solve(const Stack& b) const {
    if (const std::optional<Stack> x = by_qr(b)) return *x;
    if (!b.element.single()) return by_svd(b);
    const Stack wide = converted(evaluation_, b);
    const std::optional<Stack> x = by_qr(wide);
    return converted(evaluation_, x ? *x : by_svd(wide));
  }

 private:
  /// A working copy of the matrices or their adjoints, with `spare` more columns.
  Stack load(Element element, bool adjoint, index_t spare = 0) const {
    const Extents shape{extents_.batch, adjoint ? extents_.columns : extents_.rows,
                        (adjoint ? extents_.rows : extents_.columns) + spare};
    Stack copy(evaluation_, shape, {a_.element_size, element.complex}, "a working copy");
    const Stack own = copy.block(shape.rows, shape.columns - spare);
    own.load(evaluation_, adjoint ? transposed(a_) : a_);
    if (adjoint) conjugate(evaluation_, own);
    if (element.size == a_.element_size) return copy;
    evaluation_.clear(copy.block(shape.rows, spare, own.columns).tensor());
    return converted(evaluation_, copy);
  }

  bool is_well_conditioned(const Stack& r) const {
    const Stack inverse = r.another(evaluation_, r.rows, r.rows, "the inverse of R");
    set_to_identity(evaluation_, inverse);
    solver_.routines(r.element)->solve_upper(r, false, inverse);
    const double clear_of_cut = 0.25 / greater(rcond_, default_rcond(extents_));
    const Failures doubtful(evaluation_, r.batch);
    report_ill_conditioned(evaluation_, r, inverse,
                           r.element.single() ? lesser(clear_of_cut, max_single_condition) : clear_of_cut, doubtful);
    return !doubtful.any();
  }

  std::optional<Stack> by_qr(const Stack& b) const {
    const index_t order = extents_.least();
    const bool wide = extents_.rows < extents_.columns;
    // One more column becomes Q^H b as it is factorised, and Q need not be formed.
    const bool carried = !wide && b.columns == 1;
    const Stack work = load(b.element, wide, carried ? 1 : 0);
    if (carried) work.block(work.rows, 1, order).load(evaluation_, b.tensor());
    const PackedQr qr(solver_, work);
    const Stack r = qr.r(solver_, order);
    if (!is_well_conditioned(r)) return std::nullopt;

    const Stack x = carried ? work.block(order, 1, order)
                    : wide  ? b
                            : solver_.product(adjoint_of(evaluation_, qr.q(solver_, order)), b);
    solver_.routines(r.element)->solve_upper(r, wide, x);
    return wide ? solver_.product(qr.q(solver_, order), x) : x;
  }

  /// x = V S^+ U^H b. The adjoint of a wide matrix has the same factors, exchanged.
  Stack by_svd(const Stack& b) const {
    const bool wide = extents_.rows < extents_.columns;
    const Stack tall = load(b.element, wide);
    const Stack scales = normalise(evaluation_, tall);
    const TallSvd svd(solver_, tall, tall.columns);
    const Stack v = adjoint_of(evaluation_, svd.vh);
    const Stack weights = reciprocals(evaluation_, svd.values, rcond_, b.element);
    const Stack weighted = solver_.product(adjoint_of(evaluation_, wide ? v : svd.u, weights), b);
    Stack x = solver_.product(wide ? svd.u : v, weighted);
    restore(evaluation_, x, scales, Scaling::inverse);
    return x;
  }

  const Solver& solver_;
  const Evaluation& evaluation_;
  RawTensor a_;
  Extents extents_;
  double rcond_;
};

}  // namespace

void least_squares(const Evaluation& evaluation, const System& system, double rcond) {
  const MatrixLayout layout = matrix_layout(system.a);
  if (layout.rows == 0) return evaluation.clear(system.x);
  if (system.b == nullptr && layout.rows > layout.columns) {
    // The identity is then the smaller one.
    return least_squares(evaluation, {system.call, transposed(system.x), transposed(system.a), nullptr}, rcond);
  }
  const Solver solver{evaluation, system.call};
  const Sides sides(system);
  sides.check_limit(system.call.function);
  const Stack b = sides.load(evaluation);
  if (system.b == nullptr) set_to_identity(evaluation, b);
  sides.store(evaluation, LeastSquares(solver, system.a, rcond).solve(b));
}

}  // namespace weft::detail::solvers
