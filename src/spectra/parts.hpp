/// @file
/// `welch` of segments that are too long for a block.
///
/// One kernel reads the samples and does a radix-16 pass, which leaves 16 parts of each segment. The transform of part
/// p is the bins `p + 16 k`, so the mean powers are those of a `welch` with shorter segments, and no bin is stored.
#pragma once

#include "kernels/fft/butterfly.hpp"
#include "kernels/math/phasor.hpp"
#include "spectra/chunk.hpp"

namespace weft::detail::spectra {

inline constexpr int part_count = max_fft_radix;

/// A thread takes the same place in each part of a unit.
template <class Real>
struct SplitSegments {
  WeightedChunk<Real> weighted;
  Divider<std::uint64_t> length;  ///< Of a part.
  AlignedComplex<Real>* parts;    ///< `[signal][part][unit][place]`

  WEFT_INLINE void operator()(index_t index) const {
    const auto row = static_cast<index_t>(length.quotient(index));
    const auto step = static_cast<unsigned>(length.divisor);
    const auto place = static_cast<unsigned>(index - row * step);
    Complex<Real> values[part_count];
    weighted.load(values, row, place, step);
    butterfly<part_count>(values);
    const index_t part_pitch = weighted.chunk.units * step;
    AlignedComplex<Real>* const to = parts + (index + row / weighted.chunk.units * (part_count - 1) * part_pitch);
    const Real turns_each = -1 / static_cast<Real>(weighted.chunk.job.points);
    WEFT_UNROLL
    for (int p = 0; p < part_count; ++p) {
      const Real turns = static_cast<Real>(place * p) * turns_each;
      to[p * part_pitch] = {values[p] * phasor_of_turns(turns - math::nearest_whole(turns))};
    }
  }
};

/// Adds a chunk's powers to the sums of those before it.
template <class Real>
struct JoinParts {
  Chunk<Real> chunk;
  const Real* means;  ///< `[signal][bin]`, for all the bins of a complex transform.
  PartialSums sums;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t signal = index / sums.width;
    const index_t k = index - signal * sums.width;
    const Real* const row = means + signal * chunk.job.points;
    const Real mean = chunk.paired ? (row[k] + row[k == 0 ? 0 : chunk.job.points - k]) / 2 : row[k];
    sums.data[index] = (chunk.first_unit > 0 ? sums.data[index] : 0) + static_cast<double>(chunk.units) * mean;
  }
};

}  // namespace weft::detail::spectra
