#include "fft/lane_dft.hpp"

#include "fft/fftw_plan.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {
namespace {

/// The length itself, or one that holds Bluestein's convolution. A multiple of 8 needs fewer passes than its
/// neighbours, but a multiple of 256 would put a butterfly's values in one set of the cache.
index_t inner_length(index_t length) {
  if (rough_factor(length) == 1) return length;
  index_t inner = ceil_div<index_t>(2 * length - 1, 8) * 8;
  while (rough_factor(inner) > 1 || inner % 256 == 0) inner += 8;
  return inner;
}

/// Turns the passes of a transform into those of `last.radix` such transforms, and then `last`.
void add_pass(std::vector<LanePass>& passes, const LanePass& last) {
  const std::size_t count = passes.size();
  if (last.last <= cached_lane_values) {
    for (LanePass& pass : passes) pass.last = last.last;
  } else {
    for (std::size_t k = 0; k < count * (last.radix - 1); ++k) {
      LanePass next = passes[k];
      next.first += last.span;
      next.last += last.span;
      passes.push_back(next);
    }
  }
  passes.push_back(last);
}

template <class Real, class V>
struct DftKernel {
  __attribute__((flatten)) static void run(const LaneDft<Real>& plan, void* values) {
    const Complex<Real>* const twiddles = plan.twiddles.data();
    for (const LanePass& pass : plan.passes)
      run_pass<PassKind::join>(static_cast<Complex<V>*>(values), pass, twiddles, [](std::size_t /*bytes*/) {});
  }
};

template <class Real, class V>
struct ChirpKernel {
  __attribute__((flatten)) static void run(const LaneDft<Real>& plan, void* memory) {
    const index_t length = plan.length;
    const index_t inner = plan.filter->length;
    const Complex<Real>* const chirp = plan.chirp.data();
    auto* const values = static_cast<Complex<V>*>(memory);
    for (index_t n = 0; n < inner; ++n) values[n] = n < length ? times(values[n], chirp[n]) : Complex<V>(V(0), V(0));
    plan.filter->run(values, plan.response.data());
    for (index_t k = 0; k < length; ++k) values[k] = times(values[k], chirp[k]);
  }
};

template <class Real>
void plan_factors(LaneDft<Real>& plan) {
  std::vector<int>& places = plan.places = {0};
  for (const LanePass& pass : plan_passes(plan.length, plan.twiddles)) {
    add_pass(plan.passes, pass);
    std::vector<int> longer(pass.last);
    for (int n = 0; n < pass.last; ++n) longer[n] = n % pass.radix * pass.span + places[n / pass.radix];
    places = std::move(longer);
  }
  plan.kernel = with_widest_lanes<DftKernel, Real>();
}

/// k n = (k^2 + n^2 - (k - n)^2) / 2 turns the DFT into a convolution between two multiplications by a chirp.
template <class Real>
void plan_chirps(LaneDft<Real>& plan, index_t inner, const char* function) {
  std::vector<cf64> taps(inner);
  std::vector<cf64> spectrum(inner);
  for (index_t n = 0; n < plan.length; ++n) {
    const cf64 root = root_of_unity(n * n, 2 * plan.length);
    plan.places.push_back(static_cast<int>(n));
    plan.chirp.emplace_back(root);
    taps[n] = taps[(inner - n) % inner] = conjugate(root) / static_cast<double>(inner);
  }
  FftwPlan({FftKind::forward, sizeof(double), inner, 1}, function).run(spectrum.data(), taps.data());
  for (const cf64 value : spectrum) plan.response.emplace_back(value);
  plan.filter = std::make_unique<LaneFilter<Real>>(inner);
  plan.kernel = with_widest_lanes<ChirpKernel, Real>();
}

}  // namespace

template <class Real>
LaneDft<Real>::LaneDft(index_t points, const char* function) : length(points) {
  const index_t inner = inner_length(length);
  inner == length ? plan_factors(*this) : plan_chirps(*this, inner, function);
}

template <class Real>
index_t LaneDft<Real>::bytes_for(index_t length) {
  return inner_length(length) * 2 * most_lanes<Real> * index_t{sizeof(Real)};
}

template struct LaneDft<float>;
template struct LaneDft<double>;

}  // namespace weft::detail
