/// @file
/// Synthetic-aperture radar images by backprojection.
#pragma once

#include <type_traits>

#include "dsl/evaluate.hpp"
#include "dsl/transform.hpp"
#include "kernels/math/complex.hpp"
#include "kernels/sar/backproject.hpp"

namespace weft {

/// The two antennas of a collection. `bistatic` makes it.
/// @ingroup radar
template <Expression Transmitters, Expression Receivers>
struct Bistatic {
  Transmitters transmitters;  ///< Pulses x 3.
  Receivers receivers;        ///< Pulses x 3.
};

/// Positions for `sar_bp` when the echo is received elsewhere. A range is then half the path from one to the other.
/// @ingroup radar
template <Expression Transmitters, Expression Receivers>
Bistatic<Transmitters, Receivers> bistatic(const Transmitters& transmitters, const Receivers& receivers) {
  return {transmitters, receivers};
}

/// A grid with a height for each pixel. `terrain` makes it.
/// @ingroup radar
template <Expression Heights>
struct Terrain {
  PixelGrid grid;   ///< The pixels at height 0.
  Heights heights;  ///< Rows x columns.
  Vec3 up;          ///< What a height of 1 adds to a position.
};

/// Pixels for `sar_bp` that follow the ground: pixel (i, j) of the grid moves by `heights(i, j) * up`.
/// @ingroup radar
template <Expression Heights>
Terrain<Heights> terrain(const PixelGrid& grid, const Heights& heights, const Vec3& up = {0, 0, 1}) {
  return {grid, heights, up};
}

namespace detail::sar {

/// Its inputs are the profiles and then one expression for each of `roles`.
template <class Sample>
struct Backprojection {
  using value_type = Sample;
  static constexpr int rank = 2;
  Shape<2> shape;
  Request request;
  Role roles[role_count];

  template <class Run, class... Inputs>
  void run(Run& evaluation, const Tensor<Sample, 2>& out, const Inputs&... inputs) const {
    form(evaluation, out, false, inputs...);
  }

  template <class Run, class... Inputs>
  void accumulate(Run& evaluation, const Tensor<Sample, 2>& out, const Inputs&... inputs) const {
    form(evaluation, out, true, inputs...);
  }

  template <class Run, class Profiles, class... Geometry>
  void form(Run& evaluation, const Tensor<Sample, 2>& out, bool add, const Profiles& profiles,
            const Geometry&... geometry) const {
    const auto samples = materialize<Sample>(evaluation, profiles, "range profiles");
    Operands operands{raw(out), raw(samples)};
    start(evaluation, operands, add, roles, geometry...);
  }

  /// Each level of the recursion keeps one tensor alive.
  template <class Run, class First, class... Rest>
  void start(Run& evaluation, Operands& operands, bool add, const Role* role, const First& first,
             const Rest&... rest) const {
    constexpr const char* purposes[] = {"antenna positions", "receiver positions", "reference ranges", "pixels"};
    const auto tensor = materialize<double>(evaluation, first, purposes[*role]);
    operands.geometry[*role] = raw(tensor);
    if constexpr (sizeof...(rest) == 0) {
      backproject(evaluation, request, operands, add);
    } else {
      start(evaluation, operands, add, role + 1, rest...);
    }
  }
};

template <class E, int Lowest, int Highest = Lowest>
concept RealOfRank =
    Expression<E> && std::is_convertible_v<typename E::value_type, double> && (E::rank >= Lowest && E::rank <= Highest);

/// Sorts the arguments of `sar_bp` into a request and expressions. Each step passes those that it finds to `next`.
class Arguments {
 public:
  explicit Arguments(const SarParams& params) : request_{params} {}

  template <class Positions, class Next>
  auto antennas(const Positions& positions, const Next& next) {
    static_assert(RealOfRank<Positions, 2>, "weft: sar_bp needs real positions of rank 2");
    take(positions_role, positions);
    return next(positions);
  }

  template <class Transmitters, class Receivers, class Next>
  auto antennas(const Bistatic<Transmitters, Receivers>& pair, const Next& next) {
    static_assert(RealOfRank<Transmitters, 2> && RealOfRank<Receivers, 2>,
                  "weft: sar_bp needs real positions of rank 2");
    request_.bistatic = true;
    take(positions_role, pair.transmitters);
    take(receivers_role, pair.receivers);
    return next(pair.transmitters, pair.receivers);
  }

  template <class Ranges, class Next>
  auto ranges(const Ranges& values, const Next& next) {
    if constexpr (std::is_arithmetic_v<Ranges>) {
      request_.common_range = static_cast<double>(values);
      return next();
    } else {
      static_assert(RealOfRank<Ranges, 0, 1>, "weft: sar_bp needs real reference ranges of rank 0 or 1");
      request_.has_ranges = true;
      take(ranges_role, values);
      return next(values);
    }
  }

  template <class Next>
  auto pixels(const PixelGrid& grid, const Next& next) {
    request_.grid = grid;
    return next();
  }

  template <class Heights, class Next>
  auto pixels(const Terrain<Heights>& ground, const Next& next) {
    static_assert(RealOfRank<Heights, 2>, "weft: sar_bp needs real heights of rank 2");
    request_.grid = ground.grid;
    request_.up = ground.up;
    request_.placement = Placement::heights;
    take(pixels_role, ground.heights);
    return next(ground.heights);
  }

  template <class Points, class Next>
  auto pixels(const Points& points, const Next& next) {
    static_assert(RealOfRank<Points, 3>, "weft: sar_bp needs a PixelGrid, a terrain or real pixel positions of rank 3");
    request_.grid.rows = points.shape()[0];
    request_.grid.columns = points.shape()[1];
    request_.placement = Placement::points;
    take(pixels_role, points);
    return next(points);
  }

  template <class Sample>
  Backprojection<Sample> checked(const Dims& profiles) const {
    check(request_, profiles, shapes_);
    return {
        Shape<2>{request_.grid.rows, request_.grid.columns}, request_, {roles_[0], roles_[1], roles_[2], roles_[3]}};
  }

 private:
  template <class E>
  void take(Role role, const E& x) {
    roles_[count_++] = role;
    shapes_[role] = x.shape();
  }

  Request request_;
  Dims shapes_[role_count] = {};
  Role roles_[role_count] = {};
  int count_ = 0;
};

}  // namespace detail::sar

/// Backprojects range profiles onto pixels. The image is `cf64` for `cf64` profiles, and otherwise `cf32`.
///
/// For the pixel at v, with profiles S, antenna positions a, reference ranges r and the speed of light c:
///
///     R = |v - a[p]| - r[p]     b = R / bin_step + zero_bin     i = floor(b)     w = b - i
///     image(v) = sum of ((1 - w) S[p, i] + w S[p, i + 1]) exp(phase_sign 4 pi j center_frequency R / c)
///
/// The sum is over the pulses p with `0 <= b < bins - 1`. `assign(image, image + sar_bp(...))` needs no temporary.
///
/// @param profiles          Complex, pulses x bins.
/// @param positions         Real, pulses x 3, in metres; or `bistatic(transmitters, receivers)`, for which
///                          `|v - a[p]|` is the mean of the two distances.
/// @param reference_ranges  In metres: a number, or a real expression with one value or one per pulse.
/// @param pixels            A `PixelGrid`, a `terrain`, or real positions of shape rows x columns x 3.
/// @param params            The carrier, the bins' ranges and the precision.
/// @ingroup radar
template <Expression Profiles, class Positions, class Ranges, class Pixels = PixelGrid>
auto sar_bp(const Profiles& profiles, const Positions& positions, const Ranges& reference_ranges, const Pixels& pixels,
            const SarParams& params) {
  using Stored = std::remove_cv_t<typename Profiles::value_type>;
  using Sample = std::conditional_t<std::is_same_v<Stored, cf64>, cf64, cf32>;
  static_assert(Profiles::rank == 2 && detail::is_complex<Stored>, "weft: sar_bp needs complex profiles of rank 2");
  detail::sar::Arguments arguments(params);
  return arguments.antennas(positions, [&](const auto&... antennas) {
    return arguments.ranges(reference_ranges, [&](const auto&... ranges) {
      return arguments.pixels(pixels, [&](const auto&... places) {
        return detail::transform(arguments.checked<Sample>(profiles.shape()), profiles, antennas..., ranges...,
                                 places...);
      });
    });
  });
}

}  // namespace weft
