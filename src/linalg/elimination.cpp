#include "linalg/elimination.hpp"

#include "linalg/matrix_steps.hpp"
#include "linalg/small_systems.hpp"

namespace weft::detail::solvers {
namespace {

/// A few matrices would leave most of a host vector's lanes idle.
bool suits_own_kernel(const Solver& solver, const Extents& a) {
  const bool enough = solver.evaluation.on_gpu() || a.batch.product() >= 4 || solver.call.library->open == nullptr;
  return a.rows <= max_small_order && enough;
}

void eliminate(const Evaluation& evaluation, const RawTensor& a, const Stack& x, Goal goal, FailureReport report) {
  if (evaluation.dry()) return evaluation.note({"kernel: eliminate small matrices"});
  const Divider<std::uint64_t> groups(ceil_div<index_t>(x.columns, SmallSystems::group));
  const SmallSystems systems{a.first(), {a}, matrix_layout(a), x.data, x.columns, groups, goal, report};
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return eliminate_on_gpu(evaluation, systems, x.element);
  }
  eliminate_on_host(evaluation, systems, x.element);
}

/// cuBLAS takes batches only of square matrices. Zeros around a matrix change neither its pivots nor its factors.
Stack working_copy(const Solver& solver, const RawTensor& a) {
  constexpr index_t max_padded = 128;
  const Evaluation& evaluation = solver.evaluation;
  const Extents extents = extents_of(solver.call.function, a.layout.shape);
  const index_t side = greater(extents.rows, extents.columns);
  if (!evaluation.on_gpu() || extents.batch.product() == 1 || side == extents.least() || side > max_padded) {
    return Stack::copy_of(evaluation, a, solver.call.complex);
  }
  Stack square(evaluation, {extents.batch, side, side}, {a.element_size, solver.call.complex}, "a working copy");
  evaluation.clear(square.tensor());
  square.block(extents.rows, extents.columns).load(evaluation, a);
  return square;
}

}  // namespace

PackedLu::PackedLu(const Solver& solver, const RawTensor& a)
    : factors(working_copy(solver, a)),
      pivot_stride(factors.least()),
      pivots(solver.evaluation, factors.count() * pivot_stride, "the pivots") {
  const Work<int> status(solver.evaluation, factors.count(), "each matrix's status");
  if (!factors.empty()) solver.routines(factors.element)->lu(factors, pivots.data(), status.data());
  const MatrixLayout layout = matrix_layout(a);
  factors = factors.block(layout.rows, layout.columns);
}

Stack signed_pivots(const Solver& solver, const RawTensor& a) {
  const Evaluation& evaluation = solver.evaluation;
  const Extents extents = extents_of(solver.call.function, a.layout.shape);
  Stack pivots(evaluation, {extents.batch, extents.rows, 1}, {a.element_size, solver.call.complex}, "the diagonals");
  if (pivots.empty()) return pivots;
  if (suits_own_kernel(solver, extents)) {
    eliminate(evaluation, a, pivots, Goal::pivots, {});
  } else {
    const PackedLu lu(solver, a);
    write_signed_diagonals(evaluation, pivots, lu.factors, lu.pivots.data());
  }
  return pivots;
}

void solve(const Evaluation& evaluation, const System& system) {
  const Solver solver{evaluation, system.call};
  const Extents extents = extents_of(system.call.function, system.a.layout.shape);
  const Sides sides(system);
  const bool small = suits_own_kernel(solver, extents);
  if (!small) sides.check_limit(system.call.function);
  const Failures singular(evaluation, extents.batch);
  Stack x = small || system.b != nullptr ? sides.load(evaluation) : Stack();
  if (small) {
    eliminate(evaluation, system.a, x, system.b != nullptr ? Goal::solutions : Goal::inverses, singular.report());
  } else {
    const PackedLu lu(solver, system.a);
    report_zero_pivots(evaluation, lu.factors, singular);
    const auto routines = solver.routines(lu.factors.element);
    if (system.b != nullptr) {
      routines->lu_solve(lu.factors, lu.pivots.data(), x);
    } else {
      x = routines->lu_invert(lu.factors, lu.pivots.data());
    }
  }
  singular.check(system.call.function, "is singular");
  sides.store(evaluation, x);
}

}  // namespace weft::detail::solvers
