/// @file
/// The error bounds that decide how far from an antenna each approximation of the range may be used.
#pragma once

#include "kernels/math/real.hpp"

namespace weft::detail::sar {

/// The distances from antenna to tile beyond which each `RangeMethod` is accurate.
struct MethodLimits {
  double quadratic, cubic, series;

  /// Those that leave only the exact method.
  static WEFT_INLINE MethodLimits never() { return {__builtin_inf(), __builtin_inf(), __builtin_inf()}; }
};

/// For a tile at distance r, with t = radius / r <= 1/8, a method of order n is off by at most `factor * r * t^n`.
struct ErrorTerm {
  float factor;
  float order;
  float rounding_radii;  ///< The 1 / t at which that is the rounding of r itself.
};

struct Accuracy {
  double tolerance;  ///< In metres.
  ErrorTerm quadratic, cubic, series;
  double curve_rounding;  ///< The relative error of the range's curved part, radius^2 / 2r, where that is a float.
  double largest_fitted;  ///< The radius beyond which a tile has only the exact method,
  double largest_tile;    ///< and that beyond which its pixels cannot be counted from its centre at all.

  /// Finds where each method is within the tolerance, or within the rounding of the range itself.
  WEFT_INLINE MethodLimits limits(double radius) const {
    if (!(radius <= largest_fitted)) return MethodLimits::never();
    const auto tolerances = static_cast<float>(tolerance > 0 ? radius / tolerance : __builtin_inf());
    const double flat_enough = curve_rounding > 0 ? curve_rounding * radius * radius / (2 * tolerance) : 0.0;
    const auto nearest = [&](const ErrorTerm& term) {
      const float radii = lesser(math::pow(term.factor * tolerances, 1 / (term.order - 1)), term.rounding_radii);
      return greater(radius * static_cast<double>(greater(radii, 8.0F)), flat_enough);
    };
    return {nearest(quadratic), nearest(cubic), nearest(series)};
  }
};

}  // namespace weft::detail::sar
