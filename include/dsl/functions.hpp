/// @file
/// NumPy's elementwise functions. They broadcast, and most also take floating-point or complex scalars at once.
#pragma once

#include "dsl/ufunc.hpp"
#include "kernels/host/squares.hpp"

namespace weft {

/// @addtogroup elementwise
/// @{

/// The magnitude, which is real for complex x.
WEFT_UNARY(abs, promoted)
/// The squared magnitude.
WEFT_UNARY(abs2, counting)
/// The phase, from -pi to pi.
WEFT_UNARY(angle, floating)
/// The complex conjugate.
WEFT_UNARY(conj, promoted)
/// The real part.
WEFT_UNARY(real, promoted)
/// The imaginary part.
WEFT_UNARY(imag, promoted)
/// `a + j b`, for real a and b.
WEFT_BINARY(make_complex, floating)
/// -1, 0 or 1; for complex x, `x / abs(x)`.
WEFT_UNARY(sign, counting)
/// The magnitude of a with the sign of b.
WEFT_BINARY(copysign, floating)

/// `x * x`.
WEFT_UNARY(square, counting)
/// `1 / x`.
WEFT_UNARY(reciprocal, dividing)
/// The square root.
WEFT_UNARY(sqrt, floating)
/// `1 / sqrt(x)`.
WEFT_UNARY(rsqrt, floating)
/// The cube root.
WEFT_UNARY(cbrt, floating)
/// a to the power b. An integer to a negative power is truncated.
WEFT_BINARY(pow, counting)
/// The same as `pow`.
WEFT_LAZY_FUNCTION(power, 2, counting, pow)
/// `sqrt(a * a + b * b)`, without overflow on the way.
WEFT_BINARY(hypot, floating)

/// e to the power x.
WEFT_UNARY(exp, floating)
/// 2 to the power x.
WEFT_UNARY(exp2, floating)
/// `exp(x) - 1`, accurate near 0.
WEFT_UNARY(expm1, floating)
/// `exp(j x)`, which is complex.
WEFT_UNARY(expj, floating)
/// The natural logarithm.
WEFT_UNARY(log, floating)
/// The logarithm to base 2.
WEFT_UNARY(log2, floating)
/// The logarithm to base 10.
WEFT_UNARY(log10, floating)
/// `log(1 + x)`, accurate near 0.
WEFT_UNARY(log1p, floating)
/// `log(exp(a) + exp(b))`, without overflow on the way.
WEFT_BINARY(logaddexp, floating)

/// The sine.
WEFT_UNARY(sin, floating)
/// The inverse sine.
WEFT_UNARY(arcsin, floating)
/// The same as `arcsin`.
WEFT_LAZY_FUNCTION(asin, 1, floating, arcsin)
/// The cosine.
WEFT_UNARY(cos, floating)
/// The inverse cosine.
WEFT_UNARY(arccos, floating)
/// The same as `arccos`.
WEFT_LAZY_FUNCTION(acos, 1, floating, arccos)
/// The tangent.
WEFT_UNARY(tan, floating)
/// The inverse tangent.
WEFT_UNARY(arctan, floating)
/// The same as `arctan`.
WEFT_LAZY_FUNCTION(atan, 1, floating, arctan)
/// The hyperbolic sine.
WEFT_UNARY(sinh, floating)
/// The inverse hyperbolic sine.
WEFT_UNARY(arcsinh, floating)
/// The same as `arcsinh`.
WEFT_LAZY_FUNCTION(asinh, 1, floating, arcsinh)
/// The hyperbolic cosine.
WEFT_UNARY(cosh, floating)
/// The inverse hyperbolic cosine.
WEFT_UNARY(arccosh, floating)
/// The same as `arccosh`.
WEFT_LAZY_FUNCTION(acosh, 1, floating, arccosh)
/// The hyperbolic tangent.
WEFT_UNARY(tanh, floating)
/// The inverse hyperbolic tangent.
WEFT_UNARY(arctanh, floating)
/// The same as `arctanh`.
WEFT_LAZY_FUNCTION(atanh, 1, floating, arctanh)
/// The angle of the point with y = a and x = b.
WEFT_BINARY(arctan2, floating)
/// The same as `arctan2`.
WEFT_LAZY_FUNCTION(atan2, 2, floating, arctan2)
/// `sin(pi x) / (pi x)`.
WEFT_UNARY(sinc, dividing)
/// Degrees as radians.
WEFT_UNARY(deg2rad, floating)
/// Radians as degrees.
WEFT_UNARY(rad2deg, floating)

/// The error function.
WEFT_UNARY(erf, floating)
/// `1 - erf(x)`, accurate for large x.
WEFT_UNARY(erfc, floating)
/// The standard normal distribution function.
WEFT_UNARY(normcdf, floating)

/// Rounded down.
WEFT_UNARY(floor, promoted)
/// Rounded up.
WEFT_UNARY(ceil, promoted)
/// Rounded towards zero.
WEFT_UNARY(trunc, promoted)
/// Rounded to the nearest whole number, with ties to even.
WEFT_UNARY(rint, floating)
/// The same as `rint`, but integers keep their type.
WEFT_LAZY_FUNCTION(round, 1, promoted, rint)
/// The quotient, rounded down. An integer divisor of 0 gives 0.
WEFT_BINARY(floor_divide, counting)
/// The same as `a % b`.
WEFT_LAZY_FUNCTION(remainder, 2, counting, mod)
/// The remainder that has the dividend's sign.
WEFT_BINARY(fmod, counting)
/// The next value after a in the direction of b.
WEFT_BINARY(nextafter, floating)

/// The smaller of the two, or NaN if either is.
WEFT_BINARY(minimum, promoted)
/// The larger of the two, or NaN if either is.
WEFT_BINARY(maximum, promoted)
/// The smaller of the two, ignoring a NaN.
WEFT_BINARY(fmin, promoted)
/// The larger of the two, ignoring a NaN.
WEFT_BINARY(fmax, promoted)
/// `clip(x, low, high)` is `minimum(maximum(x, low), high)`.
WEFT_FUNCTION(clip, 3, promoted, clip)

/// The same for integers, whose bounds may lie outside their type.
template <detail::IntegerExpression E, detail::Integer Low, detail::Integer High>
auto clip(const E& x, const Low& low, const High& high) {
  using T = typename E::value_type;
  const auto inside = [](auto bound) {
    constexpr T lowest = detail::lowest_integer<T>;
    constexpr T highest = detail::highest_integer<T>;
    return math::less(bound, lowest) ? lowest : math::less(highest, bound) ? highest : static_cast<T>(bound);
  };
  return detail::call_ufunc<detail::ops::clip, detail::Rule::promoted>("clip", x, inside(low), inside(high));
}

/// Whether x is NaN.
WEFT_UNARY(isnan, floating)
/// Whether x is infinite.
WEFT_UNARY(isinf, floating)
/// Whether x is neither infinite nor NaN.
WEFT_UNARY(isfinite, floating)
/// Whether the sign bit is set, as it is in -0.
WEFT_UNARY(signbit, floating)
/// Whether exactly one is non-zero.
WEFT_LAZY_FUNCTION(logical_xor, 2, logical, bitwise_xor)

/// @}

namespace detail {

template <class E>
concept StoredComplex = is_stored<E> && is_complex<typename E::value_type>;

/// The same elements, counted in units of half the size.
inline Layout in_halves(Layout layout) {
  layout.offset *= 2;
  for (int axis = 0; axis < layout.rank(); ++axis) layout.strides[axis] *= 2;
  return layout;
}

/// The real (0) or imaginary (1) parts of a stored expression, in its own memory.
template <class T, int Rank>
auto component(const Tensor<T, Rank>& z, int which) {
  using Real = real_t<std::remove_const_t<T>>;
  using Part = Either<std::is_const_v<T>, const Real, Real>;
  Layout layout = in_halves(layout_of(z));
  layout.offset = which;
  return make_tensor<Part, Rank>(reinterpret_cast<Part*>(z.data()), layout, z.buffer());
}

/// Whether the layout counts elements of memory, and not places in the row-major order of some reshape below it.
template <class E>
bool counts_memory(const E& x) {
  if constexpr (is_reshape<E>) {
    return x.base.transparent && counts_memory(x.base.leaf);
  } else {
    return true;
  }
}

template <class Leaf, int Rank>
auto component(const Strided<Flattened<Leaf>, Rank>& z, int which) {
  using Parts = Flattened<decltype(component(z.base.leaf, which))>;
  return Strided<Parts, Rank>{
      {}, {component(z.base.leaf, which), z.base.transparent}, counts_memory(z) ? in_halves(z.layout) : z.layout};
}

struct Where {
  template <class Condition, class A, class B>
  WEFT_INLINE auto operator()(const Condition& condition, const A& a, const B& b) const {
    using T = Either<std::is_same_v<A, B>, A, typename PromoteNumbers<A, B>::type>;
    const T first = convert<T>(a);
    const T second = convert<T>(b);
    if constexpr (is_complex<T>) {
      // Compilers vectorise a choice between numbers, but not between structs.
      return T((*this)(condition, first.re, second.re), (*this)(condition, first.im, second.im));
    } else if constexpr (is_half<T>) {
      T chosen;
      chosen.bits = (*this)(condition, first.bits, second.bits);
      return chosen;
    } else {
      return convert<bool>(condition) ? first : second;
    }
  }
};

}  // namespace detail

/// The real parts of a complex tensor, as a view that is writable if `z` is.
/// @ingroup views
template <detail::StoredComplex E>
auto real(const E& z) {
  return detail::component(z, 0);
}

/// The imaginary parts, likewise.
/// @ingroup views
template <detail::StoredComplex E>
auto imag(const E& z) {
  return detail::component(z, 1);
}

/// `a` where `condition` is non-zero, and `b` elsewhere. Both are evaluated everywhere.
/// @ingroup elementwise
template <class Condition, class A, class B>
  requires detail::AnyExpression<Condition, A, B>
auto where(const Condition& condition, const A& a, const B& b) {
  using detail::Rule;
  using First = detail::element_t<A>;
  using Second = detail::element_t<B>;
  constexpr bool alike = (detail::Number<First> && detail::Number<Second>) || std::is_same_v<First, Second>;
  static_assert(alike, "weft: where needs two numbers, or two values of one type, to choose between");
  // Between two scalars, an integer gives way to a floating-point number.
  using OfScalars = typename detail::PromoteNumbers<detail::Either<detail::Whole<First>, bool, First>,
                                                    detail::Either<detail::Whole<Second>, bool, Second>>::type;
  using Strong = detail::Either<Expression<A> || Expression<B>, detail::strong_t<A, B>, OfScalars>;
  if constexpr (alike) {
    return detail::apply("where", detail::Where{}, condition, detail::weakened<Rule::promoted, Strong>("where", a),
                         detail::weakened<Rule::promoted, Strong>("where", b));
  }
}

namespace detail {

template <>
inline constexpr bool takes_halves<ops::abs> = true;

template <Rule R>
struct SquareOf<Ufunc<ops::pow, R>> {
  using type = Ufunc<ops::square, R>;
};

template <Rule R>
struct SquareOf<Ufunc<ops::power, R>> : SquareOf<Ufunc<ops::pow, R>> {};

}  // namespace detail
}  // namespace weft
