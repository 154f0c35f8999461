/// @file
/// The operations that reductions fold with. Each is associative and commutative, and has an identity.
#pragma once

#include "kernels/math/operators.hpp"

namespace weft::detail {

/// A value that none is above, or with `Sign` -1, below.
template <class T, int Sign>
WEFT_INLINE T extreme() {
  if constexpr (std::is_same_v<T, bool>) {
    return Sign > 0;
  } else if constexpr (Whole<T>) {
    return Sign > 0 ? highest_integer<T> : lowest_integer<T>;
  } else {
    return static_cast<T>(Sign * __builtin_huge_val());
  }
}

template <class T>
struct SumReducer {
  using value_type = T;
  static WEFT_INLINE T identity() { return T{}; }
  static WEFT_INLINE T combine(const T& a, const T& b) { return math::add(a, b); }
};

template <class T>
struct MinReducer {
  using value_type = T;
  static WEFT_INLINE T identity() { return extreme<T, +1>(); }
  static WEFT_INLINE T combine(T a, T b) { return math::minimum(a, b); }
};

template <class T>
struct MaxReducer {
  using value_type = T;
  static WEFT_INLINE T identity() { return extreme<T, -1>(); }
  static WEFT_INLINE T combine(T a, T b) { return math::maximum(a, b); }
};

}  // namespace weft::detail
