/// @file
/// The elementwise steps of searching in a table, for the host or the GPU.
#pragma once

#include "kernels/sort/algorithms.hpp"
#include "sort/search.hpp"

namespace weft::detail::sorting {

/// The last of `count` ordered points that is not above `x`, or -1.
WEFT_INLINE index_t interval_of(const Guide& guide, const double* points, index_t count, double x) {
  return guide.search(count, x, [&](index_t i) { return points[i] <= x; }) - 1;
}

struct FillGuide {
  static constexpr const char* name = "guide to the table";
  const void* table;
  Format format;
  index_t length;
  Guide guide;

  WEFT_INLINE void operator()(index_t cell) const {
    const Cells cells = Cells::over(format, table, length);
    if (cell == 0) *guide.cells = cells;
    guide.starts[cell] = static_cast<std::uint32_t>(
        count_before(length, [&](index_t i) { return cells.of(format.value(table, i)) < cell; }));
  }
};

struct SearchSorted {
  static constexpr const char* name = "binary search";
  const void* sorted;
  index_t length;
  const void* values;
  Format format;
  index_t* out;
  bool after_ties;
  Guide guide;

  WEFT_INLINE void operator()(index_t i) const {
    out[i] = format.bytes == 8 ? place_of<std::uint64_t>(i) : place_of<std::uint32_t>(i);
  }

  template <class Key>
  WEFT_INLINE index_t place_of(index_t i) const {
    const Key bits = format.load<Key>(values, i);
    const Key key = format.tied_key(bits);
    if (key == 0 && !after_ties) return 0;
    const Key highest = after_ties ? key : key - 1;
    return guide.search(length, format.to_double(bits),
                        [&](index_t k) { return format.tied_key(format.load<Key>(sorted, k)) <= highest; });
  }
};

struct Interpolate {
  static constexpr const char* name = "linear interpolation";
  const void* in;
  Format format;
  const double* xp;
  const double* fp;
  index_t points;
  Beyond left;
  Beyond right;
  double* out;
  Guide guide;

  WEFT_INLINE void operator()(index_t i) const {
    const double x = format.value(in, i);
    out[i] = at(x, interval_of(guide, xp, points, x));
  }

  WEFT_INLINE double at(double x, index_t interval) const {
    const index_t last = points - 1;
    if (x > xp[last]) return right.given ? right.value : fp[last];
    if (x < xp[0]) return left.given ? left.value : fp[0];
    if (std::isnan(x) && points > 1) return x;
    const index_t j = greater<index_t>(interval, 0);
    if (j == last || xp[j] == x) return fp[j];
    const double slope = (fp[j + 1] - fp[j]) / (xp[j + 1] - xp[j]);
    // An infinite point spoils the line from one end, but perhaps not from the other.
    const double from_left = slope * (x - xp[j]) + fp[j];
    if (!std::isnan(from_left)) return from_left;
    const double from_right = slope * (x - xp[j + 1]) + fp[j + 1];
    return std::isnan(from_right) && fp[j] == fp[j + 1] ? fp[j] : from_right;
  }
};

struct SpaceEdges {
  static constexpr const char* name = "edges of even bins";
  EvenBins bins;
  Format data_format;
  double* edges;

  WEFT_INLINE void operator()(index_t i) const {
    // The product is rounded by itself, as in NumPy. A compiler may fuse a plain one with the sum.
    const double offset = ::fma(static_cast<double>(i), (bins.high - bins.low) / static_cast<double>(bins.count), 0.0);
    const double edge = i == bins.count ? bins.high : offset + bins.low;
    edges[i] = data_format.infinity == 0 ? edge : data_format.to_double(data_format.from_double(edge));
  }
};

/// Elements to be counted in the bins between ordered edges.
struct Binning {
  const void* in;
  Format format;
  index_t size;
  const void* bounds;  ///< The edges, as doubles or else as integers of `format`.
  bool whole_edges;
  index_t bins;
  double bins_per_unit;  ///< For a first guess. It is 0 if the bins are not even.
  index_t* counts;
  Guide guide;
  index_t step = 1;  ///< Between the elements of `in`. The host takes only 1.

  /// The bin of an element, or -1 if it has none, as the GPU finds it. The last bin includes its upper edge.
  WEFT_INLINE index_t bin_of(std::uint64_t bits) const {
    return whole_edges ? bin_of_key(format.tied_key(bits)) : bin_of_value(format.to_double(bits));
  }

  WEFT_INLINE index_t bin_of_key(std::uint64_t key) const {
    const auto edge = [&](index_t k) { return format.tied_key(format.load(bounds, k)); };
    return key > edge(bins) ? -1 : count_before(bins, [&](index_t k) { return edge(k) <= key; }) - 1;
  }

  WEFT_INLINE index_t bin_of_value(double x) const {
    const auto* const edges = static_cast<const double*>(bounds);
    if (!(x >= edges[0] && x <= edges[bins])) return -1;
    if (bins_per_unit == 0) return interval_of(guide, edges, bins, x);
    const double estimate = (x - edges[0]) * bins_per_unit;
    const index_t guess = estimate < static_cast<double>(bins) ? static_cast<index_t>(estimate) : bins - 1;
    return edges[guess] <= x && x < edges[guess + 1] ? guess : interval_of(guide, edges, bins, x);
  }
};

}  // namespace weft::detail::sorting
