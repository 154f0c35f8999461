/// @file
/// The elementwise steps of sorting and searching. Each is called once for each index, on the host or on the GPU.
#pragma once

#include <cmath>

#include "kernels/core/divider.hpp"
#include "kernels/sort/algorithms.hpp"

namespace weft::detail::sorting {

/// How many of the first `count` indices are `before`, which must hold for a prefix of them.
template <class Before>
WEFT_INLINE index_t count_before(index_t count, const Before& before) {
  if (count == 0) return 0;
  // The steps do not depend on the data, so the host has no branch to mispredict and a warp stays together.
  index_t first = 0;
  for (; count > 1; count -= count / 2) first += before(first + count / 2) ? count / 2 : 0;
  return first + (before(first) ? 1 : 0);
}

/// The last of `count` ordered points that is not above `x`, or -1.
WEFT_INLINE index_t interval_of(const double* points, index_t count, double x) {
  return count_before(count, [&](index_t i) { return points[i] <= x; }) - 1;
}

/// Dense rows, each to be sorted into `out`.
struct Rows {
  const void* in;
  void* out;
  Format format;
  index_t count;
  index_t length;
  bool indices;  ///< Whether `out` takes the columns that the elements come from, and not the elements.

  WEFT_INLINE index_t size() const { return count * length; }

  template <class Key>
  WEFT_INLINE Key key_of(Key bits) const {
    return indices ? format.tied_key(bits) : format.exact_key(bits);
  }

  template <class Key>
  WEFT_INLINE void store(index_t i, Key key, std::uint32_t column) const {
    if (indices) {
      static_cast<index_t*>(out)[i] = column;
    } else {
      format.store(out, i, format.bits_of(key));
    }
  }
};

/// A percentile or the median of each sorted row, by NumPy's formulas.
struct PickPercentile {
  static constexpr const char* name = "percentiles of sorted rows";
  const void* sorted;
  Format format;
  void* out;
  Format out_format;
  index_t length;
  index_t below;  ///< The result lies `weight` of the way from this column to the next.
  double weight;
  bool median;

  WEFT_INLINE void operator()(index_t row) const {
    out_format.store(out, row, out_format.from_double(length == 0 ? double{NAN} : of_row(row * length)));
  }

  WEFT_INLINE double of_row(index_t first) const {
    const double last = format.value(sorted, first + length - 1);
    if (std::isnan(last)) return last;
    const double a = format.value(sorted, first + below);
    const double b = format.value(sorted, first + lesser(below + 1, length - 1));
    if (!median) return weight < 0.5 ? a + (b - a) * weight : b - (b - a) * (1 - weight);
    if (weight == 0) return a;
    return std::isinf(a + b) ? a / 2 + b / 2 : (a + b) / 2;
  }
};

struct MarkDistinct {
  static constexpr const char* name = "mark the first of equal elements";
  const void* sorted;
  Format format;
  bool* marks;

  WEFT_INLINE void operator()(index_t i) const {
    marks[i] = i == 0 || format.tied_key(format.load(sorted, i)) != format.tied_key(format.load(sorted, i - 1));
  }
};

struct GatherAt {
  static constexpr const char* name = "gather";
  const void* in;
  Format format;
  const index_t* positions;
  void* out;

  WEFT_INLINE void operator()(index_t i) const { format.store(out, i, format.load(in, positions[i])); }
};

/// Moves the innermost index out of each row-major position.
struct SplitIndex {
  static constexpr const char* name = "split positions into indices";
  index_t* positions;
  index_t* indices;
  Divider<std::uint64_t> extent;

  WEFT_INLINE void operator()(index_t i) const {
    const auto position = static_cast<std::uint64_t>(positions[i]);
    const std::uint64_t outer = extent.quotient(position);
    positions[i] = static_cast<index_t>(outer);
    indices[i] = static_cast<index_t>(position - outer * extent.divisor);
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

  WEFT_INLINE void operator()(index_t i) const {
    out[i] = format.bytes == 8 ? place_of<std::uint64_t>(i) : place_of<std::uint32_t>(i);
  }

  template <class Key>
  WEFT_INLINE index_t place_of(index_t i) const {
    const Key key = format.tied_key(format.load<Key>(values, i));
    if (key == 0 && !after_ties) return 0;
    const Key highest = after_ties ? key : key - 1;
    return count_before(length, [&](index_t k) { return format.tied_key(format.load<Key>(sorted, k)) <= highest; });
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

  WEFT_INLINE void operator()(index_t i) const { out[i] = at(format.value(in, i)); }

  WEFT_INLINE double at(double x) const {
    const index_t last = points - 1;
    if (x > xp[last]) return right.given ? right.value : fp[last];
    if (x < xp[0]) return left.given ? left.value : fp[0];
    if (std::isnan(x) && points > 1) return x;
    const index_t j = greater<index_t>(interval_of(xp, points, x), 0);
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

  /// The bin of an element, or -1 if it has none. The last bin includes its upper edge.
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
    const double estimate = (x - edges[0]) * bins_per_unit;
    const index_t guess = estimate < static_cast<double>(bins) ? static_cast<index_t>(estimate) : bins - 1;
    return edges[guess] <= x && x < edges[guess + 1] ? guess : interval_of(edges, bins, x);
  }
};

}  // namespace weft::detail::sorting
