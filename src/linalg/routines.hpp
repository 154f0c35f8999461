/// @file
/// The LAPACK routines that the solvers are made of, over whole stacks.
#pragma once

#include <functional>
#include <memory>

#include "kernels/linalg/product.hpp"
#include "linalg/stack.hpp"
#include "linalg/vendors.hpp"

namespace weft::detail::solvers {

/// Each works in place, on matrices that are not empty. `status` receives LAPACK's `info` for each matrix.
class Routines {
 public:
  virtual ~Routines() = default;

  /// `getrf`. Each matrix has min(m, n) pivots, which count from 1. `status` is only room.
  virtual void lu(const Stack& a, int* pivots, int* status) const = 0;
  /// If the reciprocal of a subnormal pivot may have spoilt what `lu` left, calls `reload` and factorises by dividing.
  /// Only the host can tell without waiting.
  virtual void mend_lu(const Stack& /*a*/, int* /*pivots*/, const std::function<void()>& /*reload*/) const {}
  /// `getrs`.
  virtual void lu_solve(const Stack& factors, const int* pivots, const Stack& b) const = 0;
  /// `getri`. The inverses may overwrite the factors.
  virtual Stack lu_invert(const Stack& factors, const int* pivots) const = 0;
  /// `potrf`, on the lower triangle.
  virtual void cholesky(const Stack& a, int* status) const = 0;
  /// `geqrf`.
  virtual void qr(const Stack& a, const Stack& tau) const = 0;
  /// `ungqr`. The first columns of `q` hold a reflector for each row of `tau`.
  virtual void form_q(const Stack& q, const Stack& tau) const = 0;
  /// `trsm`, with the upper triangle of `r` or its adjoint.
  virtual void solve_upper(const Stack& r, bool adjoint, const Stack& b) const = 0;
  /// `heevd`, on matrices that `normalise` has scaled.
  virtual void eigh(const Stack& a, Triangle triangle, bool vectors, const Stack& values, int* status) const = 0;
  /// `gesdd`, on finite matrices that are square, or on the host also tall. An empty `u` asks for no vectors.
  virtual void svd(const Stack& a, const Stack& u, const Stack& values, const Stack& vh, int* status) const = 0;
};

struct Library {
  /// Null if Weft was built without the library.
  std::unique_ptr<Routines> (*open)(const Evaluation& evaluation, const char* function, Element element);
  void (*multiply)(const Evaluation& evaluation, const MatrixProduct& product);
};

/// False on the host too.
bool gpu_has_quick_doubles(const Evaluation& evaluation);

/// A factor of a product that is read transposed and conjugated.
struct Adjoint {
  const Stack& of;
};

/// What one call of a solver works with.
struct Solver {
  const Evaluation& evaluation;
  const Call& call;

  /// Throws if the executor has no library.
  std::unique_ptr<Routines> routines(Element element) const;

  void multiply(const Stack& out, const Stack& a, const Stack& b, bool accumulates = false) const;
  Stack product(const Stack& a, const Stack& b) const;
  Stack product(const Adjoint& a, const Stack& b) const;
};

/// A new `Implementation<T>` for the element's type.
template <template <class> class Implementation>
std::unique_ptr<Routines> make_routines(const Evaluation& evaluation, const char* function, Element element) {
  return element.visit([&]<class T>(T /*type*/) -> std::unique_ptr<Routines> {
    return std::make_unique<Implementation<T>>(evaluation, function);
  });
}

}  // namespace weft::detail::solvers
