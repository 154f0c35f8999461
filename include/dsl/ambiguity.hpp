/// @file
/// The ambiguity function of a radar waveform, its cuts and its axes.
#pragma once

#include "dsl/fft.hpp"
#include "dsl/generators.hpp"

namespace weft {

/// Asks `ambgfun` for one delay, at every Doppler shift.
/// @ingroup radar
struct DelayCut {
  double delay = 0;  ///< In seconds. It may fall between samples.
  double fs = 1;     ///< The sample rate.
};

/// Asks `ambgfun` for one Doppler shift, at every delay.
/// @ingroup radar
struct DopplerCut {
  double doppler = 0;  ///< In hertz.
  double fs = 1;       ///< The sample rate.
};

namespace detail {

struct AmbiguitySpec {
  enum class Part : std::uint8_t { surface, delay_cut, doppler_cut };
  Part part;
  double at;  ///< A cut's delay in samples, or its Doppler shift in cycles a sample.
  index_t dopplers;
  index_t delays;
};

// These throw for an empty or overlong waveform, and for a bad number.
AmbiguitySpec specify_ambiguity(const char* function, index_t x_length, index_t y_length, double fs = 1);
AmbiguitySpec specify_ambiguity(const char* function, index_t x_length, index_t y_length, const DelayCut& cut);
AmbiguitySpec specify_ambiguity(const char* function, index_t x_length, index_t y_length, const DopplerCut& cut);

/// `out` holds `float` or `double`. The waveforms are complex in the same precision, and do not overlap it.
void run_ambiguity(const Evaluation& evaluation, const AmbiguitySpec& spec, const RawTensor& out, const RawTensor& x,
                   const RawTensor& y);

template <class Real, int Rank>
struct Ambiguity {
  using value_type = Real;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  AmbiguitySpec spec;

  template <class Run, class X, class Y>
  void run(Run& evaluation, const Tensor<Real, Rank>& out, const X& x, const Y& y) const {
    const auto first = materialize<Complex<Real>>(evaluation, x, "a waveform");
    const auto second = materialize<Complex<Real>>(evaluation, y, "a waveform");
    run_ambiguity(evaluation, spec, raw(out), raw(first), raw(second));
  }
};

template <class Cut>
concept AmbiguityCut = std::is_same_v<Cut, DelayCut> || std::is_same_v<Cut, DopplerCut>;

template <class X, class Y, class... Cut>
auto ambiguity(const X& x, const Y& y, const Cut&... cut) {
  constexpr bool waveforms =
      X::rank == 1 && Y::rank == 1 && Number<typename X::value_type> && Number<typename Y::value_type>;
  static_assert(waveforms, "weft: ambgfun needs real or complex waveforms of rank 1");
  if constexpr (waveforms) {
    using Real = decltype(fft_real_t<typename X::value_type>() + fft_real_t<typename Y::value_type>());
    const AmbiguitySpec spec = specify_ambiguity("ambgfun", x.size(), y.size(), cut...);
    if constexpr (sizeof...(cut) == 0) {
      const Ambiguity<Real, 2> op{Shape<2>{spec.dopplers, spec.delays}, spec};
      return transform(op, x, y);
    } else {
      const bool one_delay = spec.part == AmbiguitySpec::Part::delay_cut;
      const Ambiguity<Real, 1> op{Shape<1>{one_delay ? spec.dopplers : spec.delays}, spec};
      return transform(op, x, y);
    }
  }
}

}  // namespace detail

/// The magnitude of the ambiguity function of `x`, or of the cross-ambiguity function of `x` and `y`.
///
/// For a delay of d samples, a Doppler shift of f cycles a sample, and the waveforms' energies Ex and Ey:
///
///     A(f, d) = |sum of x[n] conj(y[n - d]) exp(2 pi j f n)| / sqrt(Ex Ey)
///
/// The result has a row for each of `ambgfun_dopplers` and a column for each of `ambgfun_delays`. With a `DelayCut` or
/// a `DopplerCut` it is one line of that surface. It is `double` if a waveform holds doubles or integers, and otherwise
/// `float`.
/// @ingroup radar
/// @{
template <Expression X, Expression Y>
auto ambgfun(const X& x, const Y& y) {
  return detail::ambiguity(x, y);
}
template <Expression X>
auto ambgfun(const X& x) {
  return detail::ambiguity(x, x);
}
template <Expression X, Expression Y, detail::AmbiguityCut Cut>
auto ambgfun(const X& x, const Y& y, const Cut& cut) {
  return detail::ambiguity(x, y, cut);
}
template <Expression X, detail::AmbiguityCut Cut>
auto ambgfun(const X& x, const Cut& cut) {
  return detail::ambiguity(x, x, cut);
}
/// @}

/// The delays of `ambgfun` in seconds, for waveforms of these lengths: `1 - y_length` to `x_length - 1` samples.
/// @ingroup radar
template <class T = double>
auto ambgfun_delays(index_t x_length, index_t y_length, double fs) {
  detail::specify_ambiguity("ambgfun_delays", x_length, y_length, fs);
  return arange<T>(1 - y_length, x_length) / fs;
}

/// Its Doppler shifts in hertz: steps of `fs / M` from `-fs / 2`. M is the number of delays, rounded up to a power
/// of 2.
/// @ingroup radar
template <class T = double>
auto ambgfun_dopplers(index_t x_length, index_t y_length, double fs) {
  const index_t count = detail::specify_ambiguity("ambgfun_dopplers", x_length, y_length, fs).dopplers;
  return arange<T>(-(count / 2), count - count / 2) * (fs / static_cast<double>(count));
}

}  // namespace weft
