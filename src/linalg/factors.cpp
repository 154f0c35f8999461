// Each factorisation: how it is computed, and how its results are read from its working form.
#include "linalg/elimination.hpp"
#include "linalg/matrix_steps.hpp"
#include "linalg/small/plans.hpp"
#include "linalg/unitary.hpp"

namespace weft::detail::solvers {
namespace {

/// Stores one triangle of the leading part of `from`, and zeros in the other.
void write_triangle(const Evaluation& evaluation, const RawTensor& out, const Stack& from, Kept kept,
                    Diagonal diagonal = Diagonal::kept) {
  const bool by_columns = is_dense(transposed(out).layout) && !is_dense(out.layout);
  const Dense dense(evaluation, by_columns ? transposed(out) : out, Access::write);
  const Stack stack = Stack::over_transposes(dense.tensor(), from.element.complex);
  const MatrixLayout layout = matrix_layout(out);
  const RawTensor target = by_columns ? transposed(dense.tensor()) : dense.tensor();
  const RawTensor source = from.block(layout.rows, layout.columns).tensor();
  const bool lower = kept == Kept::lower;
  copy_lower_triangles(evaluation, lower ? target : transposed(target), lower ? source : transposed(source));
  mask(evaluation, stack, lower == by_columns ? Kept::lower : Kept::upper, diagonal);
  dense.finish();
}

/// Stores the upper triangle of matrices that may have been normalised.
void write_upper(const Evaluation& evaluation, const RawTensor& out, const Stack& from, const Stack& scales) {
  const Dense dense(evaluation, out, Access::write, !scales.empty());
  write_triangle(evaluation, dense.tensor(), from, Kept::upper);
  restore(evaluation, Stack::over_transposes(dense.tensor(), from.element.complex), scales, Scaling::direct);
  dense.finish();
}

class Determinants final : public Factors {
 public:
  Determinants(const Solver& solver, const RawTensor& a) : pivots_(signed_pivots(solver, a)) {}

  void write(const Evaluation& evaluation, Part part, const RawTensor& out) const override {
    const Dense dense(evaluation, out, Access::write);
    write_products(evaluation, dense.data(), pivots_, part);
    dense.finish();
  }

 private:
  Stack pivots_;
};

/// The upper factor of a matrix is the transpose of the lower factor of its transpose.
class Cholesky final : public Factors {
 public:
  Cholesky(const Solver& solver, const RawTensor& a, Triangle triangle)
      : upper_(triangle == Triangle::upper),
        factors_(solver.evaluation, extents_of(solver.call.function, a.layout.shape),
                 {a.element_size, solver.call.complex}, "a working copy") {
    copy_lower_triangles(solver.evaluation, factors_.tensor(), upper_ ? transposed(a) : a);
    const Work<int> status(solver.evaluation, factors_.count(), "each matrix's status");
    solver.routines(factors_.element)->cholesky(factors_, status.data());
    check_statuses(solver.evaluation, status.data(), factors_.batch, solver.call.function, "is not positive definite",
                   factors_);
  }

  void write(const Evaluation& evaluation, Part /*part*/, const RawTensor& out) const override {
    write_triangle(evaluation, upper_ ? transposed(out) : out, factors_, Kept::lower, Diagonal::real);
  }

 private:
  bool upper_;
  Stack factors_;
};

class Lu final : public Factors {
 public:
  Lu(const Solver& solver, const RawTensor& a) : lu_(solver, a) {}

  void write(const Evaluation& evaluation, Part part, const RawTensor& out) const override {
    const Stack& factors = lu_.factors;
    if (part == Part::left) return write_triangle(evaluation, out, factors, Kept::lower, Diagonal::one);
    if (part == Part::right) return write_upper(evaluation, out, factors, lu_.scales);
    const Dense dense(evaluation, out, Access::write);
    const bool direct = part == Part::row_indices;
    const Work<index_t> rows(evaluation, direct ? 0 : factors.count() * factors.rows, "the permutation");
    write_row_indices(evaluation, direct ? dense.data<index_t>() : rows.data(), factors, lu_.pivots.data());
    if (!direct) write_permutations(evaluation, Stack::over_transposes(dense.tensor(), false), rows.data());
    dense.finish();
  }

 private:
  PackedLu lu_;
};

/// Q is formed only if it is asked for. A GPU's routines square the entries, so there the matrices are normalised.
class Qr final : public Factors {
 public:
  Qr(const Solver& solver, const Stack& a)
      : call_(solver.call),
        scales_(solver.evaluation.on_gpu() && !a.empty() ? normalise(solver.evaluation, a) : Stack()),
        qr_(solver, a) {}

  void write(const Evaluation& evaluation, Part part, const RawTensor& out) const override {
    if (part == Part::right) return write_upper(evaluation, out, qr_.factors, scales_);
    const Stack q = qr_.q({evaluation, call_}, matrix_layout(out).columns);
    restore(evaluation, q, scales_, Scaling::none);
    q.store(evaluation, out);
  }

 private:
  Call call_;
  Stack scales_;
  PackedQr qr_;
};

class Eigh final : public Factors {
 public:
  Eigh(const Solver& solver, const Stack& a, const Request& request)
      : vectors_(a), values_(solver.evaluation, {a.batch, a.rows, 1}, a.element.real(), "the eigenvalues") {
    const Evaluation& evaluation = solver.evaluation;
    mask(evaluation, a, request.triangle == Triangle::lower ? Kept::lower : Kept::upper, Diagonal::real);
    const Stack scales = normalise(evaluation, a);
    const Work<int> status(evaluation, a.count(), "each matrix's status");
    solver.routines(a.element)->eigh(a, request.triangle, request.vectors, values_, status.data());
    restore(evaluation, values_, scales, Scaling::direct);
    if (request.vectors) restore(evaluation, vectors_, scales, Scaling::none);
    check_statuses(evaluation, status.data(), a.batch, request.function, "did not converge");
  }

  void write(const Evaluation& evaluation, Part part, const RawTensor& out) const override {
    if (part == Part::values) return values_.store(evaluation, as_columns(out));
    vectors_.store(evaluation, out);
  }

 private:
  Stack vectors_;
  Stack values_;
};

/// A wide matrix is transposed, which transposes and exchanges its unitary factors.
class Svd final : public Factors {
 public:
  Svd(const Solver& solver, const RawTensor& a, const Request& request)
      : wide_(matrix_layout(a).rows < matrix_layout(a).columns),
        svd_(decompose(solver, wide_ ? transposed(a) : a, request)) {}

  void write(const Evaluation& evaluation, Part part, const RawTensor& out) const override {
    if (part == Part::values) return svd_.values.store(evaluation, as_columns(out));
    ((part == Part::left) != wide_ ? svd_.u : svd_.vh).store(evaluation, wide_ ? transposed(out) : out);
  }

 private:
  static TallSvd decompose(const Solver& solver, const RawTensor& a, const Request& request) {
    const Stack tall = Stack::copy_of(solver.evaluation, a, solver.call.complex);
    const index_t vectors = !request.vectors ? 0 : request.basis == Basis::complete ? tall.rows : tall.columns;
    if (tall.empty()) return {solver, tall, vectors};
    const Stack scales = normalise(solver.evaluation, tall);
    TallSvd svd(solver, tall, vectors);
    restore(solver.evaluation, svd.values, scales, Scaling::direct);
    restore(solver.evaluation, svd.u, scales, Scaling::none);
    restore(solver.evaluation, svd.vh, scales, Scaling::none);
    return svd;
  }

  bool wide_;
  TallSvd svd_;
};

}  // namespace

Handle<Buffer> factorise(const Evaluation& evaluation, const Call& call, const Request& request, const RawTensor& a) {
  const Solver solver{evaluation, call};
  if (Handle<Buffer> small = factorise_if_small(solver, request, a)) return small;
  const auto copy = [&] { return Stack::copy_of(evaluation, a, call.complex); };
  if (request.method == Method::determinant) return Handle<Buffer>(new Determinants(solver, a));
  if (request.method == Method::cholesky) return Handle<Buffer>(new Cholesky(solver, a, request.triangle));
  if (request.method == Method::lu) return Handle<Buffer>(new Lu(solver, a));
  if (request.method == Method::qr) return Handle<Buffer>(new Qr(solver, copy()));
  if (request.method == Method::eigh) return Handle<Buffer>(new Eigh(solver, copy(), request));
  return Handle<Buffer>(new Svd(solver, a, request));
}

}  // namespace weft::detail::solvers
