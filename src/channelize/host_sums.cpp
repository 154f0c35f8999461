#include "channelize/host_sums.hpp"

#include "host/lanes.hpp"

namespace weft::detail {
namespace {

/// Spreads a prefetch over a number of steps.
class Fetcher {
 public:
  WEFT_INLINE Fetcher(Upcoming memory, index_t steps)
      : start_(static_cast<const char*>(memory.start)), bytes_(memory.bytes), share_(ceil_div(memory.bytes, steps)) {}

  WEFT_INLINE void step() {
    due_ = lesser(due_ + share_, bytes_);
    for (; done_ < due_; done_ += 64) __builtin_prefetch(start_ + done_, 0, 2);
  }

 private:
  const char* start_;
  index_t bytes_;
  index_t share_;
  index_t due_ = 0;
  index_t done_ = 0;
};

template <class Real, class V>
struct RowKernel {
  /// Enough independent sums to hide a multiplication's latency, and to leave room for the taps in 16 registers.
  static constexpr int most_rows = 4;
  static constexpr int most_vectors = 2;

  /// Takes `Rows` rows that are `apart`. If they slide, each reads what the one before read for the previous term.
  template <int Rows, int Vectors, bool Slides>
  static WEFT_INLINE void block(const RowSums<Real>& a, index_t row, index_t apart, index_t column) {
    V sums[Rows][Vectors] = {};
    V samples[Rows][Vectors] = {};
    const Real* in[Rows];
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) in[r] = a.in[row + r * apart];
    if constexpr (Slides) {
#pragma GCC unroll 8
      for (int i = 0; i < (Rows - 1) * Vectors; ++i) {
        samples[i / Vectors][i % Vectors] = V::load(in[i / Vectors + 1] + column + i % Vectors * V::count);
      }
    }
    const Real* taps = a.taps + column;
    for (index_t p = 0, at = column; p < a.terms; ++p, at -= a.in_step, taps += a.count) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const V tap = V::load(taps + v * V::count);
#pragma GCC unroll 8
        for (int r = Rows - 1; r >= 0; --r) {
          samples[r][v] = Slides && r > 0 ? samples[r - 1][v] : V::load(in[r] + at + v * V::count);
          sums[r][v].add_product(tap, samples[r][v]);
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Vectors; ++i) {
      Real* const out = a.out + (row + i / Vectors * apart) * a.out_pitch + column;
      sums[i / Vectors][i % Vectors].store(out + i % Vectors * V::count);
    }
  }

  /// Whether each row is one step past the row `apart` before it.
  static WEFT_INLINE bool slides(const RowSums<Real>& a, index_t apart) {
    for (index_t row = apart; row < a.rows; ++row) {
      if (a.in[row] != a.in[row - apart] + a.in_step) return false;
    }
    return a.terms > 0 && a.rows >= most_rows * apart;
  }

  /// A strip of columns goes through all the rows, which keeps its taps and samples in the first-level cache. The last
  /// strip overlaps the one before, in place of a ragged edge.
  template <int Vectors, bool Slides>
  static WEFT_INLINE void strips(const RowSums<Real>& a, index_t apart) {
    constexpr index_t width = index_t{Vectors} * V::count;
    const index_t steps = ceil_div(a.count, width) * ceil_div<index_t>(a.rows, most_rows);
    Fetcher input(a.input, steps);
    Fetcher output(a.output, steps);
    for (index_t left = 0; left < a.count; left += width) {
      const index_t column = lesser(left, a.count - width);
      index_t row = 0;
      for (; row + most_rows * apart <= a.rows; row += most_rows * apart) {
        for (index_t first = row; first < row + apart; ++first) {
          input.step();
          output.step();
          block<most_rows, Vectors, Slides>(a, first, apart, column);
        }
      }
      for (; row < a.rows; ++row) block<1, Vectors, false>(a, row, 1, column);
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
    // Sliding keeps the samples in registers too, and only the widest instruction set has enough of them.
    const index_t apart = sizeof(V) < 64 ? 0 : slides(a, 1) ? 1 : slides(a, 2) ? 2 : 0;
    if (apart > 0 && a.count >= most_vectors * V::count) {
      strips<most_vectors, true>(a, apart);
    } else if (a.count >= most_vectors * V::count) {
      strips<most_vectors, false>(a, 1);
    } else if (a.count >= V::count) {
      strips<1, false>(a, 1);
    } else {
      for (index_t row = 0; row < a.rows; ++row) std::memset(a.out + row * a.out_pitch, 0, a.count * sizeof(Real));
      for (index_t p = 0; p < a.terms; ++p) add_term(a, p, 0, a.count);
    }
    if (a.longer_first < a.longer_last) add_term(a, a.terms, a.longer_first, a.longer_last);
  }
};

template <class Real, class V>
struct PlaneKernel {
  static constexpr int most_vectors = lesser<int>(plane_block<Real> / V::count, 8);

  template <int Vectors>
  static WEFT_INLINE void block(const PlaneSums<Real>& a, index_t plane, index_t column) {
    V sums[Vectors] = {};
    const Term<Real>* const last = a.terms + a.starts[plane + 1];
    for (const Term<Real>* term = a.terms + a.starts[plane]; term != last; ++term) {
      const Real weight = term->weight;
      const Real* const in = a.in + column + term->offset;
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) sums[v].add_product(weight, V::load(in + v * V::count));
    }
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) sums[v].store(a.out + plane * a.out_pitch + column + v * V::count);
  }

  __attribute__((flatten)) static void run(const PlaneSums<Real>& sums) {
    constexpr index_t width = index_t{most_vectors} * V::count;
    const PlaneSums<Real> a = sums;
    const index_t steps = a.planes * ceil_div(a.columns, width);
    Fetcher input(a.input, steps);
    Fetcher output(a.output, steps);
    for (index_t plane = 0; plane < a.planes; ++plane) {
      index_t column = 0;
      for (; column + width / 2 < a.columns; column += width) {
        input.step();
        output.step();
        block<most_vectors>(a, plane, column);
      }
      for (; column < a.columns; column += V::count) block<1>(a, plane, column);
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
