/// @file
/// Short cosine transforms as products with their matrix, which take one pass where a Fourier transform takes three.
#pragma once

#include "analysis/steps.hpp"
#include "kernels/math/phasor.hpp"

namespace weft::detail::analysis {

/// The longest such transform, and the pitch of its matrix.
inline constexpr int cosine_matrix_size = 16;

/// Row m holds the weights of sample m, followed by zeros.
template <class Real>
struct FillCosineMatrix {
  static constexpr const char* name = "matrix of a cosine transform";
  Real* matrix;
  int type;
  int n;
  double scale;
  double end_scale;  ///< As in `CosineRows`.

  WEFT_INLINE void operator()(index_t place) const {
    const int m = static_cast<int>(place) / cosine_matrix_size;
    const int k = static_cast<int>(place) % cosine_matrix_size;
    const int period = 8 * (type == 1 ? n - 1 : n);
    const int phase = (2 * m + (type % 2 == 0 ? 1 : 0)) * (2 * k + (type >= 3 ? 1 : 0)) % period;
    const double cosine = phasor_of_turns(static_cast<double>(lesser(phase, period - phase)) / period).re;
    const double for_sample = type % 2 == 1 && is_end(m) ? end_scale : 2;
    const double for_result = type <= 2 && is_end(k) ? 1 / end_scale : 1;
    matrix[place] = static_cast<Real>(k < n ? cosine * scale * for_sample * for_result : 0);
  }

  WEFT_INLINE bool is_end(int i) const { return i == 0 || (type == 1 && i == n - 1); }
};

/// An index is one result on a GPU, and on the host one row, whose results fill a vector.
template <class Real>
struct MultiplyByCosines {
  static constexpr const char* name = "rows times the matrix";
  Real* out;
  const Real* in;
  const Real* matrix;
  Divider<std::uint64_t> length;

  WEFT_INLINE void operator()(index_t index) const {
    const auto n = static_cast<int>(length.divisor);
#if WEFT_DEVICE_PASS
    const auto start = static_cast<index_t>(length.quotient(index)) * n;
    Real sum = 0;
    add_rows(sum, in + start, matrix + (index - start), n);
    out[index] = sum;
#else
    // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attribute on an alias of a dependent type
    typedef Real Row __attribute__((vector_size(cosine_matrix_size * sizeof(Real))));
    Row sums{};
    add_rows(sums, in + index * n, matrix, n);
    WEFT_SIMD
    for (int k = 0; k < cosine_matrix_size; ++k) {
      if (k < n) out[index * n + k] = sums[k];
    }
#endif
  }

  template <class Sums>
  static WEFT_INLINE void add_rows(Sums& sums, const Real* samples, const Real* weights, int n) {
    for (int m = 0; m < n; ++m, weights += cosine_matrix_size) {
      Sums row;
      __builtin_memcpy(&row, __builtin_assume_aligned(weights, sizeof(Real)), sizeof(row));
      sums += row * samples[m];
    }
  }
};

}  // namespace weft::detail::analysis
