/// @file
/// The arithmetic of conjugate gradients, for a host thread or a team of a GPU's.
///
/// Every step length is real, so a complex vector counts as a real one of twice the length. A long vector is cut into
/// pieces. Each keeps its own copy of its system's scalars, and adds up the same partial dot products in the same
/// order.
#pragma once

#include <cmath>

#include "kernels/core/divider.hpp"
#include "kernels/linalg/cg.hpp"
#include "kernels/math/real.hpp"
#include "linalg/powers_of_two.hpp"

namespace weft::detail::gradients {

/// Each stage needs the dot product that the one before it found.
enum Stage : std::uint8_t {
  measure,  ///< Finds b^H b.
  scale,    ///< Brings b near 1 by a power of two, so that products stay in range, and finds r^H r.
  start,    ///< Sets the tolerance.
  bend,     ///< Finds p^H A p.
  descend,  ///< Steps along p, and finds r^H r.
  turn,     ///< Chooses the next p, or undoes the scaling of a solution.
};

enum class Status : std::uint8_t { running, solved, indefinite };

/// The squared norms of the residual, in a system whose right-hand side is multiplied by `scale`.
struct Norms {
  double now;
  double wanted;
  double scale;
};

/// Runs some stages over one piece. A `Team` has `sum(count, term)`, which gives all its members the sum of `term(i)`,
/// `each(count, step)` and `leads()`. All the members of all teams call `sum` together.
template <class Real>
struct Sweep {
  Stage first;
  Stage last;
  CgOptions options;
  index_t length;
  index_t piece_length;
  index_t piece_count;
  Divider<std::uint64_t> pieces;  ///< For each system.
  Real* x;
  Real* r;
  Real* p;
  const Real* q;
  // For each piece.
  Norms* norms;
  Status* statuses;
  double* dots;  ///< Twice over, so that a stage does not overwrite those that it reads.

  /// A number past the last piece has no elements.
  template <class Team>
  WEFT_INLINE void operator()(index_t piece, const Team& team) const {
    const bool exists = piece < piece_count;
    const auto system = static_cast<index_t>(pieces.quotient(piece));
    const auto siblings = static_cast<index_t>(pieces.divisor);
    const index_t skipped = (piece - system * siblings) * piece_length;
    const index_t at = exists ? system * length + skipped : 0;
    Piece own{x + at, r + at, p + at, q + at, lesser(piece_length, length - skipped), {}, Status::solved};
    if (exists) own.status = first > start ? statuses[piece] : Status::running;
    if (exists && first > scale) own.norms = norms[piece];

    double dot = 0;
    if (first != measure && first != bend) {
      const double* const parts = dots + (first + 1) % 2 * piece_count + system * siblings;
      dot = team.sum(exists ? siblings : 0, [&](index_t i) { return parts[i]; });
    }
    for (int stage = first; stage <= last; ++stage) dot = advance(static_cast<Stage>(stage), own, dot, team);
    if (!exists || !team.leads()) return;
    norms[piece] = own.norms;
    statuses[piece] = own.status;
    dots[last % 2 * piece_count + piece] = dot;
  }

  struct Piece {
    Real* x;
    Real* r;
    Real* p;
    const Real* q;
    index_t length;
    Norms norms;
    Status status;

    /// A system that has finished is left alone.
    WEFT_INLINE index_t count() const { return status == Status::running ? length : 0; }
  };

  /// In double, so that the squares of floats neither overflow nor vanish.
  static WEFT_INLINE double product(Real a, Real b) { return double{a} * b; }

  static WEFT_INLINE double scale_for(double squared_norm) {
    constexpr double most = sizeof(Real) == sizeof(float) ? 0x1p126 : 0x1p600;
    return solvers::power_of_two_near(greater(1 / most, lesser(1 / ::sqrt(squared_norm), most)));
  }

  template <class Team>
  WEFT_INLINE double advance(Stage stage, Piece& v, double dot, const Team& team) const {
    // NaN unless the product is finite. It spreads to the system's solution, which then counts as found.
    const double checked = dot + 0 * dot;
    if (stage == measure || stage == bend) {
      const Real* const left = stage == measure ? v.r : v.p;
      const Real* const right = stage == measure ? v.r : v.q;
      return team.sum(v.count(), [=](index_t i) { return product(left[i], right[i]); });
    }
    if (stage == scale) {
      const auto factor = static_cast<Real>(v.norms.scale = scale_for(dot));
      return team.sum(v.count(), [=](index_t i) {
        const Real scaled = v.r[i] * factor;
        v.x[i] = 0;
        v.r[i] = v.p[i] = scaled;
        return product(scaled, scaled);
      });
    }
    if (stage == descend) {
      if (v.status == Status::running && checked <= 0) v.status = Status::indefinite;
      const auto step = static_cast<Real>(v.norms.now / checked);
      return team.sum(v.count(), [=](index_t i) {
        const Real solution = v.x[i] + step * v.p[i];
        const Real residual = v.r[i] - step * v.q[i];
        v.x[i] = solution;
        v.r[i] = residual;
        return product(residual, residual);
      });
    }
    if (stage == start) {
      const double atol = options.atol * v.norms.scale;
      v.norms.wanted = greater(options.rtol * options.rtol * dot, atol * atol);
      if (checked <= v.norms.wanted) v.status = Status::solved;
    } else if (dot > v.norms.wanted) {
      const auto kept = static_cast<Real>(dot / v.norms.now);
      team.each(v.count(), [=](index_t i) { v.p[i] = v.r[i] + kept * v.p[i]; });
    } else if (v.status == Status::running) {
      const auto factor = static_cast<Real>(1 / v.norms.scale);
      team.each(v.count(), [=](index_t i) { v.x[i] *= factor; });
      v.status = Status::solved;
    }
    v.norms.now = dot;
    return 0;
  }
};

}  // namespace weft::detail::gradients
