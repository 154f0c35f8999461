/// @file
/// The scalars of conjugate gradients, which stay in the executor's memory from one iteration to the next.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft {

/// When `cg` stops: once the residual's norm is at most `max(rtol * norm(b), atol)`, as in SciPy.
/// @ingroup linalg
struct CgOptions {
  double rtol = 1e-5;   ///< The tolerance relative to the norm of b.
  double atol = 0;      ///< The absolute tolerance.
  index_t maxiter = 0;  ///< The most iterations. 0 allows ten for each unknown.
};

namespace detail {

/// Throws for a negative or NaN option.
void check_cg_options(const CgOptions& options);

/// Throws unless the matrices are square, or as `product_shape` does.
Dims cg_shape(const Dims& a, const Dims& b);

/// Turns the dot products of each system into the lengths of its steps. A system that has finished gets steps of 0.
class CgScalars {
 public:
  /// What `dots` holds.
  enum class Stage : std::uint8_t {
    size,       ///< b^H b, which gives the power of two that brings b near 1, so that products stay in range.
    start,      ///< The same, once b is scaled.
    curvature,  ///< p^H A p, which gives the step along p.
    residual,   ///< r^H r, which gives the share of the old p in the new.
    end,        ///< Nothing. The step undoes the scaling.
  };

  /// For vectors of this shape, whose last axis runs through one system, in single or double precision.
  CgScalars(const Evaluation& evaluation, const Dims& shape, bool single, const CgOptions& options);

  /// Each is a double for each system.
  const Handle<Buffer>& dots() const { return dots_; }
  const Handle<Buffer>& steps() const { return steps_; }

  void advance(Stage stage) const;

  /// Whether every system is solved after this many iterations. Throws if one cannot be, and names it.
  bool finished(index_t iterations) const;

 private:
  const Evaluation& evaluation_;
  Dims batch_;
  double max_scale_;
  CgOptions options_;
  Handle<Buffer> dots_;
  Handle<Buffer> steps_;
  Handle<Buffer> residuals_;
  Handle<Buffer> statuses_;
};

}  // namespace detail
}  // namespace weft
