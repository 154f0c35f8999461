/// @file
/// Polynomials from their coefficients, and Legendre functions.
#pragma once

#include "dsl/evaluate.hpp"
#include "dsl/transform.hpp"

namespace weft {

/// How a Legendre function of degree n and order m is scaled.
/// @ingroup signals
enum class LegendreNorm : std::uint8_t {
  plain,    ///< Not at all, and with the Condon-Shortley phase `(-1)^m`, as SciPy's `lpmv` and MATLAB's default.
  schmidt,  ///< Schmidt's semi-normalisation, without that phase, as MATLAB's `'sch'`.
  unit,     ///< So that its square integrates to 1 from -1 to 1, without that phase, as MATLAB's `'norm'`.
};

namespace detail {

/// Integers are computed in double, and halves in float.
template <class T>
using inexact_t = Either<Whole<T>, double, computed_t<T>>;

template <class T, int Count>
struct FixedPolynomial {
  Array<T, Count> coefficients;

  template <class X>
  WEFT_INLINE auto operator()(X x) const {
    return up_to<Count - 1>(x);
  }

  template <int K, class X>
  WEFT_INLINE promote_t<T, X> up_to(X x) const {
    if constexpr (K < 0) {
      return {};
    } else {
      return up_to<K - 1>(x) * x + coefficients[K];
    }
  }
};

/// All three tensors hold floats, doubles or complex numbers of one type. `out` is not empty.
void run_polyval(const Evaluation& evaluation, const RawTensor& out, const RawTensor& coefficients, const RawTensor& x,
                 bool complex);

template <class T, int Rank>
struct Polynomial {
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;

  template <class Run, class Coefficients, class X>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const Coefficients& p, const X& x) const {
    const auto coefficients = materialize<T>(evaluation, p, "the coefficients");
    const auto points = materialize<T>(evaluation, x, "the points");
    run_polyval(evaluation, raw(out), raw(coefficients), raw(points), is_complex<T>);
  }
};

struct LegendreSpec {
  index_t degree;
  index_t first_order;
  LegendreNorm norm;
};

/// Throws for a degree or an order out of range.
LegendreSpec specify_legendre(index_t degree, index_t order, LegendreNorm norm);

/// `out` is not empty, and holds the values at `x` for one order after another.
void run_legendre(const Evaluation& evaluation, const LegendreSpec& spec, const RawTensor& out, const RawTensor& x);

template <class T, int Rank>
struct Legendre {
  static_assert(Real<T>, "weft: a Legendre function needs real points");
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  LegendreSpec spec;

  template <class Run, class X>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const X& x) const {
    run_legendre(evaluation, spec, raw(out), raw(materialize<T>(evaluation, x, "the points")));
  }
};

}  // namespace detail

/// @addtogroup signals
/// @{

/// `p[0] x^(n-1) + ... + p[n-1]` at each element of `x`, for a vector of any length, as `numpy.polyval`.
/// As there, Horner's rule starts from zero, so a point that is not finite gives NaN.
/// The result has the promoted type of the two, or double for integers.
template <Expression Coefficients, Expression X>
auto polyval(const Coefficients& p, const X& x) {
  static_assert(Coefficients::rank == 1, "weft: polyval needs coefficients of rank 1, the highest power first");
  using T = detail::inexact_t<detail::promote_t<typename Coefficients::value_type, typename X::value_type>>;
  return detail::transform(detail::Polynomial<T, X::rank>{x.shape()}, p, x);
}

/// The same for a braced list of numbers of one type, which take the precision of `x`: `polyval({0.5, 0.0, 1.0}, x)`.
/// This form is elementwise, and so fuses with what surrounds it.
template <class Coefficient, std::size_t Count, Expression X>
auto polyval(const Coefficient (&p)[Count], const X& x) {
  using Point = detail::inexact_t<typename X::value_type>;
  using Real = detail::real_t<Point>;
  using T = detail::Either<detail::is_complex<detail::element_t<Coefficient>>, Complex<Real>, Real>;
  detail::FixedPolynomial<T, Count> polynomial{};
  for (int k = 0; k < int{Count}; ++k) polynomial.coefficients[k] = detail::scalar_as<T>("polyval", p[k]);
  return detail::apply("polyval", polynomial, astype<Point>(x));
}

/// The associated Legendre function at each element of `x`. It is 0 for an order above the degree. Unless the order is
/// 0, it is NaN outside [-1, 1].
///
/// It is computed in double with a separate exponent, so it overflows or underflows only where its value does. The
/// degree may be up to 2^20.
template <Expression X>
auto legendre(index_t degree, index_t order, const X& x, LegendreNorm norm = LegendreNorm::plain) {
  using Op = detail::Legendre<detail::inexact_t<typename X::value_type>, X::rank>;
  return detail::transform(Op{x.shape(), detail::specify_legendre(degree, order, norm)}, x);
}

/// The Legendre polynomial, which is the function of order 0.
template <Expression X>
auto legendre(index_t degree, const X& x) {
  return legendre(degree, 0, x);
}

/// The functions of every order from 0 to `degree`, along a new first axis, as MATLAB's `legendre(n, x)`.
template <Expression X>
auto legendre_orders(index_t degree, const X& x, LegendreNorm norm = LegendreNorm::plain) {
  detail::Legendre<detail::inexact_t<typename X::value_type>, X::rank + 1> op{
      {}, detail::specify_legendre(degree, 0, norm)};
  op.shape[0] = degree + 1;
  for (int axis = 0; axis < X::rank; ++axis) op.shape[axis + 1] = x.shape()[axis];
  return detail::transform(op, x);
}

/// @}

}  // namespace weft
