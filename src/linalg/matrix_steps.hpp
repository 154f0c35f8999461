/// @file
/// The light passes over stacks that go between the libraries' routines, on either executor.
#pragma once

#include "linalg/failures.hpp"
#include "linalg/stack.hpp"

namespace weft::detail::solvers {

enum class Kept : std::uint8_t { none, lower, upper };
enum class Diagonal : std::uint8_t { kept, real, one };

/// Clears the entries off the diagonal that are not `kept`.
void mask(const Evaluation& evaluation, const Stack& a, Kept kept, Diagonal diagonal = Diagonal::kept);

inline void set_to_identity(const Evaluation& evaluation, const Stack& a) {
  mask(evaluation, a, Kept::none, Diagonal::one);
}

void subtract_from_identity(const Evaluation& evaluation, const Stack& a);

/// `a` becomes `minuend - a`. Neither has gaps.
void subtract_from(const Evaluation& evaluation, const Stack& minuend, const Stack& a);

/// Conjugates in place, and multiplies each row by its factor if there are any.
void conjugate(const Evaluation& evaluation, const Stack& a, const Stack& factors = {});

/// `diag(factors) a^H`, or only `a^H`.
inline Stack adjoint_of(const Evaluation& evaluation, const Stack& a, const Stack& factors = {}) {
  Stack adjoint = Stack::copy_of(evaluation, transposed(a.tensor()), a.element.complex);
  conjugate(evaluation, adjoint, factors);
  return adjoint;
}

/// A copy in the other precision.
Stack converted(const Evaluation& evaluation, const Stack& a);

/// Scales each matrix of a stack without gaps towards 1 by a power of two, and returns what `restore` needs.
/// A matrix that is not finite, on which an iteration might never end, becomes 0.
Stack normalise(const Evaluation& evaluation, const Stack& a);

/// The same, but it scales only matrices so small that a pivot might be subnormal. The host returns an empty stack,
/// with nothing done, if there are none.
Stack normalise_if_tiny(const Evaluation& evaluation, const Stack& a);

/// What becomes of a result when its matrix is multiplied by a number.
enum class Scaling : std::uint8_t { none, direct, inverse };

/// Undoes `normalise` on a result, which becomes NaN if its matrix was not finite. Empty `scales` do nothing.
void restore(const Evaluation& evaluation, const Stack& result, const Stack& scales, Scaling scaling);

/// Reports each matrix whose product of Frobenius norms is not below `limit`. The stacks have no gaps.
void report_ill_conditioned(const Evaluation& evaluation, const Stack& a, const Stack& inverse, double limit,
                            const Failures& failures);

/// Reports each status that is not 0, and each diagonal of `a`, which may be empty, that holds a NaN.
void report_statuses(const Evaluation& evaluation, const int* status, const Dims& batch, const Failures& failures,
                     const Stack& a = {});

/// Throws for those as `Failures::check` does.
inline void check_statuses(const Evaluation& evaluation, const int* status, const Dims& batch, const char* function,
                           const char* fault, const Stack& a = {}) {
  const Failures failures(evaluation, batch);
  report_statuses(evaluation, status, batch, failures, a);
  failures.check(function, fault);
}

/// A pointer to each matrix, which is how cuBLAS takes a batch.
Handle<Buffer> addresses_of(const Evaluation& evaluation, const Stack& a);

/// The reciprocals of descending doubles as double `element`s, with 0 for those up to `rcond` times the first.
Stack reciprocals(const Evaluation& evaluation, const Stack& values, double rcond, Element element);

// What follows from an LU factorisation.

void report_zero_pivots(const Evaluation& evaluation, const Stack& factors, const Failures& failures);

/// Copies the diagonals, with a change of sign for each exchange of rows.
void write_signed_diagonals(const Evaluation& evaluation, const Stack& to, const Stack& factors, const int* pivots);

/// The product of each column of `diagonals`, or its sign or logarithm, in a dense array.
void write_products(const Evaluation& evaluation, void* out, const Stack& diagonals, Part part);

/// Where the exchanges send each row of `a`, in a dense array.
void write_row_indices(const Evaluation& evaluation, index_t* out, const Extents& a, const int* pivots);

/// Real matrices with a 1 in row `indices[j]` of each column j.
void write_permutations(const Evaluation& evaluation, const Stack& to, const index_t* indices);

}  // namespace weft::detail::solvers
