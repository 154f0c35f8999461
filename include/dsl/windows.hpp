/// @file
/// The windows of `scipy.signal.windows`, as generators.
#pragma once

#include "dsl/generators.hpp"
#include "kernels/signal/windows.hpp"

namespace weft {

/// Whether a window's last sample mirrors its first.
/// @ingroup generators
enum class Symmetry : std::uint8_t {
  symmetric,  ///< It does, as in NumPy. For filter design.
  periodic,   ///< It does not: the window is the symmetric one of n + 1 samples without its last. For spectra.
};

namespace detail {

template <class T>
struct WindowPrecision {
  static_assert(!Whole<real_t<T>>, "weft: a window's elements must be floating-point or complex");
  using type = Either<sizeof(real_t<T>) == 8, double, float>;
};

template <class T>
using window_real_t = typename WindowPrecision<T>::type;

/// Folds the index, so that both ends are equally accurate. A window of one sample is 1.
template <class T, class Profile>
struct Window {
  using Real = window_real_t<T>;
  Profile profile;
  index_t period;
  Real place_per_sample;

  WEFT_INLINE T operator()(index_t i) const {
    const Real weight = profile(index_as<Real>(lesser(i, period - i)) * place_per_sample);
    return convert<T>(place_per_sample == 0 ? Real{1} : weight);
  }
};

/// Measured from the middle, where a narrow bell in a long window needs its precision.
template <class T>
struct Bell {
  double middle;
  double per_sample;

  WEFT_INLINE T operator()(index_t i) const {
    const auto z = static_cast<window_real_t<T>>((index_as<double>(i) - middle) * per_sample);
    return convert<T>(math::exp(z * z / -2));
  }
};

inline index_t window_period(index_t count, Symmetry symmetry) {
  return count <= 1 ? 0 : symmetry == Symmetry::periodic ? count : count - 1;
}

template <class T, class Profile>
auto window(const char* name, const Profile& profile, index_t count, Symmetry symmetry) {
  const index_t period = window_period(count, symmetry);
  const auto step = static_cast<window_real_t<T>>(period == 0 ? 0 : 2 / static_cast<double>(period));
  return generate(name, Window<T, Profile>{profile, period, step}, count);
}

template <class T, int Terms>
auto cosine_window(const char* name, const double (&amplitudes)[Terms], index_t count, Symmetry symmetry) {
  return window<T>(name, CosineSum<window_real_t<T>, Terms>(amplitudes), count, symmetry);
}

}  // namespace detail

/// @addtogroup generators
/// @{

/// The rectangular window: all ones.
template <class T = double>
auto boxcar(index_t count, [[maybe_unused]] Symmetry symmetry = Symmetry::symmetric) {
  detail::checked_size("boxcar", Shape<1>{count});
  return ones<T>(Shape<1>{count});
}

/// The triangle whose ends are 0.
template <class T = double>
auto bartlett(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::window<T>("bartlett", detail::Tent{}, count, symmetry);
}

/// The Hann window, `0.5 - 0.5 cos(2 pi i / (count - 1))`.
template <class T = double>
auto hann(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::cosine_window<T>("hann", {0.5, 0.5}, count, symmetry);
}

/// The Hamming window, `0.54 - 0.46 cos(2 pi i / (count - 1))`.
template <class T = double>
auto hamming(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::cosine_window<T>("hamming", {0.54, 0.46}, count, symmetry);
}

/// The Blackman window, whose highest sidelobe is at -58 dB.
template <class T = double>
auto blackman(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::cosine_window<T>("blackman", {0.42, 0.5, 0.08}, count, symmetry);
}

/// The four-term Blackman-Harris window, whose highest sidelobe is at -92 dB.
template <class T = double>
auto blackmanharris(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::cosine_window<T>("blackmanharris", {0.35875, 0.48829, 0.14128, 0.01168}, count, symmetry);
}

/// Nuttall's four-term window, whose highest sidelobe is at -98 dB.
template <class T = double>
auto nuttall(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::cosine_window<T>("nuttall", {0.3635819, 0.4891775, 0.1365995, 0.0106411}, count, symmetry);
}

/// The flat-top window, which measures a tone's amplitude wherever it falls between bins.
template <class T = double>
auto flattop(index_t count, Symmetry symmetry = Symmetry::symmetric) {
  return detail::cosine_window<T>("flattop", {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}, count,
                                  symmetry);
}

/// Ones, with cosine tapers over the fraction `alpha` of the length. It is `boxcar` up to 0, and `hann` from 1.
template <class T = double>
auto tukey(index_t count, double alpha = 0.5, Symmetry symmetry = Symmetry::symmetric) {
  using Real = detail::window_real_t<T>;
  if (math::isnan(alpha)) detail::fail("tukey", {"alpha must be a number, not ", alpha});
  return detail::window<T>("tukey", detail::TaperedCosine<Real>{static_cast<Real>(detail::lesser(alpha, 1.0))}, count,
                           symmetry);
}

/// A Gaussian whose standard deviation is `deviation` samples.
template <class T = double>
auto gaussian(index_t count, double deviation, Symmetry symmetry = Symmetry::symmetric) {
  if (!(deviation > 0)) detail::fail("gaussian", {"the standard deviation must be above 0, not ", deviation});
  const double middle = static_cast<double>(detail::window_period(count, symmetry)) / 2;
  return detail::generate("gaussian", detail::Bell<T>{middle, 1 / deviation}, count);
}

/// The Kaiser window. A greater `beta` lowers the sidelobes and widens the main lobe; `kaiserord` chooses one.
template <class T = double>
auto kaiser(index_t count, double beta, Symmetry symmetry = Symmetry::symmetric) {
  if (!math::isfinite(beta)) detail::fail("kaiser", {"beta must be finite, not ", beta});
  return detail::window<T>("kaiser", detail::KaiserBessel<detail::window_real_t<T>>(math::abs(beta)), count, symmetry);
}

/// @}

}  // namespace weft
