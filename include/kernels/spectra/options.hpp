/// @file
/// The options of `welch`, `spectrogram`, `stft` and `istft`. Names and defaults are SciPy's.
#pragma once

#include "kernels/fft/problem.hpp"

namespace weft {

// GCC warns that a scoped `none` shadows the subscript of that name.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

/// What is taken out of each segment before it is windowed.
/// @ingroup spectra
enum class Detrend : std::uint8_t {
  none,      ///< Nothing.
  constant,  ///< Its mean.
  linear,    ///< Its least-squares line.
};

/// The units of a spectrum.
/// @ingroup spectra
enum class Scaling : std::uint8_t {
  density,   ///< Power per unit of frequency, which measures noise. SciPy's `stft` calls it `psd`.
  spectrum,  ///< Power in each bin, which measures tones.
};

/// Which frequencies a spectrum holds.
/// @ingroup spectra
enum class Sides : std::uint8_t {
  one,  ///< Those of `rfft`, for a real signal. A complex signal has two sides regardless.
  two,  ///< Those of `fft`.
};

/// How `stft` continues a signal for half a segment past each end, so that the first segment is centred on its start.
/// @ingroup spectra
enum class Boundary : std::uint8_t {
  none,      ///< It does not.
  zeros,     ///< `0 0 | 1 2 4`
  constant,  ///< `1 1 | 1 2 4`
  even,      ///< `4 2 | 1 2 4`
  odd,       ///< `-2 0 | 1 2 4`
};

#pragma GCC diagnostic pop

/// The options of `welch` and `spectrogram`.
/// @ingroup spectra
struct SpectrumOptions {
  double fs = 1;                        ///< The sample rate.
  FftLength nperseg{};                  ///< A segment's length: by default the window's, or else 256.
  FftLength noverlap{};                 ///< By default half a segment for `welch`, and an eighth for `spectrogram`.
  FftLength nfft{};                     ///< The length to which a segment is padded: by default its own.
  Detrend detrend = Detrend::constant;  ///< What is taken out of each segment.
  Sides sides = Sides::one;             ///< One side gets the power of both.
  Scaling scaling = Scaling::density;   ///< The result's units.
  index_t axis = -1;                    ///< Time in the signal, and frequency in the result.
};

/// The options of `stft`.
/// @ingroup spectra
struct StftOptions {
  double fs = 1;                        ///< The sample rate, which only `Scaling::density` uses.
  FftLength nperseg{};                  ///< A segment's length: by default the window's, or else 256.
  FftLength noverlap{};                 ///< By default half a segment.
  FftLength nfft{};                     ///< The length to which a segment is padded: by default its own.
  Detrend detrend = Detrend::none;      ///< What is taken out of each segment.
  Sides sides = Sides::one;             ///< Which frequencies to give.
  Boundary boundary = Boundary::zeros;  ///< How the signal continues.
  bool padded = true;                   ///< Whether zeros then fill out the last segment, which is otherwise dropped.
  Scaling scaling = Scaling::spectrum;  ///< The units of the result's `abs2`.
  index_t axis = -1;                    ///< Time in the signal, and frequency in the result.
};

/// The options of `istft`, which should be those that `stft` had.
/// @ingroup spectra
struct IstftOptions {
  double fs = 1;                        ///< The sample rate, which only `Scaling::density` uses.
  FftLength nperseg{};                  ///< By default the window's length, or else what the bins imply.
  FftLength noverlap{};                 ///< By default half a segment.
  FftLength nfft{};                     ///< By default what the bins imply.
  bool boundary = true;                 ///< Whether `stft` continued the signal past its ends.
  Scaling scaling = Scaling::spectrum;  ///< The units of the input's `abs2`.
};

}  // namespace weft
