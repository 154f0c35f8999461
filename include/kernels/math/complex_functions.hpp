/// @file
/// Functions of `cf32` and `cf64`, with NumPy's names, branch cuts and signed zeros.
#pragma once

#include "kernels/math/real.hpp"

namespace weft::detail {

/// The reflection i conj(z). It turns an odd hyperbolic function into its circular twin: sin = mirror sinh mirror.
template <class T>
WEFT_INLINE Complex<T> mirror(Complex<T> z) {
  return {z.im, z.re};
}

/// `a || b` with both computed first. A loop that loads a part only after a test does not vectorise.
WEFT_INLINE bool eager_or(bool a, bool b) { return (static_cast<int>(a) | static_cast<int>(b)) != 0; }

/// Whether 1 is negligible beside z.
template <class T>
WEFT_INLINE bool is_far(Complex<T> z) {
  const T far = by_precision<T>(0x1p14F, 0x1p28);
  return eager_or(math::abs(z.re) > far, math::abs(z.im) > far);
}

/// log |z|, for any size of z and without cancellation near the unit circle.
template <class T>
WEFT_INLINE T log_abs(Complex<T> z) {
  const T large = greater(math::abs(z.re), math::abs(z.im));
  const T small = lesser(math::abs(z.im), math::abs(z.re));
  const T step = by_precision<T>(90, 600) * ln2<T>;
  const bool huge = large > by_precision<T>(0x1p50F, 0x1p500);
  const bool tiny = large < by_precision<T>(0x1p-50F, 0x1p-500);
  const T scale = huge ? by_precision<T>(0x1p-90F, 0x1p-600) : tiny ? by_precision<T>(0x1p90F, 0x1p600) : T{1};
  const T square = (large * scale) * (large * scale) + (small * scale) * (small * scale);
  // Near the circle, what the square lost to rounding is divided by it. Three terms of 1 / (1 + excess) are enough.
  const T excess = square - 1;
  const T lost = ((large - 1) * (large + 1) + small * small - excess) * (T{0.5} + excess * (excess / 2 - T{0.5}));
  const T offset = huge ? step : tiny ? -step : math::abs(excess) < T{0.5} ? lost : T{0};
  const T finite = math::log(square) / 2 + offset;
  return math::isinf(z.re) || math::isinf(z.im) ? infinity<T> : finite;
}

/// (a cos y, b sin y) times `extra`, a factor that would have made a and b overflow, with C's special values.
template <class T>
WEFT_INLINE Complex<T> stretched_phasor(T a, T b, T extra, T y) {
  const Complex<T> unit = math::expj(y);
  const auto times = [extra](T size, T part) { return size * part * extra; };
  const bool no_phase = !math::isfinite(y);
  return {no_phase && (a == 0 || math::isinf(a)) ? a : times(a, unit.re), y == 0 ? math::copysign(T{1}, b) * y
                                                                          : no_phase && b == 0 ? b
                                                                                               : times(b, unit.im)};
}

/// The argument to give a real exponential on behalf of a complex one. GCC 12 keeps a `const` one in memory.
template <class T>
struct Growth {
  T x;
  bool halved;  ///< The whole might overflow before the sine or cosine shrinks it.
};

/// A finite size with no phase becomes NaN here, so that its overflow is not taken for a true infinity.
template <class T>
WEFT_INLINE Growth<T> growth_of(Complex<T> z) {
  const bool halved = math::abs(z.re) > by_precision<T>(88, 709);
  const bool no_phase = !math::isfinite(z.im);
  const bool undefined = no_phase && math::isfinite(z.re) && z.re != 0;
  return {z.re * (undefined ? not_a_number<T> : halved ? T{0.5} : T{1}), halved};
}

/// sinh z or cosh z.
template <bool Odd, class T>
WEFT_INLINE Complex<T> hyperbolic(Complex<T> z) {
  auto [x, halved] = growth_of(z);
  const T even = math::cosh(x);
  const T odd = math::sinh(x);
  return stretched_phasor(Odd ? odd : even, Odd ? even : odd, halved ? 2 * even : T{1}, z.im);
}

}  // namespace weft::detail

namespace weft::math {

/// Whether either part is NaN.
template <detail::Real T>
WEFT_INLINE bool isnan(Complex<T> z) {
  return detail::eager_or(isnan(z.re), isnan(z.im));
}

/// Whether either part is infinite.
template <detail::Real T>
WEFT_INLINE bool isinf(Complex<T> z) {
  return detail::eager_or(isinf(z.re), isinf(z.im));
}

/// Whether both parts are finite.
template <detail::Real T>
WEFT_INLINE bool isfinite(Complex<T> z) {
  return !detail::eager_or(!isfinite(z.re), !isfinite(z.im));
}

/// Each part rounded to the nearest integer, with ties to even.
template <detail::Real T>
WEFT_INLINE Complex<T> rint(Complex<T> z) {
  return {rint(z.re), rint(z.im)};
}

/// The magnitude, without overflow or underflow on the way.
template <detail::Real T>
WEFT_INLINE T abs(Complex<T> z) {
  return hypot(z.re, z.im);
}

/// The phase, in [-pi, pi].
template <detail::Real T>
WEFT_INLINE T angle(Complex<T> z) {
  return arctan2(z.im, z.re);
}

/// The square root whose real part is not negative.
template <detail::Real T>
WEFT_INLINE Complex<T> sqrt(Complex<T> z) {
  const bool huge = abs(z.re) > T{0x1p60} || abs(z.im) > T{0x1p60};
  const T scale = huge ? T{0x1p-64} : T{0x1p64};
  const T large = sqrt((abs(z.re * scale) + abs(z * scale)) / 2) * (huge ? T{0x1p32} : T{0x1p-32});
  const T small = abs(z.im) / (large == 0 ? T{1} : 2 * large);
  const bool left = z.re < 0;
  return {isinf(z.im) ? abs(z.im) : left ? small : large, isinf(z.im) ? z.im : copysign(left ? large : small, z.im)};
}

/// 1 / sqrt(z).
template <detail::Real T>
WEFT_INLINE Complex<T> rsqrt(Complex<T> z) {
  return T{1} / sqrt(z);
}

/// e^z.
template <detail::Real T>
WEFT_INLINE Complex<T> exp(Complex<T> z) {
  auto [x, halved] = detail::growth_of(z);
  const T size = exp(x);
  return detail::stretched_phasor(size, size, halved ? size : T{1}, z.im);
}

/// 2^z.
template <detail::Real T>
WEFT_INLINE Complex<T> exp2(Complex<T> z) {
  auto [x, halved] = detail::growth_of(z);
  const T size = exp2(x);
  return detail::stretched_phasor(size, size, halved ? size : T{1}, z.im * detail::ln2<T>);
}

/// e^z - 1, accurate near 0.
template <detail::Real T>
WEFT_INLINE Complex<T> expm1(Complex<T> z) {
  const Complex<T> power = exp(z);
  const T half_sine = sin(z.im / 2);
  const T versine = 2 * half_sine * half_sine;
  const T near_zero = expm1(z.re) * (1 - versine) - versine;
  return {abs(z.re) < 1 ? near_zero : power.re - 1, power.im};
}

/// e^(iz).
template <detail::Real T>
WEFT_INLINE Complex<T> expj(Complex<T> z) {
  return exp(Complex<T>{-z.im, z.re});
}

/// The natural logarithm, cut along the negative real axis.
template <detail::Real T>
WEFT_INLINE Complex<T> log(Complex<T> z) {
  return {detail::log_abs(z), angle(z)};
}

/// The logarithm to base 2.
template <detail::Real T>
WEFT_INLINE Complex<T> log2(Complex<T> z) {
  return log(z) * static_cast<T>(1 / detail::ln2<double>);
}

/// The logarithm to base 10.
template <detail::Real T>
WEFT_INLINE Complex<T> log10(Complex<T> z) {
  return log(z) * static_cast<T>(1 / detail::ln10<double>);
}

/// log(1 + z), accurate near 0.
template <detail::Real T>
WEFT_INLINE Complex<T> log1p(Complex<T> z) {
  const Complex<T> plain = log(z + T{1});
  const T near_zero = log1p(z.re * (2 + z.re) + z.im * z.im) / 2;
  return {abs(z.re - T{0.25}) < T{0.75} && abs(z.im) < 1 ? near_zero : plain.re, plain.im};
}

/// The principal value of base^exponent. As in NumPy, integer exponents below 100 in size use multiplication.
template <detail::Real T>
WEFT_INLINE Complex<T> pow(Complex<T> base, Complex<T> exponent) {
  using C = Complex<T>;
  if (exponent == C{0}) return {1};
  if (base == C{0}) return exponent.re > 0 ? C{0} : C{detail::not_a_number<T>, detail::not_a_number<T>};
  if (exponent.im != 0 || !(abs(exponent.re) < 100) || exponent.re != rint(exponent.re)) {
    return exp(exponent * log(base));
  }
  auto bits = static_cast<int>(abs(exponent.re));
  for (; bits % 2 == 0; bits /= 2) base *= base;
  C product = base;
  while ((bits /= 2) != 0) {
    base *= base;
    if (bits % 2 != 0) product *= base;
  }
  return exponent.re < 0 ? T{1} / product : product;
}

/// The hyperbolic sine.
template <detail::Real T>
WEFT_INLINE Complex<T> sinh(Complex<T> z) {
  return detail::hyperbolic<true>(z);
}

/// The hyperbolic cosine.
template <detail::Real T>
WEFT_INLINE Complex<T> cosh(Complex<T> z) {
  return detail::hyperbolic<false>(z);
}

/// The hyperbolic tangent.
template <detail::Real T>
WEFT_INLINE Complex<T> tanh(Complex<T> z) {
  const T tangent = tan(z.im);
  const T secant2 = 1 + tangent * tangent;
  const T sine = sinh(z.re);
  const T divisor = 1 + secant2 * sine * sine;
  const T real = secant2 * sqrt(1 + sine * sine) * sine / divisor;
  const T rest = 4 * tangent / secant2 * exp(-2 * abs(z.re));
  const T far_imaginary = isfinite(z.im) ? rest : copysign(T{0}, z.im);
  const T saturation = isfinite(z.im) ? detail::by_precision<T>(10, 20) : detail::infinity<T>;
  const bool far = abs(z.re) >= saturation;
  return {far         ? copysign(T{1}, z.re)
          : z.re == 0 ? z.re
                      : real,
          far         ? far_imaginary
          : z.im == 0 ? z.im
                      : tangent / divisor};
}

/// The sine.
template <detail::Real T>
WEFT_INLINE Complex<T> sin(Complex<T> z) {
  return detail::mirror(sinh(detail::mirror(z)));
}

/// The cosine.
template <detail::Real T>
WEFT_INLINE Complex<T> cos(Complex<T> z) {
  return cosh(Complex<T>{-z.im, z.re});
}

/// The tangent.
template <detail::Real T>
WEFT_INLINE Complex<T> tan(Complex<T> z) {
  return detail::mirror(tanh(detail::mirror(z)));
}

// The inverse sine and cosine are products of sqrt(1 - z) and sqrt(1 + z), which carry the cuts and do not cancel.
// Their complex variables are not `const`, since GCC 12 would keep them in memory.

/// The inverse sine, cut along the real axis beyond -1 and 1.
template <detail::Real T>
WEFT_INLINE Complex<T> arcsin(Complex<T> z) {
  Complex<T> below = sqrt(-z + T{1});
  Complex<T> above = sqrt(z + T{1});
  const bool far = detail::is_far(z);
  const T real = arctan2(z.re, far ? abs(z.im) : below.re * above.re - below.im * above.im);
  // Far away the imaginary part is log(2 |z|), and |z| itself might overflow.
  const T half_size = copysign(abs(z * T{0.5}), z.im);
  const T imaginary = arcsinh(far ? half_size : below.re * above.im - below.im * above.re);
  return {z.re == 0 ? z.re : real, far ? imaginary + copysign(detail::ln2<T>, z.im) : imaginary};
}

/// The inverse cosine, cut along the real axis beyond -1 and 1.
template <detail::Real T>
WEFT_INLINE Complex<T> arccos(Complex<T> z) {
  const T below = sqrt(-z + T{1}).re;
  const T above = sqrt(z + T{1}).re;
  const bool far = detail::is_far(z);
  const T real = arctan2(far ? abs(z.im) : below, far ? z.re : above) * (far ? T{1} : T{2});
  return {z.re == 0 ? detail::pi<T> / 2 : real, -arcsin(z).im};
}

/// The inverse hyperbolic sine, cut along the imaginary axis beyond -i and i.
template <detail::Real T>
WEFT_INLINE Complex<T> arcsinh(Complex<T> z) {
  return detail::mirror(arcsin(detail::mirror(z)));
}

/// The inverse hyperbolic cosine, cut along the real axis below 1.
template <detail::Real T>
WEFT_INLINE Complex<T> arccosh(Complex<T> z) {
  Complex<T> circular = arccos(z);
  return {abs(circular.im), copysign(circular.re, z.im)};
}

/// The inverse hyperbolic tangent, cut along the real axis beyond -1 and 1.
template <detail::Real T>
WEFT_INLINE Complex<T> arctanh(Complex<T> z) {
  const T x = abs(z.re);
  const T y = abs(z.im);
  const T distance = hypot((1 - x) / 2, y / 2);  // half of that from the pole
  const T plain = log1p(x / distance / distance) / 4;
  const T pole_gap = x == 1 ? y : T{1};
  const T at_pole = (detail::ln2<T> - log(pole_gap)) / 2;
  // A compiler that reassociates divides by the distance's square, which may overflow.
  const bool vanishes = detail::may_reassociate ? distance > detail::by_precision<T>(0x1p60F, 0x1p500) : isinf(z);
  const T real = detail::eager_or(vanishes, x == 0) ? T{0} : pole_gap < T{0x1p-30} ? at_pole : plain;
  const T phase = arctan2(y, ((1 - x) * (1 + x) - y * y) / 2) / 2;
  const T far_phase = isnan(y) ? y : detail::pi<T> / 2;
  return {copysign(real, z.re), copysign(isinf(z) ? far_phase : phase, z.im)};
}

/// The inverse tangent, cut along the imaginary axis beyond -i and i.
template <detail::Real T>
WEFT_INLINE Complex<T> arctan(Complex<T> z) {
  return detail::mirror(arctanh(detail::mirror(z)));
}

}  // namespace weft::math
