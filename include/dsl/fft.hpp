/// @file
/// Lazy Fourier transforms, as in `numpy.fft`.
#pragma once

#include <type_traits>

#include "dsl/fft_chain.hpp"
#include "kernels/math/promotion.hpp"

namespace weft {
namespace detail {

/// As in NumPy, integers are transformed in double, and halves in float.
template <class T>
using fft_real_t = Either<Whole<T>, double, real_t<computed_t<T>>>;

template <FftKind Direction, int AxisCount, class X>
auto fourier(const char* function, const X& x, std::initializer_list<FftAxis> axes, Norm norm) {
  using Stored = std::remove_cv_t<typename X::value_type>;
  static_assert(Number<Stored>, "weft: a Fourier transform needs numbers");
  static_assert(X::rank >= AxisCount, "weft: fft and its relatives need one axis, and their 2-D forms two");
  static_assert(Direction != FftKind::real_forward || !is_complex<Stored>, "weft: rfft and rfft2 need a real input");
  using Real = fft_real_t<Stored>;
  using In = Either<is_complex<Stored>, Complex<Real>, Real>;
  using Out = Either<Direction == FftKind::real_inverse, Real, Complex<Real>>;
  const FftSpec spec = specify_fft(function, Direction, sizeof(Real), x.shape(), axes, norm);
  const Fourier<In, Out, X::rank> op{fft_output_shape(spec, x.shape()).template fixed<X::rank>(), spec};
  return transform(Either < AxisCount == 1, RowFourier<Direction, In, Out, X::rank>, Fourier < In, Out, X::rank >> {op},
                   x);
}

}  // namespace detail

/// The discrete Fourier transform along one axis: `y[k] = sum of x[m] exp(-2 pi j k m / n)`.
///
/// The result is `cf64` for double or integer input, and otherwise `cf32`. `assign(x, fft(x))` works in place.
///
/// - `x` is real or complex, with any strides. It is never modified.
/// - `n` is the length, to which `x` is cropped or padded with zeros. `{}` keeps the length of `x`.
/// - `axis` is the axis to transform. The others are a batch.
/// - `norm` says which direction is scaled.
/// @ingroup transforms
/// @{
template <Expression X>
auto fft(const X& x, FftLength n = {}, index_t axis = -1, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::forward, 1>("fft", x, {{axis, n}}, norm);
}
template <Expression X>
auto fft(const X& x, FftLength n, Norm norm) {
  return fft(x, n, -1, norm);
}
template <Expression X>
auto fft(const X& x, Norm norm) {
  return fft(x, {}, -1, norm);
}
/// @}

/// The inverse of `fft`, with the same arguments: `y[m] = sum of x[k] exp(2 pi j k m / n) / n`.
/// @ingroup transforms
/// @{
template <Expression X>
auto ifft(const X& x, FftLength n = {}, index_t axis = -1, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::inverse, 1>("ifft", x, {{axis, n}}, norm);
}
template <Expression X>
auto ifft(const X& x, FftLength n, Norm norm) {
  return ifft(x, n, -1, norm);
}
template <Expression X>
auto ifft(const X& x, Norm norm) {
  return ifft(x, {}, -1, norm);
}
/// @}

/// The first `n / 2 + 1` bins of the `fft` of a real signal. The others are their conjugates.
/// @ingroup transforms
/// @{
template <Expression X>
auto rfft(const X& x, FftLength n = {}, index_t axis = -1, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::real_forward, 1>("rfft", x, {{axis, n}}, norm);
}
template <Expression X>
auto rfft(const X& x, FftLength n, Norm norm) {
  return rfft(x, n, -1, norm);
}
template <Expression X>
auto rfft(const X& x, Norm norm) {
  return rfft(x, {}, -1, norm);
}
/// @}

/// The real signal of length `n` whose `rfft` is `x`. For m bins, `n` defaults to `2 (m - 1)`, so an odd one must be
/// given. The imaginary parts of the DC and Nyquist bins are ignored.
/// @ingroup transforms
/// @{
template <Expression X>
auto irfft(const X& x, FftLength n = {}, index_t axis = -1, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::real_inverse, 1>("irfft", x, {{axis, n}}, norm);
}
template <Expression X>
auto irfft(const X& x, FftLength n, Norm norm) {
  return irfft(x, n, -1, norm);
}
template <Expression X>
auto irfft(const X& x, Norm norm) {
  return irfft(x, {}, -1, norm);
}
/// @}

/// `fft` along the last two axes, which are cropped or padded to `shape`.
/// @ingroup transforms
/// @{
template <Expression X>
auto fft2(const X& x, FftShape shape = {}, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::forward, 2>("fft2", x, {{-2, shape.rows}, {-1, shape.columns}}, norm);
}
template <Expression X>
auto fft2(const X& x, Norm norm) {
  return fft2(x, {}, norm);
}
/// @}

/// The inverse of `fft2`.
/// @ingroup transforms
/// @{
template <Expression X>
auto ifft2(const X& x, FftShape shape = {}, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::inverse, 2>("ifft2", x, {{-2, shape.rows}, {-1, shape.columns}}, norm);
}
template <Expression X>
auto ifft2(const X& x, Norm norm) {
  return ifft2(x, {}, norm);
}
/// @}

/// `rfft` along the last axis, then `fft` along the one before.
/// @ingroup transforms
/// @{
template <Expression X>
auto rfft2(const X& x, FftShape shape = {}, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::real_forward, 2>("rfft2", x, {{-2, shape.rows}, {-1, shape.columns}}, norm);
}
template <Expression X>
auto rfft2(const X& x, Norm norm) {
  return rfft2(x, {}, norm);
}
/// @}

/// The inverse of `rfft2`: `ifft` along the last axis but one, then `irfft`. `shape` is that of the result.
/// @ingroup transforms
/// @{
template <Expression X>
auto irfft2(const X& x, FftShape shape = {}, Norm norm = Norm::backward) {
  return detail::fourier<detail::FftKind::real_inverse, 2>("irfft2", x, {{-2, shape.rows}, {-1, shape.columns}}, norm);
}
template <Expression X>
auto irfft2(const X& x, Norm norm) {
  return irfft2(x, {}, norm);
}
/// @}

}  // namespace weft
