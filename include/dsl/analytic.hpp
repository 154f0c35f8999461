/// @file
/// The analytic signal and its phase: `hilbert` and `unwrap`.
#pragma once

#include "dsl/fft.hpp"
#include "dsl/generators.hpp"
#include "dsl/scans.hpp"

namespace weft {
namespace detail {

/// Doubles the positive frequencies, and removes the negative ones.
template <class Real>
struct OneSided {
  index_t length;

  WEFT_INLINE Real operator()(index_t bin) const {
    const Real kept = bin == 0 || 2 * bin == length ? 1 : 2;
    return 2 * bin > length ? 0 : kept;
  }
};

/// The whole periods that bring a step within half a period, as a double so that the count is exact and carries NaN.
template <class Real>
struct Wraps {
  Real period;
  Real least_jump;

  WEFT_INLINE double operator()(Real next, Real previous) const {
    const Real step = next - previous;
    const Real size = math::abs(step);
    // `size - size` makes an infinite step NaN, as in NumPy.
    const Real count = math::copysign(math::ceil(size / period - Real{0.5}), -step) + (size - size);  // NOLINT
    return size < least_jump ? 0 : count;
  }
};

template <class Real>
struct AddPeriods {
  double period;

  WEFT_INLINE Real operator()(Real phase, double count) const { return static_cast<Real>(phase + count * period); }
};

template <class Real, int Rank>
struct Unwrap {
  using value_type = Real;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  int axis;
  double period;
  double least_jump;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Real, Rank>& out, const Input& input) const {
    const auto phases = materialize<Real>(evaluation, input, "the wrapped phases");
    const auto part = [&](const auto& tensor, index_t start, index_t stop) {
      return with_layout<Rank>(tensor, sliced_along(layout_of(tensor), axis, range(start, stop)));
    };
    const index_t length = shape[axis];
    const Wraps<Real> wraps{static_cast<Real>(period), static_cast<Real>(least_jump)};
    const AddPeriods<Real> add{period};
    const auto later = part(phases, 1, length);
    const auto counts = cumsum(map(wraps, later, part(phases, 0, length - 1)), axis);
    evaluate(evaluation, part(out, 1, length), map(add, later, counts));
    evaluation.copy(raw(part(out, 0, 1)), raw(part(phases, 0, 1)));
  }
};

}  // namespace detail

/// The analytic signal of a real `x`, as `scipy.signal.hilbert`: its real part is `x`, its imaginary part is the
/// Hilbert transform, and its magnitude is the envelope. `n` and `axis` are those of `fft`.
/// @ingroup signals
template <Expression X>
auto hilbert(const X& x, FftLength n = {}, index_t axis = -1) {
  static_assert(!detail::is_complex<typename X::value_type>, "weft: hilbert needs a real signal");
  const auto spectrum = detail::fourier<detail::FftKind::forward, 1>("hilbert", x, {{axis, n}}, Norm::backward);
  const int along = detail::checked_axis("hilbert", axis, x.shape());
  detail::Layout bins{spectrum.shape(), Shape<X::rank>{}};
  bins.strides[along] = 1;
  const detail::OneSided<detail::fft_real_t<typename X::value_type>> gain{bins.shape[along]};
  return ifft(spectrum * map(gain, detail::Strided<detail::Counter, X::rank>{{}, {}, bins}), {}, axis);
}

/// The options of `unwrap`.
/// @ingroup signals
struct UnwrapOptions {
  index_t axis = -1;                       ///< The axis to follow.
  double period = 2 * detail::pi<double>;  ///< What the phases are wrapped to: 360 for degrees.
  double discont = 0;                      ///< Steps below this are left alone, as are those up to half a period.
};

/// Adds whole periods to each phase, so that it is within half a period of the one before, as `numpy.unwrap`.
///
/// The periods are counted exactly, so errors do not build up along a line. Integers give double.
/// @ingroup signals
template <Expression X>
auto unwrap(const X& phases, const UnwrapOptions& options = {}) {
  static_assert(!detail::is_complex<typename X::value_type> && X::rank > 0,
                "weft: unwrap needs real phases along an axis; for complex numbers, take angle() first");
  if (!(options.period > 0 && math::isfinite(options.period)))
    detail::fail("unwrap", {"the period must be finite and above 0, not ", options.period});
  if (math::isnan(options.discont)) detail::fail("unwrap", {"discont must be a number, not ", options.discont});
  const detail::Unwrap<detail::fft_real_t<typename X::value_type>, X::rank> op{
      phases.shape(), detail::checked_axis("unwrap", options.axis, phases.shape()), options.period,
      detail::greater(options.discont, options.period / 2)};
  return detail::transform(op, phases);
}

}  // namespace weft
