/// @file
/// The affine views, as functions from layout to layout. Each throws for bad arguments.
#pragma once

#include <span>

#include "kernels/core/layout.hpp"

namespace weft::detail {

/// One argument of `slice`.
struct Subscript {
  enum class Kind : std::uint8_t { index, range, new_axis };
  static constexpr index_t open = INT64_MIN;  ///< A range's bound that is left out.

  Kind kind;
  index_t start = open;
  index_t stop = open;
  index_t step = 1;
};

Layout sliced(const Layout& layout, std::span<const Subscript> subscripts);

/// `sliced` with one range, for an axis that has been checked.
Layout sliced_along(const Layout& layout, int axis, const Subscript& range);

/// Without `axes`, whose extents must be 1.
Layout squeezed(const Layout& layout, const Dims& axes);

/// With axes of extent 1 that are numbered `axes` in the result.
Layout expanded(const char* function, const Layout& layout, const Dims& axes);

/// Without the two axes, and with a last one along their diagonal.
Layout diagonal_of(const Layout& layout, index_t offset, index_t axis1, index_t axis2);

/// Each of `axes` counts windows, `hop` apart, and a new last axis runs through them.
Layout windowed(const Layout& layout, const Dims& lengths, const Dims& axes, index_t hop);

/// Throws unless `0 <= phase < factor`.
void check_phase(const char* function, index_t factor, index_t phase);

/// Axis k of the result is axis `axes[k]` of `layout`.
Layout permuted(const char* function, const Layout& layout, const Dims& axes);

/// Reversed along each axis whose bit is set.
Layout flipped(const Layout& layout, unsigned axes);

/// `wanted` with its -1, if it has one, replaced so that it has as many elements as `shape`.
Dims reshaped_shape(const Dims& shape, Dims wanted);

/// Gives `reshaped` the strides that walk `layout`'s elements in row-major order, if there are any.
bool try_reshape(const Layout& layout, Layout& reshaped);

}  // namespace weft::detail
