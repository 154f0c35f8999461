/// @file
/// Power spectra and short-time Fourier transforms, as in `scipy.signal`.
#pragma once

#include <type_traits>

#include "dsl/evaluate.hpp"
#include "dsl/transform.hpp"
#include "kernels/math/promotion.hpp"
#include "kernels/spectra/problem.hpp"

namespace weft {
namespace detail::spectra {

/// As in SciPy, float serves every type that it holds exactly.
template <class T>
using precision_t = Either<(sizeof(real_t<T>) > (Whole<T> ? 2 : 4)), double, float>;

template <class In, class Out, int Rank>
struct ShortTime {
  using value_type = Out;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  Spec spec;

  template <class Run, class Input, class... Window>
  void run(Run& evaluation, const Tensor<Out, Rank>& out, const Input& input, const Window&... window) const {
    const auto values = materialize<In>(evaluation, input, "a spectrum's input");
    spectra::run(evaluation, spec, raw(out), raw(values),
                 raw(materialize<real_t<In>>(evaluation, window, "a spectrum's window"))...);
  }
};

inline FftLength length_of() { return {}; }

template <class Window>
FftLength length_of(const Window& window) {
  static_assert(Window::rank == 1 && !is_complex<std::remove_cv_t<typename Window::value_type>>,
                "weft: a spectrum's window must be real and of rank 1");
  return window.size();
}

/// `Window` is empty for the default window, which then needs no kernel in the caller's file.
template <Function Which, class Options, class X, class... Window>
auto analysis(const Options& options, const X& x, const Window&... window) {
  using Stored = std::remove_cv_t<typename X::value_type>;
  static_assert(Number<Stored> && X::rank >= 1, "weft: a spectrum needs numbers along at least one axis");
  constexpr int rank = Which == Function::welch ? X::rank : X::rank + 1;
  static_assert(rank <= max_rank, "weft: stft and spectrogram add an axis, and a tensor has at most 8");
  using Real = precision_t<Stored>;
  using In = Either<is_complex<Stored>, Complex<Real>, Real>;
  using Out = Either<Which == Function::stft, Complex<Real>, Real>;
  const Inputs inputs{x.shape(), sizeof(Real), is_complex<Stored>, length_of(window...)};
  const Spec spec = specify(Which, inputs, options);
  const ShortTime<In, Out, rank> op{spec.shape.fixed<rank>(), spec};
  return transform(op, x, window...);
}

template <Sides InputSides, class Z, class... Window>
auto synthesis(const IstftOptions& options, const Z& z, const Window&... window) {
  using Stored = std::remove_cv_t<typename Z::value_type>;
  static_assert(Number<Stored> && Z::rank >= 2, "weft: istft needs numbers along axes of frequency and time");
  using Real = precision_t<Stored>;
  using Out = Either<InputSides == Sides::two, Complex<Real>, Real>;
  const Inputs inputs{z.shape(), sizeof(Real), is_complex<Out>, length_of(window...)};
  const Spec spec = specify(Function::istft, inputs, options);
  const ShortTime<Complex<Real>, Out, Z::rank - 1> op{spec.shape.fixed<Z::rank - 1>(), spec};
  return transform(op, z, window...);
}

}  // namespace detail::spectra

/// Welch's estimate of the power spectrum: the mean over overlapping segments of `abs2(fft(segment * window))`.
///
/// The result is real, with frequency in place of time: `welch(x, {.fs = 48e3, .nperseg = 1024})`. The default window
/// is the periodic Hann window, which shrinks to fit a short signal. The same call always gives the same bits.
/// @ingroup spectra
/// @{
template <Expression X>
auto welch(const X& x, const SpectrumOptions& options = {}) {
  return detail::spectra::analysis<detail::spectra::Function::welch>(options, x);
}
template <Expression X, Expression Window>
auto welch(const X& x, const Window& window, const SpectrumOptions& options = {}) {
  return detail::spectra::analysis<detail::spectra::Function::welch>(options, x, window);
}
/// @}

/// The power spectrum of each segment, which `welch` would average.
///
/// The result is real, with frequency in place of time and the segments along a new last axis. The default window is
/// the periodic Tukey window with `alpha = 0.25`.
/// @ingroup spectra
/// @{
template <Expression X>
auto spectrogram(const X& x, const SpectrumOptions& options = {}) {
  return detail::spectra::analysis<detail::spectra::Function::spectrogram>(options, x);
}
template <Expression X, Expression Window>
auto spectrogram(const X& x, const Window& window, const SpectrumOptions& options = {}) {
  return detail::spectra::analysis<detail::spectra::Function::spectrogram>(options, x, window);
}
/// @}

/// The short-time Fourier transform: `fft(segment * window) / sum(window)` for each segment.
///
/// The result is complex, with the axes of `spectrogram`. The default window is the periodic Hann window.
/// @ingroup spectra
/// @{
template <Expression X>
auto stft(const X& x, const StftOptions& options = {}) {
  return detail::spectra::analysis<detail::spectra::Function::stft>(options, x);
}
template <Expression X, Expression Window>
auto stft(const X& x, const Window& window, const StftOptions& options = {}) {
  return detail::spectra::analysis<detail::spectra::Function::stft>(options, x, window);
}
/// @}

/// The signal whose `stft` is nearest to `z`, whose last two axes are frequency and time.
///
/// `istft(z)` is real, and `istft<Sides::two>(z)` is complex. The zeros with which `stft` filled out its last segment
/// are part of the result.
/// @ingroup spectra
/// @{
template <Sides InputSides = Sides::one, Expression Z>
auto istft(const Z& z, const IstftOptions& options = {}) {
  return detail::spectra::synthesis<InputSides>(options, z);
}
template <Sides InputSides = Sides::one, Expression Z, Expression Window>
auto istft(const Z& z, const Window& window, const IstftOptions& options = {}) {
  return detail::spectra::synthesis<InputSides>(options, z, window);
}
/// @}

}  // namespace weft
