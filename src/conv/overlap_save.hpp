/// @file
/// Convolution along one axis by overlap-save: each block of samples is transformed, multiplied by the spectrum of the
/// taps, and transformed back.
///
///     block j:   | overlap |       hop       |       the first `overlap` results wrap round, and are dropped
///     block j+1:                   | overlap |       hop       |
///
/// With real taps, two blocks of a real signal share a transform, as its real and imaginary parts.
#pragma once

#include "kernels/conv/problem.hpp"

namespace weft::detail::convolution {

/// How each row's outputs are cut up.
struct Blocks {
  index_t length = 0;   ///< Of a transform: a power of two.
  index_t overlap = 0;  ///< At least the taps less one.
  index_t first = 0;    ///< As in `Problem`.
  index_t outputs = 0;
  index_t transforms = 0;  ///< In a row.
  int per_transform = 1;   ///< Blocks.

  WEFT_INLINE index_t hop() const { return length - overlap; }
  WEFT_INLINE index_t first_output(index_t transform) const { return transform * per_transform * hop(); }
  WEFT_INLINE index_t end_output(index_t transform) const { return lesser(first_output(transform + 1), outputs); }
  WEFT_INLINE index_t first_sample(index_t transform) const { return first + first_output(transform) - overlap; }
};

/// On a GPU, a transform that does not fit on chip is split into `2^part_bits` parts.
inline constexpr int part_bits = 4;

struct OverlapSavePlan {
  Blocks blocks;
  index_t rows = 0;
  index_t sharing_taps = 0;    ///< The transforms come in runs of this many that have the same taps.
  bool in_lanes = false;       ///< On the host, whether each lane of a vector takes a transform.
  bool on_chip = false;        ///< On a GPU, whether a block of threads does a whole round trip.
  bool parts_on_chip = false;  ///< The same for a part of a longer transform.
  double nanoseconds = 0;      ///< An estimate for float on one core of a Zen 5, or on an H100.
};

/// The quickest block length for a problem in floating point.
OverlapSavePlan plan_overlap_save(const Evaluation& evaluation, const Problem& problem);

void run_overlap_save(const Evaluation& evaluation, const Problem& problem);

/// The ways to run a plan. `spectra` is like the taps, with the scaled transform of each row. Where a GPU splits
/// a transform, the bins of each part are together.
void overlap_save_on_host(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                          const RawTensor& spectra);
void overlap_save_in_lanes(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                           const RawTensor& spectra);
void overlap_save_on_gpu(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                         const RawTensor& spectra);

}  // namespace weft::detail::convolution
