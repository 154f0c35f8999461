/// @file
/// What the solvers' and factorisations' front ends call in `src/linalg`.
#pragma once

#include "kernels/core/evaluation.hpp"
#include "kernels/math/complex.hpp"

namespace weft {

/// The half of a Hermitian matrix that is read, with its diagonal.
/// @ingroup solvers
enum class Triangle : std::uint8_t {
  lower,  ///< On and below the diagonal.
  upper,  ///< On and above it.
};

/// How many vectors the unitary factors of an m x n matrix hold.
/// @ingroup solvers
enum class Basis : std::uint8_t {
  reduced,   ///< min(m, n), which is enough to rebuild the matrix.
  complete,  ///< All, so that the factors are square.
};

namespace detail::solvers {

/// A batch of matrices: its shape, split.
struct Extents {
  Dims batch;
  index_t rows;
  index_t columns;

  index_t least() const { return lesser(rows, columns); }
  /// The batch axes followed by `last`.
  Dims with(const Dims& last) const;
};

/// Throws if a matrix has more elements than the libraries can count.
Extents extents_of(const char* function, const Dims& shape);
/// The same, and throws unless the matrices are square.
Extents square_extents_of(const char* function, const Dims& shape);

/// The shape of x in `a x = b`, where a `b` of rank 1 is one vector. Throws unless the shapes agree.
Dims solution_shape(const char* function, const Extents& a, const Dims& b);

/// An executor's LAPACK. The front end names it, so that a program links only those of the executors that it uses.
struct Library;
extern const Library host_library;
extern const Library gpu_library;

/// Who asks for work on floats, doubles or complex numbers of one type.
struct Call {
  const char* function;
  bool complex;
  const Library* library;
};

template <class T, class Run>
Call call_of(const char* function) {
  if constexpr (std::is_same_v<Run, HostEvaluation>) {
    return {function, is_complex<T>, &host_library};
  } else {
    return {function, is_complex<T>, &gpu_library};
  }
}

/// `a x = b`, where `x` is not empty and may overlap the others.
struct System {
  Call call;
  RawTensor x;
  RawTensor a;
  const RawTensor* b;  ///< Null for the identity.
};

/// Throws, before it writes, if a matrix is singular.
void solve(const Evaluation& evaluation, const System& system);

/// NumPy's cut for the singular values of such matrices, which it computes in double whatever their type.
inline double default_rcond(const Extents& a) { return 0x1p-52 * static_cast<double>(greater(a.rows, a.columns)); }

/// Singular values up to `rcond` times the greatest count as 0.
void least_squares(const Evaluation& evaluation, const System& system, double rcond);

enum class Method : std::uint8_t { determinant, cholesky, lu, qr, eigh, svd };

struct Request {
  const char* function;
  Method method;
  bool vectors = true;
  Basis basis = Basis::reduced;
  Triangle triangle = Triangle::lower;
};

/// Throws for a shape that the method does not take.
Extents extents_of(const Request& request, const Dims& shape);

/// One result of a factorisation.
enum class Part : std::uint8_t {
  determinant,
  sign,
  logarithm,
  permutation,
  row_indices,
  left,
  values,
  right,
};

/// A factorisation in working form. It poses as a buffer so that its evaluation can remember it.
class Factors : public Buffer {
 public:
  Factors() : Buffer(nullptr, Memory::host, -1) {}

  /// `out` is not empty.
  virtual void write(const Evaluation& evaluation, Part part, const RawTensor& out) const = 0;
};

/// The `Factors` of a batch that is not empty, though its matrices may be.
Handle<Buffer> factorise(const Evaluation& evaluation, const Call& call, const Request& request, const RawTensor& a);

}  // namespace detail::solvers
}  // namespace weft
