/// @file
/// What becomes of a filter's state over many samples without input.
#pragma once

#include <cmath>
#include <vector>

#include "iir/expansion.hpp"
#include "iir/recurrence.hpp"

namespace weft::detail::iir {

/// The powers A^(2^k) of the matrix that advances the state by one sample.
///
/// A narrow filter's powers have huge entries that cancel, so they are kept in twice the precision of a double, and
/// found in three times. An unstable one's pass any range, so each power has an exponent of its own.
struct Powers {
  /// Enough for a signal of any length that fits in memory.
  static constexpr int most_levels = 44;

  const Expansion<2>* entries;  ///< Level by level, and then row by row.
  int size;    ///< The order of the matrix. Complex coefficients double it: real parts, then imaginary.
  int levels;  ///< Any higher power is zero.
  short exponents[most_levels];

  /// Adds row `i` of A^(2^level) times `from` to `to`.
  WEFT_INLINE void apply(int level, int i, const double* from, double& to) const {
    const Expansion<2>* const row = entries + (index_t{lesser(level, levels - 1)} * size + i) * size;
    Expansion<2> sum(0);
#if WEFT_DEVICE_PASS
#pragma unroll 4
#endif
    for (int j = 0; j < size; ++j) {
      sum.add_product(row[j].terms[0], from[j]);
      sum.terms[1] += row[j].terms[1] * from[j];
    }
    to += std::ldexp(sum.terms[0] + sum.terms[1], exponents[lesser(level, levels - 1)]);
  }
};

struct Transitions {
  std::vector<Expansion<2>> entries;
  Powers powers{};
  index_t memory = 0;  ///< The samples after which an old state is far below rounding, or 0 if that never happens.
  double residue = 0;  ///< A bound on what then remains, relative to the old state's largest part.
};

/// `delays` leaves out the stored ones that are always zero. `memory` is a multiple of `granule`, a power of two.
Transitions find_transitions(const Recurrence<cf64>& recurrence, int delays, bool complex, double epsilon,
                             index_t granule);

}  // namespace weft::detail::iir
