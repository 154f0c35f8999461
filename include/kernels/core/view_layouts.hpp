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

/// Axis k of the result is axis `axes[k]` of `layout`.
Layout permuted(const char* function, const Layout& layout, const Dims& axes);

/// Reversed along each axis whose bit is set.
Layout flipped(const Layout& layout, unsigned axes);

/// `wanted` with its -1, if it has one, replaced so that it has as many elements as `shape`.
Dims reshaped_shape(const Dims& shape, Dims wanted);

/// Gives `reshaped` the strides that walk `layout`'s elements in row-major order, if there are any.
bool try_reshape(const Layout& layout, Layout& reshaped);

}  // namespace weft::detail
