/// @file
/// DFTs of many rows at once, one in each lane of a vector, so that no length needs a shuffle or wastes a lane.
#pragma once

#include <vector>

#include "kernels/math/complex.hpp"

namespace weft::detail {

/// A filter bank multiplies channel k of row t by `exp(-2 pi j k t D / M)` after its DFT, or by the conjugate before.
enum class Mixing : std::uint8_t { none, after, before };

/// Value k of row i has its real part at `data[2 k pitch + i]`, and its imaginary part one `pitch` further on.
template <class Real>
struct Planes {
  Real* data;
  index_t pitch;
  index_t columns;  ///< The rows that they hold. They have room for whole cache lines.
};

/// Whether the length is a product of the radices. Any other takes Bluestein's method, at about four times the cost.
bool is_smooth_length(index_t length);

template <class Real>
struct PlaneDft {
  static constexpr int line = 64 / sizeof(Real);

  struct Key {
    index_t length;  ///< M.
    index_t step;    ///< D modulo M.

    bool operator==(const Key&) const = default;
  };

  PlaneDft(const Key& key, const char* function);

  static index_t scratch_bytes(index_t length);

  /// Replaces each row with its forward DFT, of which the first `kept` values are stored. `rotation` is t D modulo M
  /// for the first row, and `scratch` starts a cache line.
  void run(const Planes<Real>& planes, index_t kept, Mixing mixing, index_t rotation, void* scratch) const;

  int length;
  int step;
  std::vector<int> radices;             ///< Of the passes, which decimate in time. Their product is the inner length.
  std::vector<int> places;              ///< Where the first pass wants each input.
  std::vector<Complex<Real>> twiddles;  ///< The inner length's roots of unity.
  std::vector<Complex<Real>> roots;     ///< Those of `length`.
  std::vector<Real> lane_roots;         ///< For each k, `roots[k i step]` for a line of lanes i: real, then imaginary.
  std::vector<Complex<Real>> chirp;     ///< Empty for a smooth length.
  std::vector<Complex<Real>> response;  ///< The DFT of the conjugate chirp, over the inner length.
};

}  // namespace weft::detail
