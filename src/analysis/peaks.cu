// Applies the conditions of `find_peaks` in SciPy's order, dropping the peaks that fail after each.
#include <vector>

#include "analysis/peak_steps.hpp"
#include "kernels/sort/algorithms.hpp"

namespace weft::detail {
namespace analysis {
namespace {

template <class T>
Tensor<T, 1> vector_for(const Evaluation& evaluation, index_t count) {
  return temporary<T>(evaluation, Shape<1>{count}, "the peaks");
}

Tensor<index_t, 1> places_of(const Evaluation& evaluation, const Tensor<bool, 1>& marks) {
  sorting::Found found;
  sorting::nonzero(evaluation, raw(marks), &found);
  return dense_tensor<index_t, 1>(Shape<1>{found.count}, found.buffer);
}

template <class T>
Tensor<T, 1> gathered(const Evaluation& evaluation, const T* values, const Tensor<index_t, 1>& places) {
  auto result = vector_for<T>(evaluation, places.size());
  const Gather<T> step{result.data(), values, places.data()};
  for_each_index(evaluation, places.size(), step);
  return result;
}

/// Drops the elements that are not marked from each of the vectors that is not empty.
template <class... T>
void keep_marked(const Evaluation& evaluation, const Tensor<bool, 1>& marks, Tensor<T, 1>&... vectors) {
  const auto places = places_of(evaluation, marks);
  if (places.size() == marks.size()) return;
  ((vectors = vectors.size() == 0 ? vectors : gathered(evaluation, vectors.data(), places)), ...);
}

/// Keeps what taking the highest peak that is left, and dropping its neighbours, would keep, but without sorting.
///
/// Only a peak that is the highest so far among the undecided ones can survive. Once the last of those records has no
/// higher peak within reach, it stays, and that decides the others from the right.
template <class Real>
void mark_distant(const index_t* peaks, const Real* heights, index_t count, double distance, bool* keep) {
  const auto apart = [&](index_t left, index_t right) {
    return static_cast<double>(peaks[right] - peaks[left]) >= distance;
  };
  std::vector<index_t> records;
  const auto decide = [&] {
    for (index_t kept = -1; !records.empty(); records.pop_back()) {
      if (kept < 0 || apart(records.back(), kept)) keep[kept = records.back()] = true;
    }
  };
  for (index_t k = 0; k < count; ++k) {
    keep[k] = false;
    if (!records.empty() && apart(records.back(), k)) decide();
    if (records.empty() || heights[k] >= heights[records.back()]) records.push_back(k);
  }
  decide();
}

/// Drops the peaks whose fate is plain, for as long as that pays.
template <class Real>
void thin_in_parallel(const Evaluation& evaluation, double distance, Tensor<index_t, 1>& peaks,
                      Tensor<Real, 1>& heights) {
  constexpr index_t few = 1 << 13;
  for (index_t count = peaks.size(); count > few; count = peaks.size()) {
    const auto keep = vector_for<bool>(evaluation, count);
    const KeepAll reset{keep.data()};
    const DropOvershadowed<Real> drop{peaks.data(), heights.data(), count, distance, keep.data()};
    for_each_index(evaluation, count, reset);
    for_each_index(evaluation, count, drop);
    keep_marked(evaluation, keep, peaks, heights);
    if (peaks.size() > count - count / 8) return;
  }
}

/// One peak's fate may hang on every other's, as along a ramp, so the host has the last word.
template <class Real>
void thin_out(const Evaluation& evaluation, const Real* x, double distance, Tensor<index_t, 1>& peaks) {
  const Host host{1};
  auto heights = gathered(evaluation, x, peaks);
  if (evaluation.on_gpu()) thin_in_parallel(evaluation, distance, peaks, heights);
  const auto keep = vector_for<bool>(evaluation, peaks.size());
  if (evaluation.on_gpu()) {
    const auto marks = host.empty<bool>(peaks.shape());
    const auto fetched = [&]<class T>(const Tensor<T, 1>& vector) {
      auto copy = host.empty<T>(vector.shape());
      transfer(evaluation.context(), evaluation.function(), raw(copy), raw(vector));
      return copy;
    };
    mark_distant(fetched(peaks).data(), fetched(heights).data(), peaks.size(), distance, marks.data());
    transfer(evaluation.context(), evaluation.function(), raw(keep), raw(marks));
  } else {
    mark_distant(peaks.data(), heights.data(), peaks.size(), distance, keep.data());
  }
  keep_marked(evaluation, keep, peaks);
}

template <class Real>
Tensor<index_t, 1> local_maxima(const Evaluation& evaluation, const Real* x, index_t size, const PeakOptions& options) {
  const auto marks = vector_for<bool>(evaluation, greater<index_t>(size - 2, 0));
  // Rounding to the nearest never moves a bound past a sample that meets it.
  const MarkEdges<Real> mark{x, size, static_cast<Real>(options.height.least),
                             static_cast<Real>(options.height.greatest), marks.data()};
  run_in_lanes(evaluation, marks.size(), 1, mark);
  const auto edges = places_of(evaluation, marks);
  auto peaks = vector_for<index_t>(evaluation, edges.size());
  const auto keep = vector_for<bool>(evaluation, edges.size());
  const LocatePeaks<Real> locate{x, edges.data(), edges.size(), options, peaks.data(), keep.data()};
  for_each_index(evaluation, edges.size(), locate);
  keep_marked(evaluation, keep, peaks);
  return peaks;
}

template <class Real>
void measure(const Evaluation& evaluation, const Real* x, index_t size, const PeakOptions& options, Peaks& found) {
  constexpr int bits = Pyramid<Real>::bits;
  const Work<Extremes<Real>> blocks(evaluation, size / ((1 << bits) - 1), "the extremes of blocks");
  BuildLevel<Real> build{{x, {}}, 1};
  Extremes<Real>* next = blocks.data();
  for (index_t count = size >> bits; count > 0; next += count, count >>= bits, ++build.level) {
    build.pyramid.levels[build.level] = next;
    for_each_index(evaluation, count, build);
  }

  const index_t count = found.indices.size();
  found.prominences = vector_for<double>(evaluation, count);
  found.left_bases = vector_for<index_t>(evaluation, count);
  found.right_bases = vector_for<index_t>(evaluation, count);
  found.widths = vector_for<double>(evaluation, options.width.given ? count : 0);
  const auto keep = vector_for<bool>(evaluation, count);
  const MeasurePeaks<Real> step{build.pyramid,
                                size,
                                options,
                                found.indices.data(),
                                found.prominences.data(),
                                found.left_bases.data(),
                                found.right_bases.data(),
                                found.widths.data(),
                                keep.data()};
  for_each_index(evaluation, count, step);
  keep_marked(evaluation, keep, found.indices, found.prominences, found.left_bases, found.right_bases, found.widths);
}

template <class Real>
Peaks find(const Evaluation& evaluation, const Real* x, index_t size, const PeakOptions& options) {
  const auto no_reals = vector_for<double>(evaluation, 0);
  const auto no_places = vector_for<index_t>(evaluation, 0);
  Peaks found{local_maxima(evaluation, x, size, options), no_reals, no_places, no_places, no_reals};
  if (found.indices.size() == 0) return found;
  // Two peaks are always 2 apart.
  if (options.distance > 2) thin_out(evaluation, x, options.distance, found.indices);
  if (options.prominence.given || options.width.given) measure(evaluation, x, size, options, found);
  return found;
}

}  // namespace
}  // namespace analysis

void check_peak_options(const PeakOptions& options) {
  for (const PeakBounds& bounds :
       {options.height, options.threshold, options.prominence, options.width, options.plateau_size}) {
    if (!(bounds.least <= bounds.greatest))
      fail("find_peaks", {"the bounds ", bounds.least, " and ", bounds.greatest, " are not in order"});
  }
  if (!(options.distance >= 1)) fail("find_peaks", {"the distance must be at least 1, not ", options.distance});
  if (options.wlen < 0 || options.wlen == 1) fail("find_peaks", {"wlen must be 0 or at least 2, not ", options.wlen});
  if (!(options.rel_height >= 0)) fail("find_peaks", {"rel_height must be at least 0, not ", options.rel_height});
}

Peaks peaks_of(const Evaluation& evaluation, const RawTensor& x, const PeakOptions& options) {
  const Dense signal(evaluation, x, Access::read);
  if (x.element_size == sizeof(float)) return analysis::find(evaluation, signal.data<float>(), signal.size(), options);
  return analysis::find(evaluation, signal.data<double>(), signal.size(), options);
}

}  // namespace weft::detail
