/// @file
/// Forward DFTs of up to 16 points. Every index is known at compile time, so the values stay in registers.
#pragma once

#include "kernels/host/unroll.hpp"
#include "kernels/math/complex.hpp"

namespace weft::detail {

/// `exp(-2 pi j k / N)` for each k, computed by the compiler.
template <class Real, int N>
struct RootsOfUnity {
  Real re[N] = {};
  Real im[N] = {};

  WEFT_FN constexpr RootsOfUnity() {
    for (int k = 0; k < N; ++k) {
      re[k] = static_cast<Real>(cosine(4 * k));
      im[k] = static_cast<Real>(cosine(4 * k + N));
    }
  }

  /// The cosine of `steps / N` right angles, as the sine of an angle small enough for its Taylor series.
  static WEFT_FN constexpr double cosine(int steps) {
    const int centred = steps % (4 * N) - 2 * N;
    const double angle = 1.5707963267948966 * ((centred < 0 ? -centred : centred) - N) / N;
    double series = 1;
    for (int term = 24; term > 0; term -= 2) series = 1 - series * angle * angle / (term * (term + 1));
    return angle * series;
  }
};

template <class Real>
WEFT_INLINE Complex<Real> times_minus_j(Complex<Real> z) {
  return {z.im, -z.re};
}

/// `z exp(-2 pi j k / N)`.
template <int N, class Real>
WEFT_INLINE Complex<Real> times_root(Complex<Real> z, int k) {
  constexpr RootsOfUnity<Real, N> roots;
  if (k == 0) return z;
  if (4 * k == N) return times_minus_j(z);
  return z * Complex<Real>(roots.re[k], roots.im[k]);
}

/// An odd prime length. Outputs k and N - k share their products.
template <int N, class Real>
WEFT_INLINE void prime_butterfly(Complex<Real>* x) {
  constexpr RootsOfUnity<Real, N> roots;
  Complex<Real> sums[N / 2];
  Complex<Real> differences[N / 2];
  const Complex<Real> first = x[0];
  WEFT_UNROLL_FULLY
  for (int n = 1; n <= N / 2; ++n) {
    sums[n - 1] = x[n] + x[N - n];
    differences[n - 1] = x[N - n] - x[n];
    x[0] += sums[n - 1];
  }
  WEFT_UNROLL_FULLY
  for (int k = 1; k <= N / 2; ++k) {
    Complex<Real> even = first + sums[0] * roots.re[k];
    Complex<Real> odd = differences[0] * roots.im[k];
    WEFT_UNROLL_FULLY
    for (int n = 2; n <= N / 2; ++n) {
      even += sums[n - 1] * roots.re[n * k % N];
      odd += differences[n - 1] * roots.im[n * k % N];
    }
    x[k] = even + times_minus_j(odd);
    x[N - k] = even - times_minus_j(odd);
  }
}

template <int N, class Real>
WEFT_INLINE void butterfly(Complex<Real>* x);

/// Length A B: B transforms of length A, then A of length B. Coprime factors need no twiddles between the two
/// (Good and Thomas), only another order of inputs and outputs.
template <int A, int B, class Real>
WEFT_INLINE void composite_butterfly(Complex<Real>* x) {
  constexpr bool coprime = A % B != 0;
  Complex<Real> grid[A][B];
  WEFT_UNROLL_FULLY
  for (int b = 0; b < B; ++b) {
    Complex<Real> column[A];
    WEFT_UNROLL_FULLY
    for (int a = 0; a < A; ++a) column[a] = x[coprime ? (a * B + b * A) % (A * B) : a * B + b];
    butterfly<A>(column);
    WEFT_UNROLL_FULLY
    for (int a = 0; a < A; ++a) grid[a][b] = coprime ? column[a] : times_root<A * B>(column[a], a * b);
  }
  WEFT_UNROLL_FULLY
  for (int a = 0; a < A; ++a) butterfly<B>(grid[a]);  // NOLINT(modernize-loop-convert): nvcc would spill the grid
  WEFT_UNROLL_FULLY
  for (int k = 0; k < A * B; ++k) x[k] = grid[k % A][coprime ? k % B : k / A];
}

/// Replaces `x[0..N)` with its forward DFT.
template <int N, class Real>
WEFT_INLINE void butterfly(Complex<Real>* x) {
  if constexpr (N == 2) {
    const Complex<Real> difference = x[0] - x[1];
    x[0] += x[1];
    x[1] = difference;
  } else if constexpr (N > 4 && N % 4 == 0) {
    composite_butterfly<4, N / 4>(x);
  } else if constexpr (N % 2 == 0) {
    composite_butterfly<2, N / 2>(x);
  } else if constexpr (N > 3 && N % 3 == 0) {
    composite_butterfly<3, N / 3>(x);
  } else if constexpr (N > 1) {
    prime_butterfly<N>(x);
  }
}

}  // namespace weft::detail
