/// @file
/// FIR filters by the window method, as in `scipy.signal`.
#pragma once

#include <initializer_list>
#include <span>

#include "dsl/executors.hpp"
#include "dsl/transform.hpp"
#include "dsl/windows.hpp"

namespace weft {

/// The frequencies at which a filter changes between passing and stopping. It refers to its argument.
/// @ingroup signals
class Cutoffs {
 public:
  /// One frequency.
  Cutoffs(double frequency) : single_(frequency) {}

  /// A braced list, in ascending order.
  Cutoffs(std::initializer_list<double> frequencies) : Cutoffs(std::span(frequencies.begin(), frequencies.size())) {}

  /// The same from a container of doubles, such as a vector.
  template <std::convertible_to<std::span<const double>> List>
  Cutoffs(const List& frequencies) : list_(frequencies), is_list_(true) {}

  /// The frequencies.
  std::span<const double> values() const { return is_list_ ? list_ : std::span(&single_, 1); }

 private:
  double single_ = 0;
  std::span<const double> list_;
  bool is_list_ = false;
};

/// The options of `firwin`.
/// @ingroup signals
struct FirOptions {
  bool pass_zero = true;  ///< Whether the band from 0 to the first cutoff passes. False gives a high-pass or band-pass.
  bool scale = true;      ///< Whether to make the gain exactly 1 in the first passband.
  double fs = 2;          ///< The sample rate, in the cutoffs' unit. By default 1 is the Nyquist frequency.
};

/// What `kaiserord` chooses.
/// @ingroup signals
struct KaiserOrder {
  index_t taps;  ///< The filter's length.
  double beta;   ///< The parameter of `kaiser`.
};

namespace detail {

/// Throws unless a filter of this length can have these bands.
void check_fir_design(index_t taps, const Cutoffs& cutoffs, const FirOptions& options);

/// The taps for a dense window on the host, as floats or doubles.
Handle<Buffer> design_fir(const Tensor<double, 1>& window, const Cutoffs& cutoffs, const FirOptions& options,
                          std::size_t real_size);

Tensor<double, 1> default_fir_window(index_t taps);

/// Values that were computed on the host, and are copied to whichever executor reads them.
template <class T>
struct Designed {
  using value_type = T;
  static constexpr int rank = 1;
  Shape<1> shape;
  Handle<Buffer> values;

  void run(Evaluation& evaluation, const Tensor<T, 1>& out) const {
    evaluation.note({"copy: ", shape[0], " taps from the host"});
    if (evaluation.dry()) return;
    transfer(evaluation.context(), evaluation.function(), raw(out), raw(dense_tensor<T, 1>(shape, values)));
  }
};

template <class T>
auto designed(const Tensor<double, 1>& window, const Cutoffs& cutoffs, const FirOptions& options) {
  static_assert(Real<T>, "weft: firwin's taps are float or double; convert them with astype");
  return transform(Designed<T>{window.shape(), design_fir(window, cutoffs, options, sizeof(T))});
}

}  // namespace detail

/// @addtogroup signals
/// @{

/// A linear-phase filter as long as `window`, whose gain is a half at each cutoff: `firwin(kaiser(101, 8), 0.25)`.
///
/// It is designed at once, in double on the host. The result is an expression for either executor, which copies it
/// each time that it is evaluated, so `eval` it once for repeated use. A filter that passes the Nyquist frequency needs
/// an odd length.
template <class T = double, Expression Weights>
auto firwin(const Weights& window, const Cutoffs& cutoffs, const FirOptions& options = {}) {
  static_assert(Weights::rank == 1 && !detail::is_complex<typename Weights::value_type>,
                "weft: firwin needs a number of taps, or a real window of rank 1");
  detail::check_fir_design(window.size(), cutoffs, options);
  const Host host{1};
  if constexpr (detail::is_stored<Weights>) {
    return detail::designed<T>(host.eval(astype<double>(host.copy(window))), cutoffs, options);
  } else {
    return detail::designed<T>(host.eval(astype<double>(window)), cutoffs, options);
  }
}

/// The same with a Hamming window of `taps` samples.
template <class T = double>
auto firwin(index_t taps, const Cutoffs& cutoffs, const FirOptions& options = {}) {
  detail::check_fir_design(taps, cutoffs, options);
  return detail::designed<T>(detail::default_fir_window(taps), cutoffs, options);
}

/// The `beta` of a Kaiser window with which `firwin` attenuates its stopbands by this many decibels.
double kaiser_beta(double attenuation);

/// About how many decibels a Kaiser design of this length attenuates, for a transition as `kaiserord` measures it.
double kaiser_atten(index_t taps, double width);

/// The Kaiser window for ripple that is `attenuation` dB down in every band, which must be at least 8, and transitions
/// that are `width` wide, where 1 is the Nyquist frequency.
KaiserOrder kaiserord(double attenuation, double width);

/// @}

}  // namespace weft
