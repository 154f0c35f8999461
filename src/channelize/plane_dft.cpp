#include "channelize/plane_dft.hpp"

namespace weft::detail {
namespace {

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
struct MixingKernel {
  using Value = Complex<V>;

  /// Gives the mixing factors of channels 0, 1, 2, ... in turn.
  struct Mixer {
    const Complex<Real>* roots;
    const Real* lane_roots;
    index_t length;
    index_t rotation;
    index_t channel = 0;
    index_t power = 0;

    WEFT_INLINE Value next() {
      const Value factor = times(LaneRoots<Real>::template at<V>(lane_roots, channel++), roots[power]);
      power += power + rotation < length ? rotation : rotation - length;
      return factor;
    }
  };

  static WEFT_INLINE void column(const DftCall<Real>& a, Real* data, index_t rotation) {
    const index_t length = a.plan.dft.length;
    const index_t pitch = a.planes.pitch;
    const int* const places = a.plan.dft.places.data();
    Mixer mixer{a.plan.roots.data(), a.plan.lane_roots.data(), length, rotation};
    auto* const values = static_cast<Value*>(a.scratch);
    for (index_t n = 0; n < length; ++n) {
      Value x(V::load(data + 2 * n * pitch), V::load(data + (2 * n + 1) * pitch));
      if (a.mixing == Mixing::before) x = x * conjugate(mixer.next());
      values[places[n]] = x;
    }
    a.plan.dft.run(values);
    for (index_t k = 0; k < a.kept; ++k) {
      Value y = values[k];
      if (a.mixing == Mixing::after) y = y * mixer.next();
      y.re.store(data + 2 * k * pitch);
      y.im.store(data + (2 * k + 1) * pitch);
    }
  }

  __attribute__((flatten)) static void run(const DftCall<Real>& call) {
    const DftCall<Real> a = call;
    for (index_t first = 0; first < a.planes.columns; first += V::count) {
      const index_t rotation = a.mixing == Mixing::none ? 0 : (a.rotation + first * a.plan.step) % a.plan.dft.length;
      column(a, a.planes.data + first, rotation);
    }
  }
};

}  // namespace

template <class Real>
PlaneDft<Real>::PlaneDft(const Key& key, const char* function)
    : dft(key.length, function),
      step(key.step),
      roots(roots_of_unity<Real>(key.length, key.length)),
      lane_roots(key.length, key.step, key.length) {}

template <class Real>
void PlaneDft<Real>::run(const Planes<Real>& planes, index_t kept, Mixing mixing, index_t rotation,
                         void* scratch) const {
  if (step == 0 && rotation == 0) mixing = Mixing::none;
  with_widest_lanes<MixingKernel, Real>()({*this, planes, kept, mixing, rotation, scratch});
}

template struct PlaneDft<float>;
template struct PlaneDft<double>;

}  // namespace weft::detail
