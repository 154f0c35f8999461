/// @file
/// Some segments of some signals on their way through a GPU's memory, and their trends.
#pragma once

#include "spectra/sums.hpp"

namespace weft::detail::spectra {

/// Enough to hide the launches, and the bound on memory unless one segment is longer.
inline constexpr index_t chunk_points = 1 << 24;

/// Its units are numbered as rows. A unit is a segment, or two real ones if they are `paired`.
template <class Real>
struct Chunk {
  Job<Real> job;
  index_t first_signal;
  index_t signals;
  index_t first_unit;
  index_t units;  ///< Of each signal.
  bool paired;

  /// The first chunk of a job, which is as large as any.
  static Chunk first_of(const Job<Real>& job, bool paired) {
    const index_t most_rows = greater<index_t>(chunk_points / job.points, 1);
    Chunk chunk{job, 0, 0, 0, 0, paired};
    chunk.units = lesser(chunk.all_units(), most_rows);
    chunk.signals = lesser(job.signals(), most_rows / chunk.units);
    return chunk;
  }

  /// Calls `visit(chunk, ends_signals)` for this chunk and all that follow. An explanation shows one.
  template <class Visit>
  void for_each(const Evaluation& evaluation, const Visit& visit) const {
    for (index_t signal = 0; signal < (evaluation.dry() ? 1 : job.signals()); signal += signals) {
      for (index_t unit = 0; unit < (evaluation.dry() ? 1 : all_units()); unit += units) {
        const Chunk chunk{
            job, signal, lesser(signals, job.signals() - signal), unit, lesser(units, all_units() - unit), paired};
        visit(chunk, evaluation.dry() || unit + units >= all_units());
      }
    }
  }

  index_t all_units() const { return ceil_div<index_t>(job.segments, paired ? 2 : 1); }
  index_t rows() const { return signals * units; }

  WEFT_INLINE Frame<Real> frame(index_t row) const {
    return job.frame(job.signal_at(first_signal + row / units), (first_unit + row % units) * (paired ? 2 : 1), paired);
  }
};

template <class Real>
struct SumMoments {
  Chunk<Real> chunk;
  PartialSums sums;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t row = index / sums.groups;
    const auto group = static_cast<int>(index - row * sums.groups);
    const auto moments = chunk.job.moments(chunk.frame(row), group, static_cast<int>(sums.groups));
    double* const to = sums.at(row, group);
    to[0] = moments.sum.re, to[1] = moments.sum.im, to[2] = moments.tilt.re, to[3] = moments.tilt.im;
  }
};

/// A chunk's segments without their trends, and times the window.
template <class Real>
struct WeightedChunk {
  Chunk<Real> chunk;
  PartialSums moments;  ///< Folded into their first group.

  static HeldSums room_for(const Evaluation& evaluation, const Chunk<Real>& chunk) {
    const index_t rows = chunk.job.detrend == Detrend::none ? 0 : chunk.rows();
    return {evaluation, {rows, ceil_div(chunk.job.length, 2 * fan_in), 4}};
  }

  WeightedChunk(const Evaluation& evaluation, const Chunk<Real>& given, const PartialSums& room)
      : chunk(given), moments(room) {
    if (chunk.job.detrend == Detrend::none) return;
    moments.rows = chunk.rows();
    const SumMoments<Real> sum{chunk, moments};
    for_each_index(evaluation, "summing each segment", moments.rows * moments.groups, sum);
    fold_groups(evaluation, moments, 1);
  }

  /// The points `first + k * step` of a row. The last one stands in for any past the end.
  template <unsigned Count>
  WEFT_INLINE void load(Complex<Real> (&to)[Count], index_t row, unsigned first, unsigned step) const {
    const Job<Real>& job = chunk.job;
    const Frame<Real> frame = chunk.frame(row);
    Trend<Complex<Real>> trend{};
    if (job.detrend != Detrend::none) {
      const auto* const totals = reinterpret_cast<const cf64*>(moments.at(row, 0));
      const Moments<Complex<Real>> sums{Complex<Real>(totals[0]), Complex<Real>(totals[1])};
      trend = job.trend(sums);
    }
    WEFT_UNROLL
    for (unsigned k = 0; k < Count; ++k) {
      const unsigned n = lesser(first + k * step, static_cast<unsigned>(job.points) - 1);
      to[k] = (frame[n] - trend.at(job.place(static_cast<int>(n)))) * job.window[n];
    }
  }
};

}  // namespace weft::detail::spectra
