/// @file
/// The parameters of radar backprojection, and the entry to its compiled kernels.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft {

/// A position or a displacement, in metres, in any Cartesian frame.
struct Vec3 {
  double x = 0;  ///< The first coordinate.
  double y = 0;  ///< The second coordinate.
  double z = 0;  ///< The third coordinate.
};

/// Evenly spaced pixels on any plane: pixel (i, j) lies at `origin + i * row_step + j * column_step`.
struct PixelGrid {
  index_t rows = 0;     ///< The image's first extent.
  index_t columns = 0;  ///< The image's second extent.
  Vec3 origin;          ///< The position of pixel (0, 0).
  Vec3 row_step;        ///< From one row to the next.
  Vec3 column_step;     ///< From one column to the next.
};

/// The arithmetic that `sar_bp` uses.
enum class SarPrecision : std::uint8_t {
  mixed,       ///< Ranges in double, samples and phases in float: a signal-to-error ratio of 97 dB or better.
  all_double,  ///< Everything in double. `cf64` profiles always get this.
};

/// What `sar_bp` needs to know about the radar and its range profiles.
struct SarParams {
  double center_frequency = 0;                   ///< The carrier, in hertz.
  double bin_step = 0;                           ///< The range from one bin to the next, in metres. Positive.
  double zero_bin = __builtin_nan("");           ///< The bin of the reference range. NaN means `floor(bins / 2)`.
  int phase_sign = 1;                            ///< The sign of the exponent in `sar_bp`'s formula: +1 or -1.
  SarPrecision precision = SarPrecision::mixed;  ///< The arithmetic.
};

namespace detail::sar {

/// The tensors of one call, with any strides. `image` overlaps none of the others.
struct Operands {
  RawTensor image;             ///< rows x columns, of the profiles' type.
  RawTensor profiles;          ///< pulses x bins, `cf32` or `cf64`.
  RawTensor positions;         ///< pulses x 3, `double`.
  RawTensor reference_ranges;  ///< One `double` or one per pulse. Null data means zeros.
  double common_range = 0;     ///< Added to every reference range.
};

/// Throws unless the shapes fit together and the numbers make sense.
void check(const Dims& profiles, const Dims& positions, const Dims& reference_ranges, const PixelGrid& grid,
           const SarParams& params);

/// Forms the image, or adds it to what `operands.image` holds. The arguments have passed `check`.
void backproject(const Evaluation& evaluation, const Operands& operands, const PixelGrid& grid, const SarParams& params,
                 bool accumulate);

}  // namespace detail::sar
}  // namespace weft
