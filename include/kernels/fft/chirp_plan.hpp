/// @file
/// The plan of `chirp.hpp`, and the lengths that it suits.
#pragma once

#include "kernels/fft/plan.hpp"

namespace weft::detail {

/// A DFT of any length, as a convolution of `inner.length()` points.
struct ChirpFft {
  int length = 0;
  PowerOfTwoFft inner;
  const void* chirp = nullptr;     ///< `exp(-pi j n^2 / length)`, or its conjugate for the inverse transform.
  const void* spectrum = nullptr;  ///< Of the chirp's conjugate, over `inner.length()`.

  /// Whether padding wastes little enough to beat cuFFT, which can pad to other lengths than powers of two.
  bool is_tight() const { return 4 * inner.length() <= 11 * length; }
};

/// Whether `length` has so large a prime factor that no block FFT is faster, and its convolution fits `shared_bytes`.
bool suits_chirp_fft(index_t length, std::size_t real_size, std::size_t shared_bytes, bool in_tile = false);

/// A plan, and the owners of its tables. Keep it until the kernel has been launched.
struct PreparedChirpFft {
  ChirpFft plan;
  Handle<Buffer> twiddles;
  Handle<Buffer> table;
};

/// The plan for a length that it suits, from a GPU executor's cache. A dry run gets no tables.
PreparedChirpFft prepare_chirp_fft(const Evaluation& evaluation, index_t length, std::size_t real_size, bool inverse);

}  // namespace weft::detail
