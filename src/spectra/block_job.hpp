/// @file
/// How the rows of a block FFT share out a job's segments.
#pragma once

#include "kernels/fft/chirp.hpp"
#include "spectra/sums.hpp"

namespace weft::detail::spectra {

/// The most powers that are added in the job's own precision before they join a sum in double.
inline constexpr int steps_per_round = 128;

/// The most threads in a block that stores its bins, in float with radices that the compiler knows.
inline constexpr int storing_threads = 1024;

/// The samples `first + k * step` of a transform of `Count * step` points.
template <unsigned Count, class Real>
WEFT_DEVICE void load_frame(Complex<Real> (&to)[Count], bool complex, const Frame<Real>& of, unsigned first,
                            unsigned step) {
  const auto each = [&](const auto& sample_at) __attribute__((always_inline)) {
    WEFT_UNROLL
    for (unsigned k = 0; k < Count; ++k) to[k] = sample_at(k * step);
  };
  if (of.count < Count * step) return each([&](unsigned n) { return of[first + n]; });
  if (complex) {
    const MemorySource<Complex<Real>> whole{
        hoisted(reinterpret_cast<Complex<Real>*>(const_cast<Real*>(of.real)) + first)};
    return each([&](unsigned n) { return whole.load(n); });
  }
  const Real* const real = hoisted(of.real + first);
  const Real* const imaginary = hoisted(of.imaginary + first);
  each([&](unsigned n) { return Complex<Real>(real[n], of.imaginary_count > 0 ? imaginary[n] : 0); });
}

template <unsigned Count>
WEFT_DEVICE cf32 sum_of(const cf32 (&samples)[Count]) {
  cf32 halves[2] = {samples[0], samples[1]};
  WEFT_UNROLL
  for (unsigned k = 2; k < Count; ++k) halves[k % 2] += samples[k];
  return halves[0] + halves[1];
}

/// What one row of one block works on.
struct Task {
  index_t signal;
  index_t group;  ///< The segment, unless the function is `welch`.
};

/// Each row of each block has a task. For `stft` and `spectrogram` that is one segment. For `welch` it is every
/// `groups`th segment, or pair of real ones, so that neighbouring rows find their overlap in the cache.
template <class Real>
struct BlockJob {
  Job<Real> job;
  BlockFft plan;
  Divider<std::uint64_t> groups;  ///< Tasks for each signal.
  index_t steps;                  ///< In one task.
  PartialSums sums;               ///< With no rows if each task finishes its signal.
  index_t first_block;
  int shared_rows;   ///< At the end of a block, whose segments the next block transforms again. See `stores`.
  ChirpFft chirp{};  ///< If that transforms the rows, `plan` only says how they share a block.

  WEFT_INLINE int own_rows() const { return plan.rows.value - shared_rows; }
  WEFT_DEVICE index_t task_number(int row) const { return (first_block + blockIdx.x) * own_rows() + row; }

  /// Whether this block stores the complex bin at `address`, which its `row` computed for `segment`.
  ///
  /// Writing part of a sector of memory costs as much as several whole ones, and each bin's segments start anywhere in
  /// a sector. So where blocks share a sector's worth of rows, it all comes from the block that owns its first segment.
  WEFT_DEVICE bool stores(const Real* address, int row, index_t segment) const {
    const auto place = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) / sizeof(Complex<Real>);
    const int owner = row - lesser<int>(place & shared_rows, static_cast<int>(lesser<index_t>(segment, shared_rows)));
    return static_cast<unsigned>(owner) < static_cast<unsigned>(own_rows());
  }

  WEFT_DEVICE Task task(int row) const {
    const auto signal = static_cast<index_t>(groups.quotient(task_number(row)));
    return {signal, task_number(row) - signal * static_cast<index_t>(groups.divisor)};
  }

  /// The rows of this block that have a task.
  WEFT_DEVICE int busy_rows() const {
    return static_cast<int>(lesser<index_t>(plan.rows.value, job.signals() * groups.divisor - task_number(0)));
  }

  WEFT_DEVICE Frame<Real> averaged_frame(const Real* signal, index_t group, index_t step) const {
    const index_t unit = group + step * static_cast<index_t>(groups.divisor);
    return job.frame(signal, job.complex ? unit : 2 * unit, !job.complex);
  }

  /// Hands on the `powers` that a row has gathered in the round that began at `step`. The row's threads share the bins.
  WEFT_DEVICE void end_round(int row, const Real* powers, index_t step, int member, int members) const {
    const auto points = static_cast<int>(job.points);
    double* const partial = sums.data + (sums.rows > 0 ? task_number(row) * job.bins : 0);
    const Column<Real> column = job.column(task(row).signal);
    for (int k = member; k < job.bins; k += members) {
      const Real power = job.complex ? powers[k] : (powers[k] + powers[k == 0 ? 0 : points - k]) / 2;
      if (sums.rows == 0) {
        job.store_mean(column, k, power);
      } else {
        partial[k] = step > 0 ? partial[k] + power : power;
      }
    }
  }
};

}  // namespace weft::detail::spectra
