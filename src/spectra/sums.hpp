/// @file
/// Adding up partial sums in double, in a fixed order, on either executor.
#pragma once

#include "gpu/for_each.hpp"
#include "spectra/job.hpp"

namespace weft::detail::spectra {

/// The most terms that one thread adds.
inline constexpr index_t fan_in = 32;

/// `rows` x `groups` x `width` doubles.
struct PartialSums {
  double* data;
  index_t rows;
  index_t groups;
  index_t width;

  WEFT_INLINE double* at(index_t row, index_t group) const { return data + (row * groups + group) * width; }
};

/// Partial sums and their memory.
struct HeldSums : PartialSums {
  Handle<Buffer> buffer;

  HeldSums(const Evaluation& evaluation, const Shape<3>& shape)
      : PartialSums{nullptr, shape[0], shape[1], shape[2]},
        buffer(evaluation.temporary(shape, sizeof(double), "partial sums")) {
    data = static_cast<double*>(buffer->data());
  }
};

/// Adds groups in place: the first `kept` of them take in the others.
struct FoldGroups {
  PartialSums sums;
  index_t groups;  ///< That are still to be added.
  index_t kept;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t row = index / (kept * sums.width);
    double* const first = sums.at(row, 0) + (index - row * kept * sums.width);
    const double* const end = sums.at(row, groups);
    double total = 0;
    for (index_t offset = 0; offset < end - first; offset += kept * sums.width) total += first[offset];
    *first = total;
  }
};

/// Adds groups until at most `most_groups` are left, and says how many are.
inline index_t fold_groups(const Evaluation& evaluation, const PartialSums& sums, index_t most_groups) {
  index_t groups = sums.groups;
  while (groups > most_groups) {
    const FoldGroups fold{sums, groups, ceil_div(groups, fan_in)};
    for_each_index(evaluation, "adding partial sums", sums.rows * fold.kept * sums.width, fold);
    groups = fold.kept;
  }
  return groups;
}

/// Sums with so few groups left that one thread can finish each column.
struct FoldedSums {
  PartialSums sums;
  index_t groups;

  FoldedSums(const Evaluation& evaluation, const PartialSums& partial, index_t most_groups = 2 * fan_in)
      : sums(partial), groups(fold_groups(evaluation, partial, most_groups)) {}

  WEFT_INLINE double operator()(index_t row, index_t column) const {
    double total = 0;
    for (index_t group = 0; group < groups; ++group) total += sums.at(row, group)[column];
    return total;
  }
};

template <class Real>
struct StoreMeans {
  Job<Real> job;
  FoldedSums totals;
  index_t first_signal;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t row = index / job.bins;
    const auto k = static_cast<unsigned>(index - row * job.bins);
    job.store_mean(job.column(first_signal + row), k, totals(row, k));
  }
};

/// Finishes `welch` for the signals from `first_signal` on, whose powers are the rows of `sums`.
template <class Real>
void store_means(const Evaluation& evaluation, const Job<Real>& job, const PartialSums& sums,
                 index_t first_signal = 0) {
  const StoreMeans<Real> store{job, FoldedSums(evaluation, sums), first_signal};
  for_each_index(evaluation, "storing the means", sums.rows * job.bins, store);
}

}  // namespace weft::detail::spectra
