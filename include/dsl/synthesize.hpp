/// @file
/// The synthesis bank, which joins channels into one signal.
#pragma once

#include "dsl/channelize.hpp"
#include "kernels/channelize/synthesis.hpp"

namespace weft {
namespace detail {

template <class Real, int Rank>
struct Synthesize {
  using value_type = Complex<Real>;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  ChannelBank bank;

  template <class Run, class Y, class G>
  void run(Run& evaluation, const Tensor<value_type, Rank>& out, const Y& y, const G& g) const {
    using Tap = in_precision_t<typename G::value_type, Real>;
    if constexpr (has_gpu_backend || std::is_same_v<Run, HostEvaluation>) {
      const auto channels = materialize<value_type>(evaluation, y, "a synthesis bank's input");
      const auto taps = materialize<Tap>(evaluation, g, "a filter's taps");
      const SynthesisProblem problem{bank, raw(channels), raw(taps), is_complex<Tap>, raw(out)};
      synthesize<Real>(evaluation, problem);
    }
  }
};

}  // namespace detail

/// Joins M channels into one signal: each is interpolated by D, filtered by `g` and mixed up to k / M of the new rate.
///
///     z[n] = D sum over t and k of g[n - t D] y[t, k] exp(2 pi j k (n - L + 1) / M)
///
/// The shape goes from `(..., T, M)` to `(..., T D)`, and the result is complex, in `channelize_poly`'s precision.
///
/// It undoes `channelize_poly(x, h, M, D)`, as `z[n] = x[n - (L - D)]`, when D is at most M / 2 and `h` and `g` are
/// `firwin` designs of one length L, with cut-offs of 1 / M and 2 / M and a transition width of at most 1 / M.
///
/// - `y` is real or complex, with any strides.
/// - `g` is the prototype low-pass filter of L taps, real or complex.
/// - `channels` is M, which must be the length of the last axis.
/// - `decimation` is D, from 1 to M. It defaults to M.
/// @ingroup filters
/// @{
template <Expression Y, Expression G>
auto synthesize_poly(const Y& y, const G& g, index_t channels, index_t decimation) {
  static_assert(detail::Number<typename Y::value_type> && Y::rank >= 2,
                "weft: synthesize_poly needs numbers with an axis of time and an axis of channels");
  detail::check_prototype<G>();
  using Op = detail::Synthesize<detail::bank_real_t<typename Y::value_type, typename G::value_type>, Y::rank - 1>;
  const detail::Dims shape = y.shape();
  Op op{shape.fixed<Op::rank>(), detail::specify_synthesis(shape, channels, decimation, g.size())};
  op.shape.back() *= decimation;
  return detail::transform(op, y, g);
}
template <Expression Y, Expression G>
auto synthesize_poly(const Y& y, const G& g, index_t channels) {
  return synthesize_poly(y, g, channels, channels);
}
/// @}

}  // namespace weft
