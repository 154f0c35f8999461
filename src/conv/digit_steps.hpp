/// @file
/// The steps that cut dense integers into digits, and put their products together again.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft::detail::convolution {

inline constexpr index_t digit_line = 1024;

struct TakeDigit {
  Samples<std::int64_t> from;
  double* to;
  int shift;
  std::int64_t mask;  ///< All ones for the top digit, which keeps the sign.

  WEFT_INLINE void operator()(index_t line, index_t lane, index_t lanes) const {
    const index_t end = lesser(from.length, (line + 1) * digit_line);
    for (index_t i = line * digit_line + lane; i < end; i += lanes)
      to[i] = static_cast<double>(from.inside(i) >> shift & mask);
  }
};

struct AddDigitProduct {
  const double* from;
  std::uint64_t* to;
  index_t count;
  int shift;  ///< 0 for the first product, which starts the sums.

  WEFT_INLINE void operator()(index_t line, index_t lane, index_t lanes) const {
    const index_t end = lesser(count, (line + 1) * digit_line);
    for (index_t i = line * digit_line + lane; i < end; i += lanes) {
      // Beside this number, a double's last bit is worth 1: so the sum rounds, and its low bits are the integer.
      constexpr double rounder = 0x1.8p52;
      const std::uint64_t nearest = bit_cast<std::uint64_t>(from[i] + rounder) - bit_cast<std::uint64_t>(rounder);
      to[i] = (shift > 0 ? to[i] : 0) + (nearest << shift);
    }
  }
};

}  // namespace weft::detail::convolution
