/// @file
/// The QR and singular value decompositions of stacks, which least squares is also made of.
#pragma once

#include "linalg/routines.hpp"

namespace weft::detail::solvers {

/// LAPACK's packed QR factorisation.
struct PackedQr {
  Stack factors;
  Stack tau;

  /// Overwrites `a`.
  PackedQr(const Solver& solver, const Stack& a);

  /// The first columns of Q, at least one for each reflector, without gaps.
  Stack q(const Solver& solver, index_t columns) const;

  /// The leading square of R, without gaps.
  Stack r(const Solver& solver, index_t order) const;
};

/// Of matrices that are tall or square, and have been normalised.
struct TallSvd {
  Stack u;
  Stack values;
  Stack vh;

  /// Overwrites `a`. `u` gets `vectors` columns: none, and then there is no `vh` either, or n, or m.
  TallSvd(const Solver& solver, const Stack& a, index_t vectors);
};

}  // namespace weft::detail::solvers
