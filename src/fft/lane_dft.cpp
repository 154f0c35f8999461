#include "fft/lane_dft.hpp"

#include "fft/fftw_plan.hpp"
#include "kernels/fft/butterfly.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/host/unroll.hpp"

namespace weft::detail {
namespace {

constexpr int all_radices[] = {8, 4, 2, 3, 5, 7};

/// The length itself, or one that holds Bluestein's convolution. A multiple of 8 needs fewer passes than its
/// neighbours, but a multiple of 256 would put a butterfly's values in one set of the cache.
index_t inner_length(index_t length) {
  if (rough_factor(length) == 1) return length;
  index_t inner = ceil_div<index_t>(2 * length - 1, 8) * 8;
  while (rough_factor(inner) > 1 || inner % 256 == 0) inner += 8;
  return inner;
}

/// Turns the passes of a transform into those of `last.radix` such transforms, and then `last`. Short transforms share
/// their passes, and longer ones are finished one by one, while they are in the cache.
template <class Pass>
void add_pass(std::vector<Pass>& passes, const Pass& last) {
  constexpr int cached_values = 256;
  const std::size_t count = passes.size();
  if (last.last <= cached_values) {
    for (Pass& pass : passes) pass.last = last.last;
  } else {
    for (std::size_t k = 0; k < count * (last.radix - 1); ++k) {
      Pass next = passes[k];
      next.first += last.span;
      next.last += last.span;
      passes.push_back(next);
    }
  }
  passes.push_back(last);
}

template <class Real, class V>
struct DftKernel {
  using Value = Complex<V>;

  using Pass = typename LaneDft<Real>::Pass;

  template <int Radix>
  static WEFT_INLINE void join(Value* values, const Pass pass, const Complex<Real>* twiddles) {
    const index_t span = pass.span;
    for (Value* group = values + pass.first; group != values + pass.last; group += span * Radix) {
      for (index_t j = 0; j < span; ++j) {
        Value x[Radix];
        WEFT_UNROLL_FULLY
        for (int r = 0; r < Radix; ++r) x[r] = group[j + r * span];
        if (j > 0) {
          WEFT_UNROLL_FULLY
          for (int r = 1; r < Radix; ++r) x[r] = times(x[r], twiddles[j * r * pass.twiddle_step]);
        }
        butterfly<Radix>(x);
        WEFT_UNROLL_FULLY
        for (int r = 0; r < Radix; ++r) group[j + r * span] = x[r];
      }
    }
  }

  static WEFT_INLINE void passes(const LaneDft<Real>& plan, Value* values) {
    const Complex<Real>* const twiddles = plan.twiddles.data();
    for (const Pass& pass : plan.passes) {
      if (pass.radix == 8) join<8>(values, pass, twiddles);
      if (pass.radix == 4) join<4>(values, pass, twiddles);
      if (pass.radix == 2) join<2>(values, pass, twiddles);
      if (pass.radix == 3) join<3>(values, pass, twiddles);
      if (pass.radix == 5) join<5>(values, pass, twiddles);
      if (pass.radix == 7) join<7>(values, pass, twiddles);
    }
  }

  __attribute__((flatten)) static void run(const LaneDft<Real>& plan, void* memory) {
    const index_t length = plan.length;
    const index_t inner = std::ssize(plan.places);
    const int* const places = plan.places.data();
    const Complex<Real>* const chirp = plan.chirp.data();
    const Complex<Real>* const response = plan.response.data();
    const bool convolves = inner != length;
    auto* const first = static_cast<Value*>(memory);
    for (index_t n = 0; convolves && n < inner; ++n) {
      first[places[n]] = n < length ? times(first[places[n]], chirp[n]) : Value(V(0), V(0));
    }
    // One call of the passes serves both transforms, so that they are compiled once.
    for (Value* values = first;; values += inner) {
      passes(plan, values);
      if (!convolves || values != first) break;
      // The inverse transform is the forward one between two conjugations.
      for (index_t k = 0; k < inner; ++k) first[inner + places[k]] = conjugate(times(first[k], response[k]));
    }
    for (index_t k = 0; convolves && k < length; ++k) first[k] = times(conjugate(first[inner + k]), chirp[k]);
  }
};

}  // namespace

template <class Real>
LaneDft<Real>::LaneDft(index_t points, const char* function)
    : length(points), places{0}, kernel(with_widest_lanes<DftKernel, Real>()) {
  const index_t inner = inner_length(length);
  twiddles = roots_of_unity<Real>(inner, inner);
  for (const int radix : all_radices) {
    while (inner / std::ssize(places) % radix == 0) {
      const auto span = static_cast<int>(places.size());
      add_pass(passes, {radix, span, static_cast<int>(inner) / (span * radix), 0, span * radix});
      std::vector<int> longer(places.size() * radix);
      for (std::size_t n = 0; n < longer.size(); ++n) {
        longer[n] = static_cast<int>(n % radix * places.size()) + places[n / radix];
      }
      places = std::move(longer);
    }
  }
  if (inner == length) return;

  // k n = (k^2 + n^2 - (k - n)^2) / 2 turns the DFT into a convolution between two multiplications by a chirp.
  std::vector<cf64> filter(inner);
  std::vector<cf64> spectrum(inner);
  for (index_t n = 0; n < length; ++n) {
    const cf64 root = root_of_unity(n * n, 2 * length);
    chirp.emplace_back(root);
    filter[n] = filter[(inner - n) % inner] = conjugate(root) / static_cast<double>(inner);
  }
  FftwPlan({FftKind::forward, sizeof(double), inner, 1}, function).run(spectrum.data(), filter.data());
  for (const cf64 value : spectrum) response.emplace_back(value);
}

template <class Real>
index_t LaneDft<Real>::bytes_for(index_t length) {
  const index_t inner = inner_length(length);
  return (inner == length ? inner : 2 * inner) * 2 * LaneRoots<Real>::line * index_t{sizeof(Real)};
}

template struct LaneDft<float>;
template struct LaneDft<double>;

}  // namespace weft::detail
