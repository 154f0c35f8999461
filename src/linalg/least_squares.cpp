// NumPy solves least squares by an SVD in double. A triangular factor R gives the same answer far sooner if no singular
// value is near the cut, which |R| |R^-1| proves. So the methods are tried in order of cost: the normal equations in
// double or else QR in single precision, QR in double, and the SVD in double.
#include <cmath>
#include <optional>

#include "core/dense.hpp"
#include "kernels/math/floating.hpp"
#include "linalg/matrix_steps.hpp"
#include "linalg/small/plans.hpp"
#include "linalg/unitary.hpp"

namespace weft::detail::solvers {
namespace {

class LeastSquares {
 public:
  /// Scaling both sides alike leaves the solutions as they are.
  LeastSquares(const Solver& solver, const RawTensor& a, const Stack& b, double rcond)
      : solver_(solver),
        evaluation_(solver.evaluation),
        wide_(matrix_layout(a).rows < matrix_layout(a).columns),
        tall_(Stack::copy_of(evaluation_, wide_ ? transposed(a) : a, b.element.complex)),
        b_(b),
        rcond_(rcond) {
    if (wide_) conjugate(evaluation_, tall_);
    restore(evaluation_, b_, normalise(evaluation_, tall_), Scaling::inverse);
  }

  Stack solve() {
    const bool single = b_.element.single();
    const bool normal = suits_normal_equations();
    std::optional<Stack> x = suits_single_qr() && !normal ? by_qr() : std::nullopt;
    if (x) return *x;
    if (single) {
      tall_ = converted(evaluation_, tall_);
      b_ = converted(evaluation_, b_);
    }
    if (normal) x = by_normal_equations();
    if (!x) x = by_qr();
    if (!x) x = by_svd();
    return single ? converted(evaluation_, *x) : *x;
  }

 private:
  /// Float is used only where it keeps about three digits at worst. A tall system has a residual, whose share of the
  /// error grows with the square of the condition number.
  double max_single_condition() const { return !wide_ && tall_.rows > tall_.columns ? 1e2 : 1e4; }

  /// |R| |R^-1| is at least the order of R.
  bool suits_single_qr() const {
    return b_.element.single() && 2 * static_cast<double>(tall_.columns) <= max_single_condition();
  }

  /// They need quick doubles, and do more than QR for each right-hand side.
  bool suits_normal_equations() const {
    if (gpu_has_quick_doubles(evaluation_)) return b_.columns <= 8 * tall_.columns;
    return !suits_single_qr() && 8 * b_.columns <= tall_.columns;
  }

  /// The inverse of a triangle without gaps, if no condition number may pass `limit` and nothing else is `doubtful`.
  std::optional<Stack> inverse_within(const Stack& r, double limit, const Failures& doubtful) const {
    const Stack inverse = r.another(evaluation_, r.rows, r.rows, "the inverse of R");
    set_to_identity(evaluation_, inverse);
    solver_.routines(r.element)->solve_upper(r, false, inverse);
    report_ill_conditioned(evaluation_, r, inverse, lesser(limit, clear_of_cut(tall_, rcond_)), doubtful);
    return doubtful.any() ? std::nullopt : std::optional(inverse);
  }

  /// R comes from the Gram matrix, whose rounding may reach 2^-53 m |a|^2. The limit keeps that well below the least
  /// eigenvalue, so that refinement by the residual soon leaves only the error that QR would have.
  std::optional<Stack> by_normal_equations() const {
    constexpr int refinements = 2;
    const double limit = lesser(1e6, std::sqrt(0x1p49 / static_cast<double>(tall_.rows)));
    const auto routines = solver_.routines(tall_.element);
    const Stack gram = solver_.product(Adjoint{tall_}, tall_);
    const Work<int> status(evaluation_, gram.count(), "each matrix's status");
    const Failures doubtful(evaluation_, gram.batch);
    routines->cholesky(gram, status.data());
    report_statuses(evaluation_, status.data(), gram.batch, doubtful);
    const Stack r = adjoint_of(evaluation_, gram);
    mask(evaluation_, r, Kept::upper);
    const std::optional<Stack> inverse = inverse_within(r, limit, doubtful);
    if (!inverse) return std::nullopt;

    Stack x = b_.another(evaluation_, wide_ ? tall_.rows : tall_.columns, b_.columns, "the solutions");
    Stack residual = b_;
    for (int pass = 0;; ++pass) {
      const Stack y = solver_.product(Adjoint{*inverse}, wide_ ? residual : solver_.product(Adjoint{tall_}, residual));
      solver_.multiply(x, wide_ ? tall_ : *inverse, wide_ ? solver_.product(*inverse, y) : y, pass > 0);
      if (pass == refinements) return x;
      residual = wide_ ? solver_.product(Adjoint{tall_}, x) : solver_.product(tall_, x);
      subtract_from(evaluation_, b_, residual);
    }
  }

  std::optional<Stack> by_qr() const {
    const index_t order = tall_.columns;
    // One more column becomes Q^H b as it is factorised, and Q need not be formed.
    const bool carried = !wide_ && b_.columns == 1;
    const Stack work = tall_.another(evaluation_, tall_.rows, order + (carried ? 1 : 0), "a working copy");
    work.block(work.rows, order).load(evaluation_, tall_.tensor());
    if (carried) work.block(work.rows, 1, order).load(evaluation_, b_.tensor());
    const PackedQr qr(solver_, work);
    const Stack r = qr.r(solver_, order);
    const double limit = r.element.single() ? max_single_condition() : infinity<double>;
    if (!inverse_within(r, limit, Failures(evaluation_, r.batch))) return std::nullopt;

    const Stack x = carried ? work.block(order, 1, order)
                    : wide_ ? b_
                            : solver_.product(Adjoint{qr.q(solver_, order)}, b_);
    solver_.routines(r.element)->solve_upper(r, wide_, x);
    return wide_ ? solver_.product(qr.q(solver_, order), x) : x;
  }

  /// x = V S^+ U^H b. The adjoint of a wide matrix has the same factors, exchanged.
  Stack by_svd() const {
    const TallSvd svd(solver_, tall_, tall_.columns);
    const Stack v = adjoint_of(evaluation_, svd.vh);
    const Stack weights = reciprocals(evaluation_, svd.values, rcond_, b_.element);
    return solver_.product(wide_ ? svd.u : v, solver_.product(adjoint_of(evaluation_, wide_ ? v : svd.u, weights), b_));
  }

  const Solver& solver_;
  const Evaluation& evaluation_;
  bool wide_;
  Stack tall_;  ///< The matrices, or if they are wide their adjoints.
  Stack b_;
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
  if (least_squares_if_small(solver, system, rcond)) return;
  const Sides sides(system);
  sides.check_limit(system.call.function);
  const Stack b = sides.load(evaluation);
  if (system.b == nullptr) set_to_identity(evaluation, b);
  sides.store(evaluation, LeastSquares(solver, system.a, b, rcond).solve());
}

}  // namespace weft::detail::solvers
