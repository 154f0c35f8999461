/// @file
/// Local maxima, as in `scipy.signal.find_peaks`.
#pragma once

#include "dsl/executors.hpp"
#include "kernels/math/floating.hpp"

namespace weft {

/// The values that a property of a peak may have: a least one, or `{least, greatest}`. By default there is no
/// condition.
/// @ingroup signals
struct PeakBounds {
  bool given = false;                          ///< Whether there is a condition.
  double least = -detail::infinity<double>;    ///< The least value that passes.
  double greatest = detail::infinity<double>;  ///< The greatest value that passes.

  PeakBounds() = default;

  /// From one or two numbers, which may be infinite.
  template <detail::Ordered Low, detail::Ordered High = double>
  PeakBounds(Low low, High high = detail::infinity<double>)
      : given(true), least(static_cast<double>(low)), greatest(static_cast<double>(high)) {}

  /// Whether the value passes.
  WEFT_INLINE bool admit(double value) const { return !given || (value >= least && value <= greatest); }
};

/// The conditions of `find_peaks`, with SciPy's names. Lengths are in samples.
/// @ingroup signals
struct PeakOptions {
  PeakBounds height = {};        ///< The peak's value.
  PeakBounds threshold = {};     ///< How far it stands above each of its two neighbouring samples.
  double distance = 1;           ///< Of peaks that are closer than this, the highest stays, and of equals the last.
  PeakBounds prominence = {};    ///< How far it stands above the higher of its two bases.
  PeakBounds width = {};         ///< Its width, `rel_height` times its prominence below its top.
  index_t wlen = 0;              ///< The window around a peak that holds its bases, or 0 for the whole signal.
  double rel_height = 0.5;       ///< See `width`.
  PeakBounds plateau_size = {};  ///< The length of its flat top.
};

/// What `find_peaks` returns, in the executor's memory. Properties that no condition needed are empty.
/// @ingroup signals
struct Peaks {
  Tensor<index_t, 1> indices;      ///< The peaks, in order. A flat top counts at its middle, rounded down.
  Tensor<double, 1> prominences;   ///< With a condition on `prominence` or `width`.
  Tensor<index_t, 1> left_bases;   ///< Likewise: the lowest point between each peak and a higher one to its left.
  Tensor<index_t, 1> right_bases;  ///< Likewise, to its right.
  Tensor<double, 1> widths;        ///< With a condition on `width`.
};

namespace detail {

/// Throws for options that are out of range.
void check_peak_options(const PeakOptions& options);

/// `x` is a vector of floats or doubles.
Peaks peaks_of(const Evaluation& evaluation, const RawTensor& x, const PeakOptions& options);

}  // namespace detail

/// The samples or flat runs of a real vector that are higher than both neighbours, and meet the conditions:
/// `find_peaks(gpu, x, {.height = 0.5, .distance = 20})`.
///
/// It runs at once, since the number of peaks depends on the data. It takes O(n log n) time at worst.
/// @ingroup signals
template <class Run, Expression E>
Peaks find_peaks(const Executor<Run>& executor, const E& x, const PeakOptions& options = {}) {
  using T = typename E::value_type;
  static_assert(E::rank == 1 && !detail::is_complex<T>, "weft: find_peaks needs a real vector; take abs() or slice()");
  using Real = detail::Either<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;
  detail::check_peak_options(options);
  Run evaluation = executor.start("find_peaks");
  return detail::peaks_of(evaluation, detail::raw(detail::materialize<Real>(evaluation, x, "the signal")), options);
}

}  // namespace weft
