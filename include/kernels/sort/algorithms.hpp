/// @file
/// Sorting and searching as `src/sort` compiles them: for either executor, any strides and any real element type.
#pragma once

#include <span>

#include "kernels/core/evaluation.hpp"
#include "kernels/sort/format.hpp"

namespace weft::detail::sorting {

/// A tensor with the format of its elements.
struct Numbers {
  RawTensor tensor;
  Format format;
};

/// A vector whose length depended on the data.
struct Found {
  Handle<Buffer> buffer;
  index_t count = 0;
};

/// The longest axis of `argsort`, which carries its indices in 32 bits.
inline constexpr index_t max_argsort_length = 0xFFFFFFFF;

/// Stores the elements in order along `axis`, or with `indices` the places that they come from.
void sort(const Evaluation& evaluation, const RawTensor& out, const Numbers& in, int axis, bool indices);

/// Stores each of `percents` in turn, or the median if there are none, over the axes whose bits are set.
void percentiles(const Evaluation& evaluation, const Numbers& out, const Numbers& in, unsigned axes,
                 std::span<const double> percents);

Found unique(const Evaluation& evaluation, const Numbers& in);

/// Fills `indices`, which has a place for each axis, with those of the true elements of `mask`.
void nonzero(const Evaluation& evaluation, const RawTensor& mask, Found* indices);

/// `sorted` has the format of `values`.
void searchsorted(const Evaluation& evaluation, const RawTensor& out, const RawTensor& sorted, const Numbers& values,
                  bool after_ties);

/// What `interp` gives outside its points: a number, or else the nearest point's value.
struct Beyond {
  bool given = false;
  double value = 0;
};

/// `out`, `xp` and `fp` hold doubles.
void interp(const Evaluation& evaluation, const RawTensor& out, const Numbers& x, const RawTensor& xp,
            const RawTensor& fp, Beyond left, Beyond right);

/// Bins of one width.
struct EvenBins {
  index_t count;
  double low;
  double high;
};

/// Widens a range of one point as NumPy does. Throws for no bins, or a range that is reversed or not finite.
EvenBins checked_bins(index_t count, double low, double high);

/// Returns the edges as doubles, which have been rounded to the precision of floating-point data.
Handle<Buffer> histogram(const Evaluation& evaluation, const RawTensor& counts, const Numbers& in,
                         const EvenBins& bins);

/// `edges` holds doubles, or integers of the input's format. Throws unless they are in order.
void histogram(const Evaluation& evaluation, const RawTensor& counts, const Numbers& in, const Numbers& edges);

}  // namespace weft::detail::sorting
