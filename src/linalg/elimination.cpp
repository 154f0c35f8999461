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

/// `getri` multiplies by the reciprocals of the pivots, which may overflow where the inverse does not.
Stack inverses_of(const Evaluation& evaluation, const Routines& routines, const PackedLu& lu) {
  if (!lu.has_subnormal_pivot) return routines.lu_invert(lu.factors, lu.pivots.data());
  Stack x = lu.factors.another(evaluation, lu.factors.rows, lu.factors.rows, "the inverses");
  set_to_identity(evaluation, x);
  routines.lu_solve(lu.factors, lu.pivots.data(), x);
  return x;
}

}  // namespace

PackedLu::PackedLu(const Solver& solver, const RawTensor& a)
    : factors(Stack::copy_of(solver.evaluation, a, solver.call.complex)),
      pivots(solver.evaluation, factors.count() * factors.least(), "the pivots") {
  if (factors.empty()) return;
  const Work<int> status(solver.evaluation, factors.count(), "each matrix's status");
  // The libraries multiply by a pivot's reciprocal, which overflows if it is subnormal. cuSOLVER also loses a NaN.
  scales = normalise_if_tiny(solver.evaluation, factors);
  const auto routines = solver.routines(factors.element);
  routines->lu(factors, pivots.data(), status.data());
  routines->mend_lu(factors, pivots.data(), [&] {
    has_subnormal_pivot = true;
    factors.load(solver.evaluation, a);
    normalise_if_tiny(solver.evaluation, factors);
  });
  restore(solver.evaluation, factors, scales, Scaling::none);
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
    restore(evaluation, pivots, lu.scales, Scaling::direct);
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
      restore(evaluation, x, lu.scales, Scaling::inverse);
      routines->lu_solve(lu.factors, lu.pivots.data(), x);
    } else {
      x = inverses_of(evaluation, *routines, lu);
      restore(evaluation, x, lu.scales, Scaling::inverse);
    }
  }
  singular.check(system.call.function, "is singular");
  sides.store(evaluation, x);
}

}  // namespace weft::detail::solvers
