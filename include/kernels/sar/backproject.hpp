/// @file
/// The parameters of radar backprojection, and the entry to its compiled kernels.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft {

/// A position or a displacement, in metres, in any Cartesian frame.
/// @ingroup radar
struct Vec3 {
  double x = 0;  ///< The first coordinate.
  double y = 0;  ///< The second coordinate.
  double z = 0;  ///< The third coordinate.
};

/// Evenly spaced pixels on any plane: pixel (i, j) lies at `origin + i * row_step + j * column_step`.
/// @ingroup radar
struct PixelGrid {
  index_t rows = 0;     ///< The image's first extent.
  index_t columns = 0;  ///< The image's second extent.
  Vec3 origin;          ///< The position of pixel (0, 0).
  Vec3 row_step;        ///< From one row to the next.
  Vec3 column_step;     ///< From one column to the next.
};

/// The arithmetic that `sar_bp` uses.
/// @ingroup radar
enum class SarPrecision : std::uint8_t {
  automatic,   ///< `no_double` on a GPU whose double arithmetic is slow, and otherwise `mixed`.
  mixed,       ///< Ranges in double, samples and phases in float: a signal-to-error ratio of 97 dB or better.
  no_double,   ///< Double for each tile and pulse, but only float for each pixel: 95 dB or better.
  all_double,  ///< Everything in double: 130 dB or better. `cf64` profiles always get this.
};

/// What `sar_bp` needs to know about the radar and its range profiles.
/// @ingroup radar
struct SarParams {
  double center_frequency = 0;                       ///< The carrier, in hertz.
  double bin_step = 0;                               ///< The range from one bin to the next, in metres. Positive.
  double zero_bin = __builtin_nan("");               ///< The bin of the reference range. NaN means `floor(bins / 2)`.
  int phase_sign = 1;                                ///< The sign of the exponent in `sar_bp`'s formula: +1 or -1.
  SarPrecision precision = SarPrecision::automatic;  ///< The arithmetic.
};

namespace detail::sar {

/// What gives the pixels' positions.
enum class Placement : std::uint8_t { grid, heights, points };

/// All of a call but its tensors.
struct Request {
  SarParams params;
  PixelGrid grid{};  ///< Only its extents count for `Placement::points`.
  Vec3 up{};         ///< What a height of 1 adds to a position.
  Placement placement = Placement::grid;
  bool bistatic = false;
  bool has_ranges = false;
  double common_range = 0;  ///< The reference range, when it is one number.
};

/// The tensors of `double` that a call can have, in the order of its arguments.
enum Role : std::uint8_t { positions_role, receivers_role, ranges_role, pixels_role, role_count };

/// The tensors of one call, with any strides. `image` overlaps none of the others.
struct Operands {
  RawTensor image;                   ///< rows x columns, of the profiles' type.
  RawTensor profiles;                ///< pulses x bins, `cf32` or `cf64`.
  RawTensor geometry[role_count]{};  ///< Those that the request names.
};

/// Throws unless the shapes fit together and the numbers make sense.
void check(const Request& request, const Dims& profiles, const Dims (&geometry)[role_count]);

/// Forms the image, or adds it to what `operands.image` holds. The arguments have passed `check`.
void backproject(const Evaluation& evaluation, const Request& request, const Operands& operands, bool accumulate);

}  // namespace detail::sar
}  // namespace weft
