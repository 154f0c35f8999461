/// @file
/// Which steps surround the Fourier transform in each type of cosine transform, whoever runs them.
#pragma once

#include "analysis/cosine_steps.hpp"
#include "kernels/fft/problem.hpp"

namespace weft::detail::analysis {

/// The two sides of the Fourier transform, which may be the same memory.
template <class Real>
struct CosineBuffers {
  Real* samples;
  index_t samples_pitch;
  Complex<Real>* bins;
  index_t bins_pitch;
};

/// A `Runner` has `in_rows(length, step)`, which is as `run_in_rows`, and `in_runs(step)` for a `RotateType4`.
template <class Real>
struct CosineRecipe {
  int type;
  index_t n;
  Real radians;  ///< These three are as in `CosineRows`,
  Real scale;
  Real end_scale;
  Complex<Real> mirror;  ///< and these two as in `RotateType4`.
  Divider<std::uint64_t> runs;

  WEFT_INLINE FftKind kind() const {
    return type == 3 ? FftKind::real_inverse : type == 4 && n % 2 == 0 ? FftKind::forward : FftKind::real_forward;
  }

  /// Counted as reals, even if the transform is complex.
  WEFT_INLINE index_t samples() const { return type == 1 ? 2 * (n - 1) : n; }
  WEFT_INLINE index_t bins() const { return kind() == FftKind::forward ? n / 2 : samples() / 2 + 1; }

  WEFT_MAY_CALL_HOST_CODE
  template <class Runner>
  WEFT_INLINE void start(const Runner& run, const CosineBuffers<Real>& to, const Real* in) const {
    const auto to_samples = sides(to.samples, to.samples_pitch, in, n, 1);
    if (type == 1) {
      const Mirror<Real> step{to_samples};
      run.in_rows(n - 2, step);
    } else if (type == 3) {
      const StartType3<Real> step{sides(to.bins, to.bins_pitch, in, n, scale)};
      run.in_rows((n - 1) / 2, step);
    } else if (kind() == FftKind::forward) {
      const RotateType4<Real, false> step{to_samples, mirror, runs};
      run.in_runs(step);
    } else {
      const Fold<Real> step{to_samples, type == 4 ? 1 : 0};
      run.in_rows(n / 2, step);
    }
  }

  WEFT_MAY_CALL_HOST_CODE
  template <class Runner>
  WEFT_INLINE void finish(const Runner& run, Real* out, const CosineBuffers<Real>& from) const {
    const auto from_bins = sides(out, n, from.bins, from.bins_pitch, scale);
    if (type == 1) {
      const RealParts<Real> step{from_bins};
      run.in_rows(n - 2, step);
    } else if (type == 2) {
      const FinishType2<Real> step{from_bins};
      run.in_rows((n - 1) / 2, step);
    } else if (type == 3) {
      const Unfold<Real> step{sides(out, n, from.samples, from.samples_pitch, 1)};
      run.in_rows(n / 2, step);
    } else if (kind() == FftKind::forward) {
      const auto* const parts = reinterpret_cast<const Real*>(from.bins);
      const RotateType4<Real, true> step{sides(out, n, parts, 2 * from.bins_pitch, 2 * scale), mirror, runs};
      run.in_runs(step);
    } else {
      const FinishOddType4<Real> step{from_bins};
      run.in_rows(n / 2, step);
    }
  }

  template <class To, class From>
  WEFT_INLINE CosineRows<Real, To, From> sides(To* to, index_t to_pitch, const From* from, index_t from_pitch,
                                               Real factor) const {
    return {to, to_pitch, from, from_pitch, n, radians, factor, end_scale};
  }
};

}  // namespace weft::detail::analysis
