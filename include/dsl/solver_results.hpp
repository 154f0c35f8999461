/// @file
/// The structs that functions with several results return. Their members are lazy, until an executor's `eval` turns
/// them into tensors. Members that one evaluation uses share one factorisation.
#pragma once

#include "dsl/executors.hpp"

namespace weft {

/// @addtogroup solvers
/// @{

/// What `slogdet` returns.
template <class Sign, class Logarithm>
struct SlogdetResult : detail::Several {
  Sign sign;            ///< The determinant over its magnitude, or 0.
  Logarithm logabsdet;  ///< The natural logarithm of its magnitude.

  /// The same struct of `change(member)`.
  template <class Change>
  auto each(const Change& change) const {
    return SlogdetResult<decltype(change(sign)), decltype(change(logabsdet))>{{}, change(sign), change(logabsdet)};
  }
};

/// What `lu` returns.
template <class P, class Factor>
struct LuResult : detail::Several {
  P p;       ///< The permutation: m x m, or m row numbers.
  Factor l;  ///< Lower triangular with a unit diagonal, m x min(m, n).
  Factor u;  ///< Upper triangular, min(m, n) x n.

  /// The same struct of `change(member)`.
  template <class Change>
  auto each(const Change& change) const {
    return LuResult<decltype(change(p)), decltype(change(l))>{{}, change(p), change(l), change(u)};
  }
};

/// What `qr` returns.
template <class Factor>
struct QrResult : detail::Several {
  Factor q;  ///< Orthonormal columns.
  Factor r;  ///< Upper triangular.

  /// The same struct of `change(member)`.
  template <class Change>
  auto each(const Change& change) const {
    return QrResult<decltype(change(q))>{{}, change(q), change(r)};
  }
};

/// What `svd` returns.
template <class Vectors, class Magnitudes>
struct SvdResult : detail::Several {
  Vectors u;     ///< The left singular vectors, as columns.
  Magnitudes s;  ///< The singular values, greatest first.
  Vectors vh;    ///< The conjugates of the right singular vectors, as rows.

  /// The same struct of `change(member)`.
  template <class Change>
  auto each(const Change& change) const {
    return SvdResult<decltype(change(u)), decltype(change(s))>{{}, change(u), change(s), change(vh)};
  }
};

/// What `eigh` returns.
template <class Magnitudes, class Vectors>
struct EighResult : detail::Several {
  Magnitudes eigenvalues;  ///< Real, least first.
  Vectors eigenvectors;    ///< Orthonormal columns.

  /// The same struct of `change(member)`.
  template <class Change>
  auto each(const Change& change) const {
    using Changed = EighResult<decltype(change(eigenvalues)), decltype(change(eigenvectors))>;
    return Changed{{}, change(eigenvalues), change(eigenvectors)};
  }
};

/// @}

}  // namespace weft
