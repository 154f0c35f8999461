/// @file
/// A filter bank's DFTs and mixing, for rows that lie in planes.
#pragma once

#include "fft/lane_dft.hpp"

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

template <class Real>
struct PlaneDft {
  static constexpr int line = most_lanes<Real>;

  struct Key {
    index_t length;  ///< M.
    index_t step;    ///< D modulo M.

    bool operator==(const Key&) const = default;
  };

  PlaneDft(const Key& key, const char* function);

  /// Replaces each row with its forward DFT, of which the first `kept` values are stored. `rotation` is t D modulo M
  /// for the first row, and `scratch` has the bytes that `LaneDft` asks for.
  void run(const Planes<Real>& planes, index_t kept, Mixing mixing, index_t rotation, void* scratch) const;

  LaneDft<Real> dft;
  index_t step;
  std::vector<Complex<Real>> roots;  ///< Those of the length.
  LaneRoots<Real> lane_roots;
};

}  // namespace weft::detail
