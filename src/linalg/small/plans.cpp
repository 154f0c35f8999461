#include "linalg/small/plans.hpp"

#include "core/dense.hpp"
#include "linalg/matrix_steps.hpp"
#include "linalg/small/jobs.hpp"

namespace weft::detail::solvers {
namespace {

constexpr index_t max_short_side = 32;
constexpr index_t max_long_side = 128;

bool has_small_sides(const MatrixLayout& a) {
  const index_t least = lesser(a.rows, a.columns);
  return least > 0 && least <= max_short_side && greater(a.rows, a.columns) <= max_long_side;
}

/// The bounds are where the libraries were measured to draw level. Rotations take several times their work.
bool suits(const Solver& solver, const SmallJobs& jobs, index_t element_size) {
  if (jobs.entries() > SmallJobs::max_entries) return false;
  if (solver.call.library->open == nullptr) return true;
  if (solver.evaluation.on_gpu()) return jobs.task != Task::eigh || jobs.entries() * element_size <= 16 << 10;
  // A few matrices leave most of a vector's lanes idle.
  const bool quick = jobs.task == Task::lu || jobs.task == Task::qr || jobs.task == Task::least_squares;
  return lesser(jobs.layout.rows, jobs.layout.columns) <= lesser(4 * jobs.count(), quick ? max_short_side : 16);
}

void run(const Evaluation& evaluation, const SmallJobs& jobs, Element element) {
  if (evaluation.dry()) return evaluation.note({"kernel: factorise small matrices"});
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return run_on_gpu(evaluation, jobs, element);
  }
  run_on_host(evaluation, jobs, element);
}

Task task_of(Method method) {
  if (method == Method::cholesky) return Task::cholesky;
  if (method == Method::lu) return Task::lu;
  if (method == Method::qr) return Task::qr;
  return method == Method::eigh ? Task::eigh : Task::svd;
}

/// The kernels read the lower triangle, and decompose tall matrices.
bool is_turned(const Request& request, const MatrixLayout& a) {
  return request.triangle == Triangle::upper || (request.method == Method::svd && a.rows < a.columns);
}

/// Without the places for its results.
SmallJobs jobs_for(const Request& request, const RawTensor& a) {
  const bool turned = is_turned(request, matrix_layout(a));
  SmallJobs jobs{task_of(request.method), a.first(), {a}, matrix_layout(turned ? transposed(a) : a)};
  const auto m = static_cast<int>(jobs.layout.rows);
  const auto n = static_cast<int>(jobs.layout.columns);
  const int basis = request.basis == Basis::complete ? m : lesser(m, n);
  jobs.conjugated = turned && jobs.task == Task::eigh;
  jobs.main = {m, n};
  if (jobs.task == Task::lu) jobs.main = {m, n + 1};
  if (jobs.task == Task::qr) jobs.side = {m, basis};
  if (jobs.task == Task::eigh && request.vectors) jobs.main = {m + n, n};
  if (jobs.task == Task::svd && request.vectors) {
    jobs.main = {m + n, basis};
    jobs.side = {m, n};
  }
  return jobs;
}

/// Holds each result, dense and finished.
class SmallFactors final : public Factors {
 public:
  SmallFactors(const Solver& solver, const Request& request, const RawTensor& a, SmallJobs jobs) {
    const Evaluation& evaluation = solver.evaluation;
    const Extents shape = extents_of(request.function, a.layout.shape);
    const Element element{a.element_size, solver.call.complex};
    const bool turned = is_turned(request, matrix_layout(a));
    const auto make = [&](Temporary& result, index_t rows, index_t columns) {
      result = Temporary(evaluation, matrices_shape(shape.batch, rows, columns), element.size, "a factor");
      return DenseMatrices{result.data, matrix_layout(result)};
    };
    const auto make_values = [&](index_t length, index_t size) {
      values_ = Temporary(evaluation, shape.with(Shape<1>{length}), size, "a factor");
      jobs.values = values_.data;
    };
    const bool complete = request.basis == Basis::complete;
    if (jobs.task == Task::cholesky) {
      const DenseMatrices factor = make(left_, shape.rows, shape.rows);
      const Failures failures(evaluation, shape.batch);
      jobs.left = turned ? factor.transposed() : factor;
      jobs.report = failures.report();
      run(evaluation, jobs, element);
      failures.check(request.function, "is not positive definite");
      return;
    }
    if (jobs.task == Task::lu) make_values(shape.rows, sizeof(index_t));
    if (jobs.task == Task::eigh || jobs.task == Task::svd) make_values(shape.least(), element.real().size);
    if (request.vectors && jobs.task == Task::eigh) {
      jobs.right = make(left_, shape.rows, shape.rows);
    } else if (request.vectors) {
      const DenseMatrices left = make(left_, shape.rows, complete ? shape.rows : shape.least());
      const index_t all = jobs.task == Task::qr ? shape.rows : shape.columns;
      const DenseMatrices right = make(right_, complete ? all : shape.least(), shape.columns);
      jobs.left = turned ? right.transposed() : left;
      jobs.right = turned ? left.transposed() : right;
    }
    run(evaluation, jobs, element);
  }

  void write(const Evaluation& evaluation, Part part, const RawTensor& out) const override {
    if (part != Part::permutation) {
      return evaluation.copy(out, part == Part::left ? left_ : part == Part::right ? right_ : values_);
    }
    const Dense dense(evaluation, out, Access::write);
    write_permutations(evaluation, Stack::over_transposes(dense.tensor(), false), static_cast<index_t*>(values_.data));
    dense.finish();
  }

 private:
  Temporary left_;
  Temporary values_;
  Temporary right_;
};

}  // namespace

Handle<Buffer> factorise_if_small(const Solver& solver, const Request& request, const RawTensor& a) {
  if (request.method == Method::determinant || !has_small_sides(matrix_layout(a))) return {};
  const SmallJobs jobs = jobs_for(request, a);
  return suits(solver, jobs, a.element_size) ? Handle<Buffer>(new SmallFactors(solver, request, a, jobs))
                                             : Handle<Buffer>();
}

bool least_squares_if_small(const Solver& solver, const System& system, double rcond) {
  constexpr index_t max_group = 16;
  constexpr index_t max_groups = 4;  // each of which factorises the matrix again
  const Evaluation& evaluation = solver.evaluation;
  const Extents a = extents_of(system.call.function, system.a.layout.shape);
  const bool wide = a.rows < a.columns;
  SmallJobs jobs{
      Task::least_squares, system.a.first(), {system.a}, matrix_layout(wide ? transposed(system.a) : system.a)};
  if (!has_small_sides(jobs.layout)) return false;
  const Sides sides(system);
  const index_t groups = ceil_div(sides.columns(), max_group);
  const Element element{system.a.element_size, system.call.complex};
  jobs.conjugated = wide;
  jobs.widened = element.single();
  jobs.main = {static_cast<int>(a.rows + a.columns), static_cast<int>(a.least())};
  jobs.side = {jobs.main.rows, static_cast<int>(ceil_div(sides.columns(), groups))};
  jobs.groups = Divider<std::uint64_t>(groups);
  jobs.rcond = rcond;
  // Whatever is near the cut must be rotated, as far as its fourth power is a normal number.
  jobs.negligible = greater(0x1p-450, lesser(jobs.negligible, 0x1p-66 * rcond * rcond));
  jobs.max_condition = clear_of_cut(a, rcond);
  if (!suits(solver, jobs, element.size) || (groups > max_groups && system.call.library->open != nullptr)) return false;

  const Stack b = system.b != nullptr ? sides.load(evaluation) : Stack();
  const Stack x(evaluation, {a.batch, a.columns, sides.columns()}, element, "the solutions");
  jobs.right = {b.data, {a.rows, x.columns, 1, a.rows}};
  jobs.left = {x.data, {x.rows, x.columns, 1, x.rows}};
  run(evaluation, jobs, {element.size * (jobs.widened ? 2 : 1), element.complex});
  sides.store(evaluation, x);
  return true;
}

}  // namespace weft::detail::solvers
