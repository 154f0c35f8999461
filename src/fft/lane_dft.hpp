/// @file
/// DFTs of several rows at once on the host, one in each lane of a vector, so that no length needs a shuffle.
#pragma once

#include <memory>
#include <vector>

#include "fft/lane_filter.hpp"
#include "fft/roots.hpp"

namespace weft::detail {

/// The forward DFT of an array of `Complex<V>`, where `V` is the widest `Lanes` of this processor. A length with a
/// prime factor above 7 takes Bluestein's method, at about four times the cost.
template <class Real>
struct LaneDft {
  LaneDft(index_t points, const char* function);

  /// The size of that array, whatever the processor.
  static index_t bytes_for(index_t length);

  /// Takes input n from `values[places[n]]`, and leaves output k in `values[k]`.
  void run(void* values) const { kernel(*this, values); }

  index_t length;
  std::vector<int> places;
  std::vector<LanePass> passes;
  std::vector<Complex<Real>> twiddles;
  std::unique_ptr<const LaneFilter<Real>> filter;  ///< Bluestein's method has this and what follows, and no passes.
  std::vector<Complex<Real>> chirp;
  std::vector<Complex<Real>> response;  ///< The DFT of the conjugate chirp, over the filter's length.
  void (*kernel)(const LaneDft&, void*);
};

/// Factors that change from lane to lane: `exp(-2 pi j k i step / order)` in lane i, for each k below `count`.
template <class Real>
class LaneRoots {
 public:
  LaneRoots(index_t count, index_t step, index_t order) : parts_(2 * line * count) {
    for (index_t k = 0; k < count; ++k) {
      for (index_t i = 0; i < line; ++i) {
        const Complex<Real> root(root_of_unity(k * i * step, order));
        parts_[2 * k * line + i] = root.re;
        parts_[(2 * k + 1) * line + i] = root.im;
      }
    }
  }

  const Real* data() const { return parts_.data(); }

  /// From `data()`, which a loop keeps in a register.
  template <class V>
  static WEFT_INLINE Complex<V> at(const Real* parts, index_t k) {
    return {V::load(parts + 2 * k * line), V::load(parts + (2 * k + 1) * line)};
  }

 private:
  static constexpr index_t line = most_lanes<Real>;

  std::vector<Real> parts_;
};

}  // namespace weft::detail
