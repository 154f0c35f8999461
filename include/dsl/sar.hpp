/// @file
/// Synthetic-aperture radar images by backprojection.
#pragma once

#include <type_traits>

#include "dsl/evaluate.hpp"
#include "dsl/transform.hpp"
#include "kernels/math/complex.hpp"
#include "kernels/sar/backproject.hpp"

namespace weft {
namespace detail {

template <class Sample>
struct Backprojection {
  using value_type = Sample;
  static constexpr int rank = 2;
  Shape<2> shape;
  PixelGrid grid;
  SarParams params;
  double common_range;

  template <class Run, class... Inputs>
  void run(Run& evaluation, const Tensor<Sample, 2>& out, const Inputs&... inputs) const {
    form(evaluation, out, false, inputs...);
  }

  template <class Run, class... Inputs>
  void accumulate(Run& evaluation, const Tensor<Sample, 2>& out, const Inputs&... inputs) const {
    form(evaluation, out, true, inputs...);
  }

  /// `Ranges` is empty when the reference range is a number, which then needs no memory.
  template <class Run, class Profiles, class Positions, class... Ranges>
  void form(Run& evaluation, const Tensor<Sample, 2>& out, bool add, const Profiles& profiles,
            const Positions& positions, const Ranges&... ranges) const {
    const auto samples = materialize<Sample>(evaluation, profiles, "range profiles");
    const auto antennas = materialize<double>(evaluation, positions, "antenna positions");
    const auto start = [&](const RawTensor& references = {}) {
      sar::backproject(evaluation, {raw(out), raw(samples), raw(antennas), references, common_range}, grid, params,
                       add);
    };
    start(raw(materialize<double>(evaluation, ranges, "reference ranges"))...);
  }
};

}  // namespace detail

/// Backprojects range profiles onto a grid of pixels. The image is `cf64` for `cf64` profiles, and otherwise `cf32`.
///
/// For the pixel at v, with profiles S, antenna positions a, reference ranges r and the speed of light c:
///
///     R = |v - a[p]| - r[p]     b = R / bin_step + zero_bin     i = floor(b)     w = b - i
///     image(v) = sum of ((1 - w) S[p, i] + w S[p, i + 1]) exp(phase_sign 4 pi j center_frequency R / c)
///
/// The sum is over the pulses p with `0 <= b < bins - 1`. `assign(image, image + sar_bp(...))` needs no temporary.
///
/// @param profiles          Complex, pulses x bins.
/// @param positions         Real, pulses x 3, in metres.
/// @param reference_ranges  In metres: a number, or a real expression with one value or one per pulse.
/// @param grid              Where the pixels lie.
/// @param params            The carrier, the bins' ranges and the precision.
/// @ingroup transforms
template <Expression Profiles, Expression Positions, class Ranges>
  requires Expression<Ranges> || std::is_arithmetic_v<Ranges>
auto sar_bp(const Profiles& profiles, const Positions& positions, const Ranges& reference_ranges, const PixelGrid& grid,
            const SarParams& params) {
  using Stored = std::remove_cv_t<typename Profiles::value_type>;
  using Op = detail::Backprojection<std::conditional_t<std::is_same_v<Stored, cf64>, cf64, cf32>>;
  static_assert(Profiles::rank == 2 && detail::is_complex<Stored>, "weft: sar_bp needs complex profiles of rank 2");
  static_assert(Positions::rank == 2 && std::is_convertible_v<typename Positions::value_type, double>,
                "weft: sar_bp needs real positions of rank 2");
  const Shape<2> shape{grid.rows, grid.columns};
  if constexpr (std::is_arithmetic_v<Ranges>) {
    detail::sar::check(profiles.shape(), positions.shape(), {}, grid, params);
    return detail::transform(Op{shape, grid, params, static_cast<double>(reference_ranges)}, profiles, positions);
  } else {
    static_assert(Ranges::rank <= 1 && std::is_convertible_v<typename Ranges::value_type, double>,
                  "weft: sar_bp needs real reference ranges of rank 0 or 1");
    detail::sar::check(profiles.shape(), positions.shape(), reference_ranges.shape(), grid, params);
    return detail::transform(Op{shape, grid, params, 0.0}, profiles, positions, reference_ranges);
  }
}

}  // namespace weft
