#include "fft/lane_fft.hpp"

#include <utility>

#include "host/wide_transpose.hpp"

namespace weft::detail {
namespace {

/// Whether a value of one row lies beside that of the next.
template <class Real>
bool are_neighbours(const SpacedRows& side) {
  return side.row_stride == index_t{sizeof(Real)} * (side.real ? 1 : 2);
}

/// Transposition visits short rows in an order that the processor cannot foresee.
WEFT_INLINE void fetch_later_rows(const char* first, index_t row_stride, index_t rows) {
  constexpr index_t short_row = 1024;
  if (row_stride > short_row) return;
  for (index_t byte = 0; byte < rows * row_stride; byte += 64)
    __builtin_prefetch(first + 2 * rows * row_stride + byte, 0, 2);
}

/// Copies between a few rows and `planes`, each of which holds one real from every row. Neighbours stay as they are.
template <class Real>
__attribute__((noinline)) void stage(Access access, const SpacedRows& side, index_t first, index_t rows, Real* planes,
                                     index_t lanes) {
  constexpr index_t size = sizeof(Real);
  const index_t parts = side.real ? 1 : 2;
  auto* const memory = reinterpret_cast<Real*>(side.row(first));
  const BlockSteps steps{side.stride / size, side.row_stride / size};
  if (steps.column == parts && !are_neighbours<Real>(side)) {
    fetch_later_rows(side.row(first), side.row_stride, rows);
    if (access == Access::read) return transpose_into(planes, lanes, memory, steps.row, {parts * side.count, rows});
    return transpose_into(memory, steps.row, planes, lanes, {rows, parts * side.count});
  }
  const auto move = [&](Real* far, BlockSteps far_steps, Real* near, BlockSize block) {
    const BlockSteps near_steps{1, parts * lanes};
    auto* const there = reinterpret_cast<char*>(far);
    auto* const here = reinterpret_cast<char*>(near);
    access == Access::read ? copy_block(here, near_steps, there, far_steps, block, size)
                           : copy_block(there, far_steps, here, near_steps, block, size);
  };
  if (are_neighbours<Real>(side)) return move(memory, {1, steps.column}, planes, {parts * rows, side.count});
  for (index_t part = 0; part < parts; ++part)
    move(memory + part, {steps.row, steps.column}, planes + part * lanes, {rows, side.count});
}

template <class Real, class V>
struct FftKernel {
  using Value = Complex<V>;
  using Plan = LaneFft<Real>;
  static constexpr index_t lanes = V::count;

  /// A value of every row: in planes, or where they lie if the rows are neighbours.
  struct Vectors {
    Real* data;
    index_t pitch;
    bool interleaved;  ///< Whether the parts of complex values alternate, and are not in two planes.
    bool staged;

    WEFT_INLINE Vectors(const SpacedRows& side, index_t first, Real* planes, bool whole) {
      staged = !whole || !are_neighbours<Real>(side);
      interleaved = are_neighbours<Real>(side) && !side.real;
      data = staged ? planes : reinterpret_cast<Real*>(side.row(first));
      pitch = staged ? (interleaved ? 2 : 1) * lanes : side.stride / index_t{sizeof(Real)};
    }

    WEFT_INLINE V real(index_t n) const { return V::load(data + n * pitch); }
    WEFT_INLINE void set_real(index_t n, const V& x) const { x.store(data + n * pitch); }

    /// Of real rows, these take neighbouring reals.
    WEFT_INLINE Value pair(index_t n) const {
      if (!interleaved) return {real(2 * n), real(2 * n + 1)};
      fetch_next(n);
      const V low = real(n);
      const V high = V::load(data + n * pitch + lanes);
      return {V::template unzip<0>(low, high), V::template unzip<1>(low, high)};
    }

    WEFT_INLINE void set_pair(index_t n, const Value& z) const {
      if (!interleaved) {
        set_real(2 * n, z.re);
        return set_real(2 * n + 1, z.im);
      }
      fetch_next(n);
      set_real(n, V::template zip<0>(z.re, z.im));
      V::template zip<1>(z.re, z.im).store(data + n * pitch + lanes);
    }

    /// The processor does not follow so many streams by itself.
    WEFT_INLINE void fetch_next(index_t n) const {
      for (const int bytes : {128, 192})
        __builtin_prefetch(reinterpret_cast<const char*>(data + n * pitch) + bytes, 0, 2);
    }
  };

  /// Bin k of a real signal, whose imaginary part is ignored where it must be zero.
  static WEFT_INLINE Value bin(const Vectors& from, bool real, index_t k, index_t length) {
    if (real) return {from.real(k), V(0)};
    const Value z = from.pair(k);
    return {z.re, k == 0 || 2 * k == length ? V(0) : z.im};
  }

  /// From bins k and h - k of 2h reals to twice bin k of their h pairs, or back. Both bins of the pairs are conjugated
  /// on the way back, which is as an inverse transform needs them.
  static WEFT_INLINE Value tangle(const Value& a, const Value& b, const Complex<Real>& root) {
    return a + b + times(a - b, Complex<Real>(root.im, -root.re));
  }

  /// An inverse transform is the forward one between two conjugations.
  static WEFT_INLINE void load(const Plan& plan, Value* values, const Vectors from, bool real) {
    const index_t count = plan.dft.length;
    const index_t length = plan.length;
    const int* const places = plan.dft.places.data();
    const Complex<Real>* const roots = plan.roots.data();
    if (plan.kind == FftKind::real_inverse && count < length) {
      for (index_t k = 0; k < count; ++k) {
        values[places[k]] = tangle(conjugate(bin(from, real, k, length)), bin(from, real, count - k, length), roots[k]);
      }
    } else if (plan.kind == FftKind::real_inverse) {
      for (index_t k = 0; 2 * k < count; ++k) {
        const Value z = bin(from, real, k, length);
        values[places[k]] = conjugate(z);
        values[places[k == 0 ? 0 : count - k]] = z;
      }
    } else if (real && count == length) {
      for (index_t n = 0; n < count; ++n) values[places[n]] = Value(from.real(n), V(0));
    } else {
      const Real sign = plan.kind == FftKind::inverse ? -1 : 1;
      for (index_t n = 0; n < count; ++n) {
        const Value z = from.pair(n);
        values[places[n]] = Value(z.re, z.im * sign);
      }
    }
  }

  static WEFT_INLINE void store(const Plan& plan, const typename Plan::Call& call, index_t first, const Vectors to,
                                const Value* values) {
    const index_t count = plan.dft.length;
    const bool inverse = plan.kind == FftKind::inverse || plan.kind == FftKind::real_inverse;
    const Real scale = call.scale;
    const Real imaginary_scale = inverse ? -scale : scale;
    if (plan.kind == FftKind::real_forward && count < plan.length) {
      const Complex<Real>* const roots = plan.roots.data();
      to.set_pair(0, {(values[0].re + values[0].im) * scale, V(0)});
      for (index_t k = 1; k < count; ++k) {
        const Value z = tangle(values[k], conjugate(values[count - k]), roots[k]);
        to.set_pair(k, {z.re * (scale / 2), z.im * (scale / 2)});
      }
      to.set_pair(count, {(values[0].re - values[0].im) * scale, V(0)});
    } else if (plan.kind == FftKind::real_inverse && count == plan.length) {
      for (index_t n = 0; n < count; ++n) to.set_real(n, values[n].re * scale);
    } else if (call.twist != nullptr) {
      const Real* const by_lane = call.twist->lanes.data();
      const Complex<Real>* const by_group = call.twist->groups.data() + first / lanes * count;
      for (index_t k = 0; k < count; ++k) {
        const Value z = values[k] * times(LaneRoots<Real>::template at<V>(by_lane, k), by_group[k]);
        to.set_pair(k, {z.re * scale, z.im * imaginary_scale});
      }
    } else {
      const index_t kept = lesser(count, call.out.count);
      for (index_t k = 0; k < kept; ++k) to.set_pair(k, {values[k].re * scale, values[k].im * imaginary_scale});
      if (plan.kind == FftKind::real_forward) to.set_pair(0, {values[0].re * scale, V(0)});
    }
  }

  __attribute__((flatten)) static void run(const Plan& plan, const typename Plan::Call& call, char* scratch) {
    auto* const planes = reinterpret_cast<Real*>(scratch);
    auto* const values = reinterpret_cast<Value*>(scratch + plan.planes_bytes);
    const index_t parts = call.in.real ? 1 : 2;
    const index_t needed = plan.kind == FftKind::real_inverse ? plan.length / 2 + 1 : plan.length;
    for (index_t first = call.first; first < call.last; first += lanes) {
      const index_t rows = lesser<index_t>(call.last - first, lanes);
      const Vectors from(call.in, first, planes, rows == lanes && call.in.count == needed);
      if (from.staged) {
        for (index_t n = rows == lanes ? parts * call.in.count : 0; n < parts * needed; ++n)
          V(0).store(planes + n * lanes);
        stage(Access::read, call.in, first, rows, planes, lanes);
      }
      load(plan, values, from, call.in.real);
      plan.dft.run(values);
      const Vectors to(call.out, first, planes, rows == lanes);
      store(plan, call, first, to, values);
      if (to.staged) stage(Access::write, call.out, first, rows, planes, lanes);
    }
  }
};

}  // namespace

template <class Real>
Twist<Real>::Twist(index_t rows, index_t length) : lanes(length, 1, rows * length) {
  for (index_t row = 0; row < rows; row += widest_lanes<Real>()) {
    for (index_t k = 0; k < length; ++k) groups.emplace_back(root_of_unity(row * k, rows * length));
  }
}

template <class Real>
LaneFft<Real>::LaneFft(const Key& key, const char* function)
    : kind(key.kind),
      length(key.length),
      dft(is_real(kind) && length % 2 == 0 ? length / 2 : length, function),
      roots(roots_of_unity<Real>(length, length - dft.length)),
      planes_bytes((is_real(kind) ? length + 2 : 2 * length) * most_lanes<Real> * index_t{sizeof(Real)}),
      scratch_bytes(planes_bytes + LaneDft<Real>::bytes_for(dft.length)) {}

template <class Real>
void LaneFft<Real>::run(const Call& call, char* scratch) const {
  with_widest_lanes<FftKernel, Real>()(*this, call, scratch);
}

template struct Twist<float>;
template struct Twist<double>;
template struct LaneFft<float>;
template struct LaneFft<double>;

}  // namespace weft::detail
