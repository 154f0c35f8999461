/// @file
/// The channelizer's second stage on the GPU: the DFTs of a tile's rows, in place in shared memory.
///
/// The passes, twiddles and padding are a block FFT's. But a tile has many more rows than that has in a block, so a
/// thread keeps one butterfly's twiddles for several rows. Large prime factors take a matrix pass, or Bluestein's
/// method in a workspace after the tile.
#pragma once

#include "kernels/channelize/gpu_cursors.hpp"
#include "kernels/fft/chirp.hpp"

namespace weft::detail {

/// Enough for the rows of a kernel that keeps its butterflies from tile to tile.
inline constexpr int max_kept_passes = 3;

struct TileTransform {
  /// How a block's threads share one pass.
  struct Team {
    Count lanes;       ///< Threads along a row.
    int row_step = 0;  ///< In shared memory, past the rows that the block takes at once.
  };

  BlockFft fft;
  Team teams[BlockFft::max_passes];
  Count last_butterflies;
  int rows = 0;
  int end = 0;     ///< Of the tile in shared memory.
  ChirpFft chirp;  ///< If it has a length, it replaces the passes, and `fft` describes only the rows' layout.

  /// The passes that are not a matrix pass.
  WEFT_INLINE int register_passes() const { return fft.pass_count - (fft.matrix.groups > 0 ? 1 : 0); }

  /// A butterfly's place in the tile and in the table of twiddles. Threads that are left over start at the end.
  WEFT_INLINE ButterflyPlace start(int pass, int row, int butterfly) const {
    const ButterflyPlace place = fft.butterfly_place(pass, butterfly);
    const int first = row * fft.row_pitch;
    return {first < teams[pass].row_step ? first + place.position : end,
            fft.passes[pass].first_twiddle + place.twiddle};
  }

  /// Where an input is within its row.
  WEFT_INLINE int input_position(int slot) const {
    const BlockFftPass& first = fft.passes[0];
    return slot + first.span.quotient(slot) * (first.stride - first.span.value);
  }

  WEFT_INLINE int output_position(int channel) const {
    const int last = fft.pass_count - 1;
    const int leg = last_butterflies.quotient(channel);
    return fft.butterfly_place(last, channel - leg * last_butterflies.value).position + leg * fft.passes[last].stride;
  }
};

#if WEFT_GPU_COMPILER

/// The same butterfly in several rows.
template <class Real>
struct ButterflyColumn {
  int first;
  int stride;
  int row_step;
  int end;
  bool last;  ///< That pass has no twiddles.
  const AlignedComplex<Real>* twiddles;
  unsigned twiddle_stride;

  template <int Radix>
  WEFT_DEVICE void run() {
    // These primes only ever come last.
    const bool twiddled = !last && Radix != 11 && Radix != 13;
    Complex<Real> powers[Radix] = {};
    if (twiddled) {
      WEFT_UNROLL
      for (int k = 1; k < Radix; ++k) {
        const unsigned index = stored_power_row(k) * twiddle_stride;
        if (is_stored_power(k)) powers[k] = load(twiddles[index]);
      }
    }
    WEFT_NO_UNROLL
    for (; first < end; first += row_step) {
      SharedCursor<AlignedComplex<Real>> from(first, stride);
      Complex<Real> values[Radix] = {};
      WEFT_UNROLL
      for (int k = 0; k < Radix; ++k) values[k] = load(from.next());
      butterfly<Radix>(values);
      if (twiddled) {
        WEFT_UNROLL
        for (int k = 1; k < Radix; ++k) values[k] *= is_stored_power(k) ? powers[k] : powers[k % 4] * powers[k / 4 * 4];
      }
      SharedCursor<AlignedComplex<Real>> to(first, stride);
      WEFT_UNROLL
      for (int k = 0; k < Radix; ++k) to.next() = {values[k]};
    }
  }

  WEFT_DEVICE void run(int radix) {
    if (radix == 8) return run<8>();
    if (radix == 16) return run<16>();
    if (radix == 4) return run<4>();
    // clang-format off
    switch (radix) {
      case 15: return run<15>();
      case 14: return run<14>();
      case 13: return run<13>();
      case 12: return run<12>();
      case 11: return run<11>();
      case 10: return run<10>();
      case 9: return run<9>();
      case 7: return run<7>();
      case 6: return run<6>();
      case 5: return run<5>();
      case 3: return run<3>();
      case 2: return run<2>();
      default: return;
    }
    // clang-format on
  }

  static WEFT_DEVICE Complex<Real> load(AlignedComplex<Real> slot) { return slot.value; }
};

template <class Real>
WEFT_DEVICE void run_butterflies(const TileTransform& transform, int pass_index, ButterflyPlace start) {
  const BlockFft& fft = transform.fft;
  const BlockFftPass& pass = fft.passes[pass_index];
  const auto* twiddles = static_cast<const AlignedComplex<Real>*>(fft.twiddles) + start.twiddle;
  ButterflyColumn<Real> column{start.position,
                               pass.stride,
                               transform.teams[pass_index].row_step,
                               transform.end,
                               pass_index == fft.pass_count - 1,
                               twiddles,
                               static_cast<unsigned>(pass.span.value)};
  column.run(pass.radix.value);
}

/// The matrix pass, if there is one. The threads that share a butterfly all read it before any overwrites it.
template <class Real>
WEFT_DEVICE void run_matrix_pass(const TileTransform& transform) {
  const BlockFft& fft = transform.fft;
  const MatrixPass& matrix = fft.matrix;
  if (matrix.groups == 0) return;
  const int thread = opaque(static_cast<int>(threadIdx.x));  // or its place would hold registers between tiles
  const int group = matrix.lanes.quotient(thread);
  const int lane = thread - group * matrix.lanes.value;
  WEFT_NO_UNROLL
  for (int first = 0; first < transform.rows * matrix.butterflies.value; first += matrix.lanes.value) {
    const ThreadPlace mine = matrix.place(first + lane);
    const bool busy = group < matrix.groups && mine.row < transform.rows;
    auto* const values = shared_memory<AlignedComplex<Real>>() +
                         (mine.row * fft.row_pitch + fft.butterfly_place(fft.pass_count - 1, mine.butterfly).position);
    MatrixButterfly<Real> butterfly{};
    if (busy) butterfly.sum(fft, group, values, 1);
    if (matrix.groups > 1) __syncthreads();
    if (busy) butterfly.store(fft, group, values, 1);
  }
  __syncthreads();
}

/// The rows of a tile, as a reader and as a writer.
template <class Real>
struct TileRows {
  AlignedComplex<Real>* values;
  int pitch;

  WEFT_INLINE TileRows row(index_t number) const { return {values + static_cast<int>(number) * pitch, pitch}; }
  WEFT_INLINE Complex<Real> operator()(unsigned n) const { return AlignedComplex<Real>(values[n]).value; }
  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const { values[k] = {value}; }
};

/// As `transform_tile`, by convolution, for as many rows at a time as the workspace holds.
template <class Real>
WEFT_DEVICE void convolve_tile(const TileTransform& transform) {
  const ChirpFft& chirp = transform.chirp;
  const TileRows<Real> tile{shared_memory<AlignedComplex<Real>>(), transform.fft.row_pitch};
  WEFT_NO_UNROLL
  for (int first = 0; first < transform.rows; first += 1 << chirp.inner.row_bits) {
    const RowRange rows{first, transform.rows};
    const PowerOfTwoPasses<Real, ThisBlock> passes(chirp.inner, tile.values + transform.end, rows);
    chirp_fft(chirp, passes, tile, tile);
  }
  __syncthreads();
}

/// Transforms the tile at the start of shared memory. It ends with a barrier.
template <class Real>
WEFT_DEVICE void transform_tile(const TileTransform& transform) {
  WEFT_NO_UNROLL
  for (int pass = 0; pass < transform.register_passes(); ++pass) {
    const Count lanes = transform.teams[pass].lanes;
    const int row = lanes.quotient(static_cast<int>(threadIdx.x));
    WEFT_NO_UNROLL
    for (int number = static_cast<int>(threadIdx.x) - row * lanes.value;
         number < transform.fft.passes[pass].butterflies; number += lanes.value) {
      run_butterflies<Real>(transform, pass, transform.start(pass, row, number));
    }
    __syncthreads();
  }
  run_matrix_pass<Real>(transform);
}

/// The same for many tiles, when no row has more butterflies than the block has threads: each finds its own once.
class KeptButterflies {
 public:
  WEFT_DEVICE KeptButterflies(const TileTransform& transform, int thread) {
    WEFT_UNROLL
    for (int pass = 0; pass < max_kept_passes; ++pass) {
      const Count lanes = transform.teams[pass].lanes;
      const int row = lanes.quotient(thread);
      if (pass < transform.register_passes()) starts_[pass] = transform.start(pass, row, thread - row * lanes.value);
    }
  }

  template <class Real>
  WEFT_DEVICE void transform_tile(const TileTransform& transform) const {
    WEFT_NO_UNROLL
    for (int pass = 0; pass < transform.register_passes(); ++pass) {
      ButterflyPlace start = starts_[0];
      WEFT_UNROLL
      for (int later = 1; later < max_kept_passes; ++later) {
        if (pass == later) start = starts_[later];
      }
      run_butterflies<Real>(transform, pass, start);
      __syncthreads();
    }
    run_matrix_pass<Real>(transform);
  }

 private:
  ButterflyPlace starts_[max_kept_passes] = {};
};

#endif

}  // namespace weft::detail
