/// @file
/// Sums of products in several times the precision of a double.
#pragma once

#include "kernels/core/config.hpp"

namespace weft::detail::iir {

/// The unrounded sum of its terms, each of which holds what the one before could not.
template <int Terms>
struct Expansion {
  double terms[Terms];

  Expansion() = default;
  WEFT_INLINE explicit Expansion(double value) : terms{value} {}

  /// Adds a number as small as term `level`, and hands each rounding error down (Knuth's two-sum).
  WEFT_INLINE void add(double value, int level = 0) {
    for (int k = level; k + 1 < Terms; ++k) {
      const double sum = terms[k] + value;
      const double taken = sum - terms[k];
      value = (terms[k] - (sum - taken)) + (value - taken);
      terms[k] = sum;
    }
    terms[Terms - 1] += value;
  }

  WEFT_INLINE void add_product(double a, double b, int level = 0) {
    // A plain product could be fused into the additions, which need it rounded.
    const double product = __builtin_fma(a, b, 0.0);
    add(product, level);
    if (level + 1 < Terms) add(__builtin_fma(a, b, -product), level + 1);
  }

  void add_product(const Expansion& a, const Expansion& b) {
    for (int i = 0; i < Terms; ++i) {
      for (int j = 0; i + j < Terms; ++j) add_product(a.terms[i], b.terms[j], i + j);
    }
  }

  /// The same number with its terms in order of size, which cancellation upsets.
  Expansion normalized() const {
    Expansion result = *this;
    for (int round = 1; round < Terms; ++round) {
      const Expansion before = result;
      result = Expansion(0);
      for (int k = Terms - 1; k >= 0; --k) result.add(before.terms[k]);
    }
    return result;
  }

  friend Expansion operator+(Expansion a, const Expansion& b) {
    for (int k = 0; k < Terms; ++k) a.add(b.terms[k], k);
    return a.normalized();
  }

  friend Expansion operator*(const Expansion& a, double b) {
    Expansion product(0);
    product.add_product(a, Expansion(b));
    return product;
  }
};

}  // namespace weft::detail::iir
