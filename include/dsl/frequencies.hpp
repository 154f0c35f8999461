/// @file
/// The frequencies of a Fourier transform's bins, as generators.
#pragma once

#include "dsl/generators.hpp"

namespace weft {
namespace detail {

template <class T>
struct BinFrequency {
  double length;
  double last_positive;
  double resolution;

  WEFT_INLINE T operator()(index_t i) const {
    const auto bin = index_as<double>(i);
    return convert<T>((bin - (bin > last_positive ? length : 0)) * resolution);
  }
};

template <class T>
auto bin_frequencies(const char* name, index_t length, double spacing, bool one_sided) {
  if (length < 1) fail(name, {"the length must be at least 1, not ", length});
  if (spacing == 0 || !math::isfinite(spacing)) fail(name, {"the spacing must be finite and not 0, but is ", spacing});
  const auto n = static_cast<double>(length);
  const BinFrequency<T> frequency{n, one_sided ? n : (n - 1) / 2, 1 / (n * spacing)};
  return generate(name, frequency, one_sided ? length / 2 + 1 : length);
}

}  // namespace detail

/// The frequency of each bin of the `fft` of `n` samples that are `spacing` apart: 0, the positive ones, then the
/// negative ones.
/// @ingroup generators
template <class T = double>
auto fftfreq(index_t n, double spacing = 1) {
  return detail::bin_frequencies<T>("fftfreq", n, spacing, false);
}

/// The same for the `n / 2 + 1` bins of `rfft`, none of which is negative.
/// @ingroup generators
template <class T = double>
auto rfftfreq(index_t n, double spacing = 1) {
  return detail::bin_frequencies<T>("rfftfreq", n, spacing, true);
}

}  // namespace weft
