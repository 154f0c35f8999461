/// @file
/// The parallel steps of `find_peaks`. No thread's work grows faster than log n.
#pragma once

#include "analysis/steps.hpp"
#include "dsl/peaks.hpp"
#include "kernels/math/real.hpp"

namespace weft::detail::analysis {

/// Marks the samples that may be the first of a peak's top, and the last sample of every flat run. So the mark after
/// the start of a flat top is its end.
template <class Real>
struct MarkEdges {
  static constexpr const char* name = "mark the edges of tops";
  const Real* x;
  index_t size;
  Real least;  ///< The bounds on the height, which may have been rounded outwards.
  Real greatest;
  bool* marks;

  WEFT_INLINE void operator()(index_t group) const {
    bool edges[Lanes::count];
    Lanes::for_elements(group, size - 2, [&](index_t lane, index_t i) {
      const Real before = x[i];
      const Real here = x[i + 1];
      const Real after = x[i + 2];
      const bool starts = (before < here) & (here >= after);
      const bool ends = (before == here) & (here != after);
      edges[lane] = (starts | ends) & (here >= least) & (here <= greatest);
    });
    Lanes::for_elements(group, size - 2, [&](index_t lane, index_t i) { marks[i] = edges[lane]; });
  }
};

/// Finds the middle of each top, and applies the conditions that need only its neighbours.
template <class Real>
struct LocatePeaks {
  static constexpr const char* name = "locate peaks";
  const Real* x;
  const index_t* edges;  ///< Counted from sample 1.
  index_t count;
  PeakOptions options;
  index_t* peaks;
  bool* keep;

  WEFT_INLINE void operator()(index_t k) const {
    const index_t first = edges[k] + 1;
    const Real top = x[first];
    const index_t last = x[first + 1] == top && k + 1 < count ? edges[k + 1] + 1 : first;
    const index_t peak = first + (last - first) / 2;
    const double height = top;
    peaks[k] = peak;
    keep[k] = x[first - 1] < top && x[last + 1] < top && options.height.admit(height) &&
              options.plateau_size.admit(static_cast<double>(last - first + 1)) &&
              options.threshold.admit(height - x[peak - 1]) && options.threshold.admit(height - x[peak + 1]);
  }
};

struct KeepAll {
  static constexpr const char* name = "mark every peak";
  bool* keep;

  WEFT_INLINE void operator()(index_t k) const { keep[k] = true; }
};

/// A peak that is the highest within `distance` stays whatever else does, so its neighbours can be dropped at once.
template <class Real>
struct DropOvershadowed {
  static constexpr const char* name = "drop the neighbours of the highest peaks";
  static constexpr index_t most_neighbours = 8192;  ///< On one side. It bounds one thread's work.
  const index_t* peaks;
  const Real* heights;
  index_t count;
  double distance;
  bool* keep;

  WEFT_INLINE void operator()(index_t k) const {
    const auto is_near = [&](index_t j) {
      return j >= 0 && j < count && math::abs(static_cast<double>(peaks[j] - peaks[k])) < distance;
    };
    index_t first = k;
    index_t last = k;
    for (index_t step = 1; step == k - first + 1 || step == last - k + 1; ++step) {
      if (step > most_neighbours) return;
      if (is_near(k - step) && heights[--first] > heights[k]) return;
      if (is_near(k + step) && heights[++last] >= heights[k]) return;
    }
    for (index_t j = first; j <= last; ++j) {
      if (j != k) keep[j] = false;
    }
  }
};

template <class T>
struct Gather {
  static constexpr const char* name = "gather";
  T* to;
  const T* from;
  const index_t* places;

  WEFT_INLINE void operator()(index_t k) const { to[k] = from[places[k]]; }
};

/// The extremes of a block of samples. The greatest is NaN if any sample is.
template <class Real>
struct alignas(2 * sizeof(Real)) Extremes {
  Real least;
  Real greatest;
};

/// A signal, with the extremes of its whole blocks of 16, 256, 4096, ... samples.
template <class Real>
struct Pyramid {
  static constexpr int bits = 4;
  static constexpr int max_levels = 63 / bits;
  const Real* x;
  Extremes<Real>* levels[max_levels + 1];  ///< Level 0 is `x`.

  static WEFT_INLINE index_t span(int level) { return index_t{1} << (bits * level); }

  WEFT_INLINE Extremes<Real> block(int level, index_t number) const {
    if (level == 0) return {x[number], x[number]};
    return levels[level][number];
  }

  /// Offers `pass(extremes, place)` the next `count` samples from `place` in a direction, in blocks where it can.
  /// Returns the first sample that it refuses, or else the one after the last.
  template <class Pass>
  WEFT_INLINE index_t walk(index_t place, int direction, index_t count, const Pass& pass) const {
    // Most walks are short, and are quicker without the blocks.
    for (int step = 0; step < 2 << bits && count > 0; ++step, --count, place += direction) {
      if (!pass(block(0, place), place)) return place;
    }
    int ceiling = max_levels;
    for (int level = 0; count > 0;) {
      const index_t edge = direction > 0 ? place : place + 1;
      if (level < ceiling && (edge & (span(level + 1) - 1)) == 0) ++level;
      while (span(level) > count) --level;
      if (pass(block(level, place >> (bits * level)), place)) {
        place += direction * span(level);
        count -= span(level);
      } else if (level == 0) {
        break;
      } else {
        ceiling = --level;
      }
    }
    return place;
  }

  /// The nearest sample that is not above `level`, or else `limit`.
  WEFT_INLINE index_t descend_to(double level, index_t place, int direction, index_t limit) const {
    return walk(place, direction, (limit - place) * direction,
                [&](Extremes<Real> extremes, index_t /*place*/) { return extremes.least > level; });
  }

  /// The nearest of the lowest samples before a higher one than the peak, up to and including `limit`.
  WEFT_INLINE index_t base_of(index_t peak, int direction, index_t limit) const {
    const Real top = x[peak];
    Real lowest = top;
    index_t start = peak;
    walk(peak, direction, (limit - peak) * direction + 1, [&](Extremes<Real> extremes, index_t place) {
      if (!(extremes.greatest <= top)) return false;
      start = extremes.least < lowest ? place : start;
      lowest = lesser(lowest, extremes.least);
      return true;
    });
    return descend_to(lowest, start, direction, limit);
  }
};

template <class Real>
struct BuildLevel {
  static constexpr const char* name = "extremes of blocks";
  Pyramid<Real> pyramid;
  int level;

  WEFT_INLINE void operator()(index_t number) const {
    constexpr int parts = 1 << Pyramid<Real>::bits;
    Extremes<Real> all{infinity<Real>, -infinity<Real>};
    bool has_nan = false;
    for (int k = 0; k < parts; ++k) {
      const Extremes<Real> part = pyramid.block(level - 1, number * parts + k);
      all = {lesser(all.least, part.least), greater(all.greatest, part.greatest)};
      has_nan |= math::isnan(part.greatest);
    }
    pyramid.levels[level][number] = {all.least, has_nan ? not_a_number<Real> : all.greatest};
  }
};

/// Finds each peak's bases, prominence and perhaps width, and applies the conditions on them.
template <class Real>
struct MeasurePeaks {
  static constexpr const char* name = "measure peaks";
  Pyramid<Real> pyramid;
  index_t size;
  PeakOptions options;
  const index_t* peaks;
  double* prominences;
  index_t* left_bases;
  index_t* right_bases;
  double* widths;
  bool* keep;

  WEFT_INLINE void operator()(index_t k) const {
    const Real* const x = pyramid.x;
    const index_t peak = peaks[k];
    const index_t reach = options.wlen == 0 ? size : lesser(options.wlen / 2, size);
    const index_t left = pyramid.base_of(peak, -1, greater<index_t>(peak - reach, 0));
    const index_t right = pyramid.base_of(peak, 1, lesser(peak + reach, size - 1));
    const double prominence = static_cast<double>(x[peak]) - greater(x[left], x[right]);
    left_bases[k] = left;
    right_bases[k] = right;
    prominences[k] = prominence;
    bool passes = options.prominence.admit(prominence);
    if (passes && options.width.given) {
      const double level = x[peak] - prominence * options.rel_height;
      widths[k] = reach_at(level, peak, -1, left) + reach_at(level, peak, 1, right);
      passes = options.width.admit(widths[k]);
    }
    keep[k] = passes;
  }

  /// How far from the peak the line through the samples falls to `level`, or else how far away the base is.
  WEFT_INLINE double reach_at(double level, index_t peak, int direction, index_t base) const {
    const index_t place = pyramid.descend_to(level, peak, direction, base);
    const double outer = pyramid.x[place];
    const double excess = outer < level ? (level - outer) / (pyramid.x[place - direction] - outer) : 0;
    return static_cast<double>((place - peak) * direction) - excess;
  }
};

}  // namespace weft::detail::analysis
