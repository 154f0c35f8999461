/// @file
/// A block FFT, a change to each bin, and the opposite transform, without leaving the chip.
///
/// The way out is the block FFT's own. The way back runs the same passes backwards, as a decimation in time, so the
/// bins are never put in order, and the passes on either side of the change are one visit to the registers.
///
/// The reader and the writer are as for `block_fft`, and the change is `middle.row(row)(k, bin)`.
#pragma once

#include "kernels/fft/block_fft.hpp"

namespace weft::detail {

WEFT_INLINE int round_trip_steps(const BlockFft& plan) { return 2 * plan.last_pass() + 1; }

/// One thread's share of one step. The steps need a barrier between them and nothing else. The plan's `reads_across`
/// and `writes_across` must be equal.
template <class Real, class Reader, class Middle, class Writer>
WEFT_INLINE void round_trip_step(const BlockFft& plan, int step, int thread, AlignedComplex<Real>* shared,
                                 RowRange rows, const Reader& reader, const Middle& middle, const Writer& writer) {
  const int turn = plan.last_pass();
  const int pass_index = lesser(step, 2 * turn - step);
  if (plan.is_matrix(pass_index)) return matrix_pass(plan, thread, shared, rows.last - rows.first, step > turn);
  const ThreadPlace mine = plan.thread_place(0, thread);
  const index_t row = rows.first + mine.row;
  if (thread >= plan.threads() || row >= rows.last) return;
  const BlockFftPass& pass = plan.passes[pass_index];
  const Real sign = plan.inverse ? -1 : 1;
  const auto* twiddles = static_cast<const AlignedComplex<Real>*>(plan.twiddles);
  WEFT_NO_UNROLL
  for (int index = mine.butterfly; index < pass.butterflies; index += plan.threads_per_row.value) {
    ButterflyRegisters<Real> registers{};
    const unsigned count = pass.values_of(index);
    if (step == 0) registers.read(reader.row(row), index, pass.butterflies, count, sign);
    const ButterflyPlace place =
        pass.copies ? plan.copy_place(pass_index, index) : plan.butterfly_place(pass_index, index);
    AlignedComplex<Real>* const slots = shared + (mine.row * plan.row_pitch + place.position);
    // Two rounds at the turn and one elsewhere, in a loop so that the butterflies are compiled once.
    WEFT_NO_UNROLL
    for (bool turned = false;; turned = true) {
      const bool turning = step == turn && !turned;
      const bool first = step == 0 || turned;
      const bool last = turning || step == 2 * turn;
      if (pass.copies) {
        registers.copy(pass, count, first, last, slots);
      } else {
        registers.transform(pass, first, last, slots, twiddles + (pass.first_twiddle + place.twiddle),
                            step >= turn && !turning);
      }
      if (!turning) break;
      registers.change(middle.row(row), index, pass.butterflies, count, sign, -sign);
    }
    if (step == 2 * turn) registers.write(writer.row(row), index, pass.butterflies, count, -sign);
  }
}

#if WEFT_GPU_COMPILER

/// As `block_fft`, with the change in the middle. Neither direction is scaled.
template <class Real, class Reader, class Middle, class Writer>
WEFT_DEVICE void round_trip(const BlockFft& plan, AlignedComplex<Real>* shared, RowRange rows, const Reader& reader,
                            const Middle& middle, const Writer& writer) {
  WEFT_NO_UNROLL
  for (int step = 0; step < round_trip_steps(plan); ++step) {
    if (step > 0) __syncthreads();
    round_trip_step(plan, step, static_cast<int>(threadIdx.x), shared, rows, reader, middle, writer);
  }
}

#endif

}  // namespace weft::detail
