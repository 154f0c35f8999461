/// @file
/// Transforms of every kind through `LaneDft`, for rows with any strides.
#pragma once

#include "fft/lane_dft.hpp"
#include "fft/rows.hpp"

namespace weft::detail {

/// Multiplies output k of row r by `exp(-2 pi j r k / (rows length))`, between the stages of a longer transform.
template <class Real>
struct Twist {
  Twist(index_t rows, index_t length);

  LaneRoots<Real> lanes;
  std::vector<Complex<Real>> groups;  ///< For the first row of each vector in turn, and then for each k.
};

/// An even number of reals is transformed as half as many complex numbers. Rows never share a transform, so a NaN
/// stays in its own.
template <class Real>
struct LaneFft {
  struct Key {
    FftKind kind;
    index_t length;

    bool operator==(const Key&) const = default;
  };

  struct Call {
    SpacedRows out;
    SpacedRows in;  ///< Apart from `out`, or each row the start of its row.
    index_t first;  ///< With a twist, a multiple of the lanes.
    index_t last;
    Real scale = 1;
    const Twist<Real>* twist = nullptr;
  };

  LaneFft(const Key& key, const char* function);

  /// Transforms the rows `[first, last)`. `scratch` has `scratch_bytes`, and starts a cache line.
  void run(const Call& call, char* scratch) const;

  FftKind kind;
  index_t length;
  LaneDft<Real> dft;
  std::vector<Complex<Real>> roots;  ///< Up to half a turn if the DFT has half the length, and otherwise none.
  index_t planes_bytes;
  index_t scratch_bytes;
};

}  // namespace weft::detail
