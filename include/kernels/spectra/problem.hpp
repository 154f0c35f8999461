/// @file
/// Short-time spectra of tensors in memory, without their types.
#pragma once

#include "kernels/spectra/options.hpp"

namespace weft::detail::spectra {

enum class Function : std::uint8_t { welch, spectrogram, stft, istft };

/// The longest segment, padding included. Kernels index a segment in 32 bits.
inline constexpr index_t max_length = index_t{1} << 30;

/// A call with its defaults filled in. Segment s starts at sample `s * hop - lead`.
struct Spec {
  Function function{};
  std::size_t real_size = sizeof(float);
  bool complex = false;  ///< Whether the signal is.
  int axis = 0;          ///< The signal's time.
  index_t samples = 0;   ///< In one signal.
  index_t length = 0;    ///< Of a segment and of the window.
  index_t hop = 0;
  index_t lead = 0;
  index_t segments = 0;  ///< In one signal.
  index_t points = 0;    ///< Of the FFT.
  index_t bins = 0;      ///< Fewer than `points` if there is one side.
  Detrend detrend{};
  Boundary boundary{};
  Scaling scaling{};
  double fs = 1;
  Dims shape;  ///< Of the result.
};

/// What is known of a call's inputs before they exist.
struct Inputs {
  Dims shape;
  std::size_t real_size;
  bool complex;      ///< Whether the signal is, be it the input or the result.
  FftLength window;  ///< The length of the caller's window, if there is one.
};

/// These throw for bad options.
Spec specify(Function function, const Inputs& inputs, const SpectrumOptions& options);
Spec specify(Function function, const Inputs& inputs, const StftOptions& options);
Spec specify(Function function, const Inputs& inputs, const IstftOptions& options);

/// `out` is not empty and overlaps no input. All have any strides. A `window` of rank 0 stands for the default one.
void run(const Evaluation& evaluation, const Spec& spec, const RawTensor& out, const RawTensor& in,
         const RawTensor& window = {});

}  // namespace weft::detail::spectra
