/// @file
/// The narrow steps of a blocked LU factorisation of a whole batch on a GPU. Matrix products do the rest.
#pragma once

#include "linalg/stack.hpp"

namespace weft::detail::solvers {

/// The most columns of this height that a panel can have.
index_t panel_width(const Evaluation& evaluation, index_t rows, Element element);

/// Factorises `width` columns from the diagonal at `first` down, makes the same exchanges in the other columns, and
/// finishes those rows of U. Each matrix has min(m, n) pivots, as for `getrf`.
void factorise_panel(const Evaluation& evaluation, const Stack& a, int* pivots, index_t first, index_t width);

}  // namespace weft::detail::solvers
