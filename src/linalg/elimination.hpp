/// @file
/// What Gaussian elimination gives: pivoted factors and determinants. `solve` is made of the same parts.
#pragma once

#include "core/dense.hpp"
#include "linalg/routines.hpp"

namespace weft::detail::solvers {

/// LAPACK's packed LU factorisation.
struct PackedLu {
  Stack factors;
  Stack scales;  ///< What `restore` takes, for U.
  Work<int> pivots;
  bool has_subnormal_pivot = false;  ///< Only the host can tell.

  PackedLu(const Solver& solver, const RawTensor& a);
};

/// A column for each square matrix, whose product is its determinant.
Stack signed_pivots(const Solver& solver, const RawTensor& a);

}  // namespace weft::detail::solvers
