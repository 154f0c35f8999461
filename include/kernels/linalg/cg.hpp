/// @file
/// The iterations of conjugate gradients, which `src/linalg` compiles once.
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

/// Dense arrays of one shape, whose last axis runs through one system.
struct CgVectors {
  void* x;        ///< The solution so far.
  void* r;        ///< The residual.
  void* p;        ///< The search direction.
  const void* q;  ///< Its product with the matrix.
  bool single;    ///< Whether the numbers are floats, or else doubles.
  int parts;      ///< 2 for complex elements, and otherwise 1.
};

/// All of the method but the products with the matrix, which the caller finds. Its scalars stay in the executor's
/// memory.
class CgSolver {
 public:
  /// `r` holds the right-hand sides, which are not empty. This sets the first `p`.
  CgSolver(const Evaluation& evaluation, const Dims& shape, const CgVectors& vectors, const CgOptions& options);

  /// Takes one step with `q`, and sets the next `p`. It returns true once `x` holds every solution, and throws with
  /// the name of a system that cannot be solved.
  bool advance();

 private:
  void run_stages(int first, int last) const;
  bool all_solved() const;

  const Evaluation& evaluation_;
  Dims batch_;
  CgVectors vectors_;
  CgOptions options_;
  index_t length_;  ///< In real numbers.
  index_t piece_length_;
  index_t pieces_;  ///< For each system.
  index_t iterations_ = 0;
  Handle<Buffer> norms_;
  Handle<Buffer> statuses_;
  Handle<Buffer> dots_;
};

}  // namespace detail
}  // namespace weft
