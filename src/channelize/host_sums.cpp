#include "channelize/host_sums.hpp"

#include "host/lanes.hpp"

namespace weft::detail {
namespace {

template <class Real, class V>
struct RowKernel {
  /// Enough independent sums to hide a multiplication's latency, and to leave room for the taps in 16 registers.
  static constexpr int most_rows = 4;
  static constexpr int most_vectors = 2;

  template <int Rows, int Vectors>
  static WEFT_INLINE void block(const RowSums<Real>& a, index_t row, index_t column) {
    V sums[Rows][Vectors] = {};
    const Real* taps = a.taps + column;
    for (index_t p = 0, at = column; p < a.terms; ++p, at -= a.in_step, taps += a.count) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const V tap = V::load(taps + v * V::count);
#pragma GCC unroll 8
        for (int r = 0; r < Rows; ++r) sums[r][v].add_product(tap, V::load(a.in[row + r] + at + v * V::count));
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Vectors; ++i) {
      sums[i / Vectors][i % Vectors].store(a.out + (row + i / Vectors) * a.out_pitch + column + i % Vectors * V::count);
    }
  }

  /// A strip of columns goes through all the rows, which keeps its taps and samples in the first-level cache. The last
  /// strip overlaps the one before, in place of a ragged edge.
  template <int Vectors>
  static WEFT_INLINE void strips(const RowSums<Real>& a) {
    constexpr index_t width = index_t{Vectors} * V::count;
    for (index_t left = 0; left < a.count; left += width) {
      const index_t column = lesser(left, a.count - width);
      index_t row = 0;
      for (; row + most_rows <= a.rows; row += most_rows) block<most_rows, Vectors>(a, row, column);
      for (; row < a.rows; ++row) block<1, Vectors>(a, row, column);
    }
  }

  static WEFT_INLINE void add_term(const RowSums<Real>& a, index_t p, index_t first, index_t last) {
    const Real* const taps = a.taps + p * a.count;
    const index_t back = p * a.in_step;
    for (index_t row = 0; row < a.rows; ++row) {
      Real* const out = a.out + row * a.out_pitch;
      const Real* const in = a.in[row];
      WEFT_SIMD
      for (index_t j = first; j < last; ++j) out[j] += taps[j] * in[j - back];
    }
  }

  __attribute__((flatten)) static void run(const RowSums<Real>& sums) {
    const RowSums<Real> a = sums;
    if (a.count >= most_vectors * V::count) {
      strips<most_vectors>(a);
    } else if (a.count >= V::count) {
      strips<1>(a);
    } else {
      for (index_t row = 0; row < a.rows; ++row) std::memset(a.out + row * a.out_pitch, 0, a.count * sizeof(Real));
      for (index_t p = 0; p < a.terms; ++p) add_term(a, p, 0, a.count);
    }
    if (a.longer_first < a.longer_last) add_term(a, a.terms, a.longer_first, a.longer_last);
  }
};

template <class Real, class V>
struct PlaneKernel {
  static constexpr int vectors = lesser<int>(plane_block<Real> / V::count, 8);

  __attribute__((flatten)) static void run(const PlaneSums<Real>& sums) {
    const PlaneSums<Real> a = sums;
    for (index_t plane = 0; plane < a.planes; ++plane) {
      const Term<Real>* const first = a.terms + a.starts[plane];
      const Term<Real>* const last = a.terms + a.starts[plane + 1];
      for (index_t column = 0; column < a.columns; column += vectors * V::count) {
        V totals[vectors] = {};
        for (const Term<Real>* term = first; term != last; ++term) {
          const Real weight = term->weight;
          const Real* const in = a.in + column + term->offset;
#pragma GCC unroll 8
          for (int v = 0; v < vectors; ++v) totals[v].add_product(weight, V::load(in + v * V::count));
        }
#pragma GCC unroll 8
        for (int v = 0; v < vectors; ++v) totals[v].store(a.out + plane * a.out_pitch + column + v * V::count);
      }
    }
  }
};

}  // namespace

template <class Real>
void sum_rows(const RowSums<Real>& sums) {
  with_widest_lanes<RowKernel, Real>()(sums);
}

template <class Real>
void sum_planes(const PlaneSums<Real>& sums) {
  with_widest_lanes<PlaneKernel, Real>()(sums);
}

template void sum_rows(const RowSums<float>&);
template void sum_rows(const RowSums<double>&);
template void sum_planes(const PlaneSums<float>&);
template void sum_planes(const PlaneSums<double>&);

}  // namespace weft::detail
