#include "channelize/plane_dft.hpp"

#include <cmath>
#include <numbers>

#include "fft/fftw_plan.hpp"
#include "host/lanes.hpp"
#include "kernels/fft/butterfly.hpp"

namespace weft::detail {
namespace {

constexpr int all_radices[] = {8, 4, 2, 3, 5, 7};

cf64 root_of_unity(index_t power, index_t order) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(power % order) / static_cast<double>(order);
  return {std::cos(angle), std::sin(angle)};
}

template <class Real>
std::vector<Complex<Real>> roots_of_unity(index_t order) {
  std::vector<Complex<Real>> roots(order);
  for (index_t k = 0; k < order; ++k) roots[k] = Complex<Real>(root_of_unity(k, order));
  return roots;
}

/// The length itself, or one that holds Bluestein's convolution. A multiple of 8 needs fewer passes than its
/// neighbours, but a multiple of 256 would put a butterfly's values in one set of the cache.
index_t inner_length(index_t length) {
  if (is_smooth_length(length)) return length;
  index_t inner = ceil_div<index_t>(2 * length - 1, 8) * 8;
  while (!is_smooth_length(inner) || inner % 256 == 0) inner += 8;
  return inner;
}

template <class Real>
struct DftCall {
  const PlaneDft<Real>& plan;
  Planes<Real> planes;
  index_t kept;
  Mixing mixing;
  index_t rotation;
  void* scratch;
};

template <class Real, class V>
struct DftKernel {
  using Value = Complex<V>;

  static WEFT_INLINE Value times(const Value& a, const Complex<Real>& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  static WEFT_INLINE Value conjugate(const Value& z) { return {z.re, -z.im}; }

  /// Joins groups of `Radix` transforms of length `span`.
  template <int Radix>
  static WEFT_INLINE void pass(Value* values, index_t length, index_t span, const Complex<Real>* twiddles) {
    const index_t groups = length / (span * Radix);
    for (Value* group = values; group != values + length; group += span * Radix) {
      for (index_t j = 0; j < span; ++j) {
        Value x[Radix];
#pragma GCC unroll 8
        for (int r = 0; r < Radix; ++r) x[r] = group[j + r * span];
        if (j > 0) {
#pragma GCC unroll 8
          for (int r = 1; r < Radix; ++r) x[r] = times(x[r], twiddles[j * r * groups]);
        }
        butterfly<Radix>(x);
#pragma GCC unroll 8
        for (int r = 0; r < Radix; ++r) group[j + r * span] = x[r];
      }
    }
  }

  static WEFT_INLINE void passes(const PlaneDft<Real>& plan, Value* values) {
    const index_t length = std::ssize(plan.places);
    const Complex<Real>* const twiddles = plan.twiddles.data();
    index_t span = 1;
    for (const int radix : plan.radices) {
      if (radix == 8) pass<8>(values, length, span, twiddles);
      if (radix == 4) pass<4>(values, length, span, twiddles);
      if (radix == 2) pass<2>(values, length, span, twiddles);
      if (radix == 3) pass<3>(values, length, span, twiddles);
      if (radix == 5) pass<5>(values, length, span, twiddles);
      if (radix == 7) pass<7>(values, length, span, twiddles);
      span *= radix;
    }
  }

  /// Gives the mixing factors of channels 0, 1, 2, ... in turn.
  struct Mixer {
    const Complex<Real>* roots;
    const Real* lane_roots;
    index_t length;
    index_t rotation;
    index_t power = 0;

    WEFT_INLINE Value next() {
      const Value factor = times(Value(V::load(lane_roots), V::load(lane_roots + PlaneDft<Real>::line)), roots[power]);
      lane_roots += 2 * PlaneDft<Real>::line;
      power += power + rotation < length ? rotation : rotation - length;
      return factor;
    }
  };

  static WEFT_INLINE void column(const DftCall<Real>& a, Real* data, index_t rotation) {
    const PlaneDft<Real>& plan = a.plan;
    const index_t length = plan.length;
    const index_t inner = std::ssize(plan.places);
    const index_t pitch = a.planes.pitch;
    const int* const places = plan.places.data();
    const Complex<Real>* const chirp = plan.chirp.data();
    const bool convolves = inner != length;
    Mixer mixer{plan.roots.data(), plan.lane_roots.data(), length, rotation};

    auto* values = static_cast<Value*>(a.scratch);
    for (index_t n = 0; n < length; ++n) {
      Value x(V::load(data + 2 * n * pitch), V::load(data + (2 * n + 1) * pitch));
      if (a.mixing == Mixing::before) x = x * conjugate(mixer.next());
      if (convolves) x = times(x, chirp[n]);
      values[places[n]] = x;
    }
    for (index_t n = length; n < inner; ++n) values[places[n]] = Value(V(0), V(0));
    for (bool again = convolves;; again = false) {
      passes(plan, values);
      if (!again) break;
      // The inverse transform is the forward one between two conjugations.
      const Complex<Real>* const response = plan.response.data();
      for (index_t k = 0; k < inner; ++k) values[inner + places[k]] = conjugate(times(values[k], response[k]));
      values += inner;
    }
    for (index_t k = 0; k < a.kept; ++k) {
      Value y = values[k];
      if (convolves) y = times(conjugate(y), chirp[k]);
      if (a.mixing == Mixing::after) y = y * mixer.next();
      y.re.store(data + 2 * k * pitch);
      y.im.store(data + (2 * k + 1) * pitch);
    }
  }

  __attribute__((flatten)) static void run(const DftCall<Real>& call) {
    const DftCall<Real> a = call;
    for (index_t first = 0; first < a.planes.columns; first += V::count) {
      const index_t rotation = a.mixing == Mixing::none ? 0 : (a.rotation + first * a.plan.step) % a.plan.length;
      column(a, a.planes.data + first, rotation);
    }
  }
};

}  // namespace

bool is_smooth_length(index_t length) {
  for (const int radix : all_radices) {
    while (length % radix == 0) length /= radix;
  }
  return length == 1;
}

template <class Real>
PlaneDft<Real>::PlaneDft(const Key& key, const char* function)
    : length(static_cast<int>(key.length)),
      step(static_cast<int>(key.step)),
      places{0},
      roots(roots_of_unity<Real>(key.length)),
      lane_roots(key.length * 2 * line) {
  const index_t inner = inner_length(length);
  twiddles = roots_of_unity<Real>(inner);
  for (const int radix : all_radices) {
    while (inner / std::ssize(places) % radix == 0) {
      radices.push_back(radix);
      std::vector<int> longer(places.size() * radix);
      for (std::size_t n = 0; n < longer.size(); ++n) {
        longer[n] = static_cast<int>(n % radix * places.size()) + places[n / radix];
      }
      places = std::move(longer);
    }
  }
  for (index_t k = 0; k < length; ++k) {
    for (index_t i = 0; i < line; ++i) {
      const Complex<Real> root = roots[k * i * step % length];
      lane_roots[2 * k * line + i] = root.re;
      lane_roots[(2 * k + 1) * line + i] = root.im;
    }
  }
  if (inner == length) return;

  // k n = (k^2 + n^2 - (k - n)^2) / 2 turns the DFT into a convolution between two multiplications by a chirp.
  std::vector<cf64> kernel(inner);
  std::vector<cf64> spectrum(inner);
  for (index_t n = 0; n < length; ++n) {
    const cf64 root = root_of_unity(n * n, 2 * key.length);
    chirp.emplace_back(root);
    kernel[n] = kernel[(inner - n) % inner] = cf64(root.re, -root.im) / static_cast<double>(inner);
  }
  FftwPlan({FftKind::forward, sizeof(double), inner, 1}, function).run(spectrum.data(), kernel.data());
  for (const cf64 value : spectrum) response.emplace_back(value);
}

template <class Real>
index_t PlaneDft<Real>::scratch_bytes(index_t length) {
  return inner_length(length) * (is_smooth_length(length) ? 1 : 2) * 2 * line * index_t{sizeof(Real)};
}

template <class Real>
void PlaneDft<Real>::run(const Planes<Real>& planes, index_t kept, Mixing mixing, index_t rotation,
                         void* scratch) const {
  if (step == 0 && rotation == 0) mixing = Mixing::none;
  with_widest_lanes<DftKernel, Real>()({*this, planes, kept, mixing, rotation, scratch});
}

template struct PlaneDft<float>;
template struct PlaneDft<double>;

}  // namespace weft::detail
