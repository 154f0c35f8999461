/// @file
/// The passes over memory that make up a DFT in lanes.
#pragma once

#include <vector>

#include "fft/roots.hpp"
#include "host/lanes.hpp"
#include "kernels/fft/butterfly.hpp"

namespace weft::detail {

/// Every lane times one number.
template <class V, class Real>
WEFT_INLINE Complex<V> times(const Complex<V>& a, const Complex<Real>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class V>
WEFT_INLINE Complex<V> conjugate(const Complex<V>& z) {
  return {z.re, -z.im};
}

/// An inverse transform is the forward one between two of these, which cost nothing in registers.
template <class V>
WEFT_INLINE Complex<V> swap_parts(const Complex<V>& z) {
  return {z.im, z.re};
}

/// From the innermost pass out.
inline constexpr int lane_radices[] = {8, 4, 2, 3, 5, 7};

/// Transforms of up to this many values share their passes. Longer ones are finished one by one, while they are in the
/// cache.
inline constexpr int cached_lane_values = 256;

/// Butterflies between groups of `radix` transforms of length `span`, among the values `[first, last)`.
struct LanePass {
  int radix;
  int span;
  int first_twiddle;
  int first;
  int last;
};

/// One pass for each factor of a length that has none above 7, from the innermost out, each over its first group.
/// `twiddles` gains theirs, in the order of use.
template <class Real>
std::vector<LanePass> plan_passes(index_t length, std::vector<Complex<Real>>& twiddles) {
  std::vector<LanePass> passes;
  int span = 1;
  for (const int radix : lane_radices) {
    for (; length / span % radix == 0; span *= radix) {
      const LanePass pass{radix, span, static_cast<int>(twiddles.size()), 0, radix * span};
      passes.push_back(pass);
      for (index_t j = 1; j < span; ++j) {
        for (int r = 1; r < radix; ++r) twiddles.emplace_back(root_of_unity(j * r, pass.last));
      }
    }
  }
  return passes;
}

enum class PassKind : std::uint8_t {
  join,    ///< Makes one transform of `radix` shorter ones.
  split,   ///< Leaves `radix` shorter transforms to be done.
  unsplit  ///< The inverse of that, unscaled.
};

/// Calls `meanwhile(bytes)` for each butterfly, with the size of its values.
template <PassKind Kind, int Radix, class V, class Real, class Meanwhile>
WEFT_INLINE void run_butterflies(Complex<V>* values, const LanePass pass, const Complex<Real>* twiddles,
                                 Meanwhile& meanwhile) {
  const index_t span = pass.span;
  const auto seen = [](const Complex<V>& z) { return Kind == PassKind::unsplit ? swap_parts(z) : z; };
  for (Complex<V>* group = values + pass.first; group != values + pass.last; group += span * Radix) {
    const Complex<Real>* twiddle = twiddles + pass.first_twiddle;
    for (index_t j = 0; j < span; ++j) {
      Complex<V> x[Radix];
      meanwhile(sizeof(x));
      WEFT_UNROLL_FULLY
      for (int r = 0; r < Radix; ++r) x[r] = seen(group[j + r * span]);
      if constexpr (Kind == PassKind::split) butterfly<Radix>(x);
      if (j > 0) {
        WEFT_UNROLL_FULLY
        for (int r = 1; r < Radix; ++r) x[r] = times(x[r], *twiddle++);
      }
      if constexpr (Kind != PassKind::split) butterfly<Radix>(x);
      WEFT_UNROLL_FULLY
      for (int r = 0; r < Radix; ++r) group[j + r * span] = seen(x[r]);
    }
  }
}

template <PassKind Kind, class V, class Real, class Meanwhile>
WEFT_INLINE void run_pass(Complex<V>* values, const LanePass& pass, const Complex<Real>* twiddles,
                          Meanwhile&& meanwhile) {
  if (pass.radix == 8) run_butterflies<Kind, 8>(values, pass, twiddles, meanwhile);
  if (pass.radix == 4) run_butterflies<Kind, 4>(values, pass, twiddles, meanwhile);
  if (pass.radix == 2) run_butterflies<Kind, 2>(values, pass, twiddles, meanwhile);
  if (pass.radix == 3) run_butterflies<Kind, 3>(values, pass, twiddles, meanwhile);
  if (pass.radix == 5) run_butterflies<Kind, 5>(values, pass, twiddles, meanwhile);
  if (pass.radix == 7) run_butterflies<Kind, 7>(values, pass, twiddles, meanwhile);
}

}  // namespace weft::detail
