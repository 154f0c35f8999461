/// @file
/// Lazy convolution and correlation, as in `scipy.signal`.
#pragma once

#include "dsl/functions.hpp"
#include "dsl/segments.hpp"
#include "dsl/transform.hpp"
#include "kernels/conv/problem.hpp"

namespace weft {
namespace detail {

/// What samples of type `X` and taps of type `H` are convolved as. A real operand stays real beside a complex one.
template <class X, class H>
struct ConvolvedAs {
  using Real = Either<Whole<X> && Whole<H>, std::int64_t, real_t<computed_t<promote_t<X, H>>>>;
  using Sample = in_precision_t<X, Real>;
  using Tap = in_precision_t<H, Real>;
};

template <class Sample, class Tap, int Rank>
struct Convolution {
  using value_type = convolution::product_t<Sample, Tap>;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  convolution::Spec spec;

  template <class Run, class X, class H>
  void run(Run& evaluation, const Tensor<value_type, Rank>& out, const X& x, const H& h) const {
    const HeldSegment signal = segment_of<Sample>(evaluation, x);
    const auto taps = materialize<Tap>(evaluation, h, "a filter's taps");
    convolution::Types types = convolution::types_of<Sample, Tap>;
    types.signal_bits = 8 * sizeof(typename X::value_type);
    types.tap_bits = 8 * sizeof(typename H::value_type);
    convolution::convolve(evaluation, spec, types, raw(out), signal, raw(taps));
  }
};

template <int Axes, bool Correlate, class X, class H>
auto convolved(const char* function, const X& x, const H& h, Mode mode, index_t axis, ConvMethod method) {
  constexpr bool numbers = Number<typename X::value_type> && Number<typename H::value_type>;
  constexpr bool enough_axes = X::rank >= Axes && H::rank >= Axes;
  static_assert(numbers, "weft: a convolution needs numbers");
  static_assert(enough_axes, "weft: conv and corr need one axis in each operand, and conv2d needs two");
  if constexpr (numbers && enough_axes) {
    using As = ConvolvedAs<typename X::value_type, typename H::value_type>;
    constexpr int rank = greater(X::rank, H::rank);
    convolution::Spec spec = convolution::specify(function, x.shape(), h.shape(), Axes, axis, mode, method);
    spec.reverse_taps = Correlate;
    const Convolution<typename As::Sample, typename As::Tap, rank> op{spec.shape.template fixed<rank>(), spec};
    if constexpr (Correlate && is_complex<typename As::Tap>) {
      return transform(op, x, conj(h));
    } else {
      return transform(op, x, h);
    }
  }
}

}  // namespace detail

/// The convolution of a signal with taps along one axis: `y[n] = sum of h[k] x[n - k]`.
///
/// Integers with integers give exact int64. Otherwise the result has NumPy's promoted type, and at least float. A NaN
/// or infinity reaches only the outputs whose sums hold it, whichever method runs.
///
/// - `x` and `h` are real or complex, with any strides, and either may be the longer. Their other axes broadcast.
/// - `mode` says which outputs are kept.
/// - `axis` is the result's axis to convolve. An operand of rank 1 lies along it.
/// - `method` forces a method.
/// @ingroup filters
/// @{
template <Expression X, Expression H>
auto conv(const X& x, const H& h, Mode mode = Mode::full, index_t axis = -1,
          ConvMethod method = ConvMethod::automatic) {
  return detail::convolved<1, false>("conv", x, h, mode, axis, method);
}
template <Expression X, Expression H>
auto conv(const X& x, const H& h, Mode mode, ConvMethod method) {
  return conv(x, h, mode, -1, method);
}
/// @}

/// The cross-correlation: `conv` with the conjugate of `h` reversed, and with the same arguments.
///
/// In mode `full`, for K taps, `y[n] = sum of conj(h[k]) x[n + k - (K - 1)]`.
/// @ingroup filters
/// @{
template <Expression X, Expression H>
auto corr(const X& x, const H& h, Mode mode = Mode::full, index_t axis = -1,
          ConvMethod method = ConvMethod::automatic) {
  return detail::convolved<1, true>("corr", x, h, mode, axis, method);
}
template <Expression X, Expression H>
auto corr(const X& x, const H& h, Mode mode, ConvMethod method) {
  return corr(x, h, mode, -1, method);
}
/// @}

/// `conv` along the last two axes at once. In mode `valid`, one operand must be at least as large along both.
/// @ingroup filters
template <Expression X, Expression H>
auto conv2d(const X& x, const H& h, Mode mode = Mode::full, ConvMethod method = ConvMethod::automatic) {
  return detail::convolved<2, false>("conv2d", x, h, mode, -1, method);
}

}  // namespace weft
