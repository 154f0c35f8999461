/// @file
/// The host's inner loop: weighted sums of shifted vectors.
#pragma once

#include <span>

#include "host/lanes.hpp"

namespace weft::detail::convolution {

/// Taps that are one accumulator apart, so that each vector loaded serves them all:
///
///     sum[v] += weights[m] * samples[offset + (v + m) * step]     for m below count
template <class Real>
struct TapGroup {
  static constexpr int most = 4;
  index_t offset;
  int count;
  Real weights[most];
};

/// Blocks of vectors that lie side by side. A block's vectors follow each other along a row, or lie one below the
/// other.
template <class Real>
struct Sweep {
  std::span<const TapGroup<Real>> groups;
  const Real* samples;
  index_t step;  ///< From one of a block's vectors to the next.
  Real* out;
  index_t out_step;
  index_t blocks;
  index_t advance;  ///< From one block to the next.
  bool add;         ///< To what `out` holds.
};

template <class Real, int Bytes, int Vectors>
class Sweeper {
 public:
  static void run(const Sweep<Real>& sweep) {
    const index_t step = sweep.step;
    const index_t out_step = sweep.out_step;
    for (index_t block = 0; block < sweep.blocks; ++block) {
      const Real* const samples = sweep.samples + block * sweep.advance;
      Real* const out = sweep.out + block * sweep.advance;
      Vector sums[Vectors];
#pragma GCC unroll 16
      for (int v = 0; v < Vectors; ++v) {
        // The sums run long enough for the processor's own prefetching to stop.
        __builtin_prefetch(samples + v * step + blocks_ahead * sweep.advance);
        __builtin_prefetch(out + v * out_step + blocks_ahead * sweep.advance);
        sums[v] = Vector(0);
      }
      for (const TapGroup<Real>& group : sweep.groups) {
        if (group.count == 4) add_group<4>(sums, group, samples, step);
        if (group.count == 3) add_group<3>(sums, group, samples, step);
        if (group.count == 2) add_group<2>(sums, group, samples, step);
        if (group.count == 1) add_group<1>(sums, group, samples, step);
      }
      const bool add = sweep.add;
#pragma GCC unroll 16
      for (int v = 0; v < Vectors; ++v) {
        Real* const to = out + v * out_step;
        (add ? Vector::load(to) + sums[v] : sums[v]).store(to);
      }
    }
  }

 private:
  using Vector = Lanes<Real, Bytes>;
  static constexpr index_t blocks_ahead = 4;

  template <int Count>
  static WEFT_INLINE void add_group(Vector (&sums)[Vectors], const TapGroup<Real>& group, const Real* samples,
                                    index_t step) {
    samples += group.offset;
#pragma GCC unroll 20
    for (int at = 0; at < Vectors + Count - 1; ++at, samples += step) {
      const Vector loaded = Vector::load(samples);
#pragma GCC unroll 4
      for (int m = 0; m < Count; ++m) {
        if (at - m >= 0 && at - m < Vectors) sums[at - m].add_product(group.weights[m], loaded);
      }
    }
  }
};

/// The loops for this processor: one whose sums take half of the registers, and one for what that leaves over.
template <class Real>
struct SweepLoops {
  static constexpr int few = 2;
  int lanes = 16 / sizeof(Real);
  int many = 8;
  void (*run_many)(const Sweep<Real>&) = Multiversioned<Sweeper<Real, 16, 8>::run>::baseline;
  void (*run_few)(const Sweep<Real>&) = Multiversioned<Sweeper<Real, 16, few>::run>::baseline;

  SweepLoops() {
#ifdef __x86_64__
    if (host_isa() == Isa::avx2) {
      lanes = 32 / sizeof(Real);
      run_many = Multiversioned<Sweeper<Real, 32, 8>::run>::avx2;
      run_few = Multiversioned<Sweeper<Real, 32, few>::run>::avx2;
    } else if (host_isa() == Isa::avx512) {
      lanes = 64 / sizeof(Real);
      many = 16;
      run_many = Multiversioned<Sweeper<Real, 64, 16>::run>::avx512;
      run_few = Multiversioned<Sweeper<Real, 64, few>::run>::avx512;
    }
#endif
  }
};

}  // namespace weft::detail::convolution
