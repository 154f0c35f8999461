/// @file
/// Which factorisations and least-squares problems Weft's own kernels take.
#pragma once

#include "linalg/routines.hpp"

namespace weft::detail::solvers {

/// Null, with nothing done, if the libraries are the better choice.
Handle<Buffer> factorise_if_small(const Solver& solver, const Request& request, const RawTensor& a);

/// False, with nothing done, if the libraries are the better choice.
bool least_squares_if_small(const Solver& solver, const System& system, double rcond);

}  // namespace weft::detail::solvers
