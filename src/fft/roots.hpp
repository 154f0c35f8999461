/// @file
/// Roots of unity for the tables of a plan.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/math/complex.hpp"

namespace weft::detail {

/// `exp(-2 pi j power / order)`, from the nearest axis, on which it is exact.
template <class Wide = double>
Complex<Wide> root_of_unity(index_t power, index_t order) {
  const index_t quarters = 4 * (power % order);
  const index_t turns = (quarters + order / 2) / order;
  const Wide angle =
      std::numbers::pi_v<Wide> / 2 * static_cast<Wide>(quarters - turns * order) / static_cast<Wide>(order);
  Complex<Wide> root(std::cos(angle), -std::sin(angle));
  for (index_t turn = 0; turn < turns; ++turn) root = {root.im, -root.re};
  return root;
}

/// The first `count` powers of that root.
template <class Real>
std::vector<Complex<Real>> roots_of_unity(index_t order, index_t count) {
  std::vector<Complex<Real>> roots(count);
  for (index_t k = 0; k < count; ++k) roots[k] = Complex<Real>(root_of_unity(k, order));
  return roots;
}

}  // namespace weft::detail
