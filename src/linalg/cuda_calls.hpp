/// @file
/// The two ways to hand a stack to cuBLAS or cuSOLVER: as a batch, or a matrix at a time.
#pragma once

#include "core/dense.hpp"
#include "linalg/cublas.hpp"
#include "linalg/cusolver.hpp"
#include "linalg/matrix_steps.hpp"
#include "linalg/routines.hpp"

/// A routine's version for the type `T`.
#define WEFT_VERSIONS(prefix, real, complex) \
  version_for<T>(prefix##S##real, prefix##D##real, prefix##C##complex, prefix##Z##complex)
#define WEFT_CUBLAS(name) WEFT_VERSIONS(cublas, name, name)
#define WEFT_CUSOLVER(name) WEFT_VERSIONS(cusolverDn, name, name)

namespace weft::detail::solvers {

template <class T>
using Native = Either<is_complex<T>, Either<sizeof(T) == sizeof(cuComplex), cuComplex, cuDoubleComplex>, T>;

/// Cleared, because some of cuSOLVER's routines read parts of it that they have not written, which compute-sanitizer
/// would report in a user's program.
template <class T>
Work<T> work_area(const Evaluation& evaluation, index_t count) {
  Work<T> work(evaluation, count, "a work area");
  evaluation.clear({work.data(), sizeof(T), dense_layout(evaluation.function(), Shape<1>{count})});
  return work;
}

/// Calls `routine(handle, first, count)` over a batch, in pieces that the libraries' grids and work areas can hold.
template <class Session, class Routine>
void run_batched(const Evaluation& evaluation, const Stack& a, const Routine& routine, index_t max_count = 1 << 20) {
  constexpr index_t max_entries = index_t{1} << 28;
  const index_t step = lesser(ceil_div(max_entries, a.rows * a.columns), max_count);
  const Session session(evaluation);
  for (index_t first = 0; first < a.count(); first += step) {
    const auto count = static_cast<int>(lesser(step, a.count() - first));
    session.check(routine(session.handle(), first, count), "work through a batch");
  }
}

/// `ask(handle, &length)` tells the length of a work array, and `routine(handle, matrix, work, length)` uses it.
template <class T, class Ask, class Routine>
void run_looped(const Evaluation& evaluation, const Stack& a, const Ask& ask, const Routine& routine) {
  const Cusolver solver(evaluation);
  int length = 0;
  solver.check(ask(solver.handle(), &length), "size its work area");
  const auto work = work_area<Native<T>>(evaluation, length);
  for (index_t i = 0; i < a.count(); ++i) solver.check(routine(solver.handle(), i, work.data(), length), "factorise");
}

void eigh_by_cusolver(const Evaluation& evaluation, const Stack& a, Triangle triangle, bool vectors,
                      const Stack& values, int* status);
void svd_by_cusolver(const Evaluation& evaluation, const Stack& a, const Stack& u, const Stack& values, const Stack& vh,
                     int* status);

}  // namespace weft::detail::solvers
