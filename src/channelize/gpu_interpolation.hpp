/// @file
/// The synthesis bank's filter on a GPU, over the rows' inverse DFTs u.
///
/// Samples a period of lcm(M, D) apart read the same column of u with the same taps, in rows K = period / D apart. So a
/// thread takes a run of such samples, and each of the K interleaved sets of rows is one `Strand`.
#pragma once

#include <numeric>

#include "kernels/channelize/gpu_plan.hpp"
#include "kernels/channelize/synthesis.hpp"

namespace weft::detail {

/// A short input never meets the others.
inline index_t used_taps(const SynthesisProblem& problem) {
  return lesser(problem.bank.taps, problem.rows() * problem.bank.decimation);
}

template <class Real>
struct Interpolation {
  /// Odd, so that runs of a few columns do not meet in the same banks of shared memory.
  static constexpr int run_length = long_run_rows(sizeof(Real)) - 1;

  const Real* taps;
  int tap_parts;
  index_t tap_stride;
  int least_taps;     ///< Of a phase, which is a sample's place among the D of its row.
  int longer_phases;  ///< The first phases have one more.
  Count channels;
  Count decimation;
  index_t period;
  Count sets;  ///< K.
  int rotation;
  index_t rows;
  Complex<Real>* out;
  index_t out_stride;
  Loops<index_t> batch;
  Steps<index_t> out_steps;

  /// `loops` are over the batch, with the result first.
  Interpolation(const SynthesisProblem& problem, const BatchLoops& loops)
      : taps(reinterpret_cast<const Real*>(problem.taps.first())),
        tap_parts(problem.complex_taps ? 2 : 1),
        tap_stride(problem.taps.layout.strides[0] * tap_parts),
        least_taps(static_cast<int>(used_taps(problem) / problem.bank.decimation)),
        longer_phases(static_cast<int>(used_taps(problem) % problem.bank.decimation)),
        channels(static_cast<int>(problem.bank.channels)),
        decimation(static_cast<int>(problem.bank.decimation)),
        period(std::lcm(problem.bank.channels, problem.bank.decimation)),
        sets(static_cast<int>(period / problem.bank.decimation)),
        rotation(static_cast<int>(problem.rotation(0))),
        rows(problem.rows()),
        out(reinterpret_cast<Complex<Real>*>(problem.out.first())),
        out_stride(problem.out.layout.strides[problem.out.layout.rank() - 1]),
        batch(loops.loops),
        out_steps(loops.steps[0]) {}

  /// The most earlier rows that reach a row's samples.
  WEFT_INLINE int halo() const { return least_taps - (longer_phases > 0 ? 0 : 1); }

  /// The rows from one run to the next.
  WEFT_INLINE int run_rows() const { return run_length * sets.value; }

  index_t runs_per_member() const { return ceil_div<index_t>(rows, run_rows()); }

  /// Stores the run from sample `first` on. The window's origin is its row and column of u, whose rows are `pitch`
  /// apart.
  template <class Window>
  WEFT_DEVICE void run(const Window& window, int pitch, index_t member, index_t first, int phase) const {
    Complex<Real> sums[run_length] = {};
    const int tap_rows = least_taps + (phase < longer_phases ? 1 : 0);
    // The taps' imaginary parts come first.
    WEFT_NO_UNROLL
    for (int part = tap_parts - 1;; --part) {
      Window set = window;
      WEFT_NO_UNROLL
      for (int back = 0; back < lesser(sets.value, tap_rows); ++back, set.origin -= pitch) {
        const Real* const first_tap = taps + ((phase + back * decimation.value) * tap_stride + part);
        Strand<Complex<Real>, run_length, Window>(set, 0, first_tap, period * tap_stride)
            .add_to(sums, sets.quotient(tap_rows - 1 - back) + 1);
      }
      if (part == 0) break;
      WEFT_UNROLL
      for (auto& sum : sums) sum = {-sum.im, sum.re};
    }
    auto* const start = out + (offsets_at<1>(batch, &out_steps, member)[0] + first * out_stride);
    StridedCursor cursor(reinterpret_cast<AlignedComplex<Real>*>(start), period * out_stride);
    const index_t remaining = rows * decimation.value - first;
    WEFT_UNROLL
    for (int i = 0; i < run_length; ++i) {
      AlignedComplex<Real>& sample = cursor.next();
      if (i * period < remaining) sample = {sums[i] * static_cast<Real>(decimation.value)};
    }
  }
};

}  // namespace weft::detail
