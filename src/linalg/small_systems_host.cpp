// Each lane of a vector register eliminates a matrix of its own, so that no size leaves lanes idle.
#include <utility>

#include "core/sharing.hpp"
#include "host/lanes.hpp"
#include "host/scratch.hpp"
#include "kernels/math/promotion.hpp"
#include "linalg/pivots.hpp"
#include "linalg/small_systems.hpp"

namespace weft::detail::solvers {
namespace {

/// Rows of `[a | b]`. An entry is a vector of real parts, and for complex numbers then one of imaginary parts.
template <class T, class Vector>
class Tableau {
 public:
  using Real = real_t<T>;
  using Job = SmallSystems::Job<T>;
  static constexpr int lanes = Vector::count;
  static constexpr int parts = is_complex<T> ? 2 : 1;

  static void run(const SmallSystems* systems, index_t first, index_t last, void* memory) {
    Tableau tableau(*systems, static_cast<Real*>(memory));
    for (index_t index = first; index < last; index += lanes) {
      const auto live = static_cast<int>(lesser<index_t>(lanes, last - index));
      Job jobs[lanes];
      for (int lane = 0; lane < lanes; ++lane) jobs[lane] = systems->job<T>(index + lesser(lane, live - 1));
      tableau.load(jobs);
      tableau.eliminate();
      tableau.substitute();
      for (int lane = 0; lane < live; ++lane) tableau.store(jobs[lane], lane);
    }
  }

 private:
  struct Entry {
    Vector part[parts];
  };

  WEFT_INLINE Tableau(const SmallSystems& systems, Real* data)
      : systems_(systems),
        n_(systems.layout.rows),
        end_(n_ + (systems.goal == Goal::pivots ? 0 : systems.width())),
        pitch_(end_ | 1),  // so that a column does not fall in one set of the cache
        data_(data) {}

  WEFT_INLINE Real* at(index_t row, index_t column) const { return data_ + (row * pitch_ + column) * parts * lanes; }

  static WEFT_INLINE T get(const Real* entry, int lane) {
    if constexpr (is_complex<T>) {
      return {entry[lane], entry[lanes + lane]};
    } else {
      return entry[lane];
    }
  }

  static WEFT_INLINE void set(Real* entry, int lane, T value) {
    if constexpr (is_complex<T>) {
      entry[lane] = value.re;
      entry[lanes + lane] = value.im;
    } else {
      entry[lane] = value;
    }
  }

  static WEFT_INLINE Entry read(const Real* from) {
    Entry entry;
    for (int part = 0; part < parts; ++part) entry.part[part] = Vector::load(from + part * lanes);
    return entry;
  }

  static WEFT_INLINE void write(Real* to, const Entry& entry) {
    for (int part = 0; part < parts; ++part) entry.part[part].store(to + part * lanes);
  }

  /// `from - a b`.
  static WEFT_INLINE Entry less(const Entry& from, const Entry& a, const Entry& b) {
    if constexpr (is_complex<T>) {
      return {from.part[0] - a.part[0] * b.part[0] + a.part[1] * b.part[1],
              from.part[1] - a.part[0] * b.part[1] - a.part[1] * b.part[0]};
    } else {
      return {from.part[0] - a.part[0] * b.part[0]};
    }
  }

  /// Pivots as `divided` takes them: complex ones lifted, and as reciprocals.
  struct Divisor {
    Entry by;
    Vector lift;
  };

  /// For row k. A pivot of 0 counts as 1.
  WEFT_INLINE Divisor divisor(index_t k) const {
    Real values[parts * lanes];
    Real lifts[lanes];
    WEFT_SIMD
    for (int lane = 0; lane < lanes; ++lane) {
      const T pivot = get(at(k, k), lane);
      const T usable = pivot == T{0} ? T{1} : pivot;
      lifts[lane] = lift_for(usable);
      set(values, lane, is_complex<T> ? T{1} / (usable * lifts[lane]) : usable);
    }
    return {read(values), Vector::load(lifts)};
  }

  static WEFT_INLINE Entry divided(const Entry& a, const Divisor& divisor) {
    const Entry& b = divisor.by;
    if constexpr (is_complex<T>) {
      const Vector re = a.part[0] * divisor.lift;
      const Vector im = a.part[1] * divisor.lift;
      return {re * b.part[0] - im * b.part[1], re * b.part[1] + im * b.part[0]};
    } else {
      return {Vector(a.part[0].vector / b.part[0].vector)};
    }
  }

  /// `entry / pivot`. A complex number times its reciprocal is not exactly 1, and equal rows must cancel to be found.
  static WEFT_INLINE Entry multiplier(const Entry& entry, const Entry& pivot, const Divisor& divisor) {
    Entry quotient = divided(entry, divisor);
    if constexpr (is_complex<T>) {
      const auto re = entry.part[0].vector - pivot.part[0].vector;
      const auto im = entry.part[1].vector - pivot.part[1].vector;
      const auto difference = re == 0 ? im : re;
      quotient.part[0].vector = difference == 0 ? Vector(1).vector : quotient.part[0].vector;
      quotient.part[1].vector = difference == 0 ? Vector(0).vector : quotient.part[1].vector;
    }
    return quotient;
  }

  WEFT_INLINE void load(const Job* jobs) const {
    const MatrixLayout layout = systems_.layout;
    const bool has_sides = systems_.goal == Goal::solutions;
    for (index_t row = 0; row < n_; ++row) {
      for (index_t j = 0; j < n_; ++j) {
        const index_t offset = layout.offset(row, j);
        for (int lane = 0; lane < lanes; ++lane) set(at(row, j), lane, jobs[lane].a[offset]);
      }
      for (index_t c = 0; c < end_ - n_; ++c) {
        write(at(row, n_ + c), {});
        if (c == row) Vector(1).store(at(row, n_ + c));
        for (int lane = 0; has_sides && lane < lanes; ++lane) {
          if (c < jobs[lane].columns) set(at(row, n_ + c), lane, jobs[lane].x[c * n_ + row]);
        }
      }
    }
  }

  /// Brings each lane's greatest candidate, or NaN, to row k.
  WEFT_INLINE void choose_pivots(index_t k) {
    using Bits = std::make_signed_t<WordOf<Real>>;
    Bits best[lanes] = {};
    Bits below[lanes] = {};
    for (Bits i = 0; i < n_ - k; ++i) {
      const Real* const entry = at(k + i, k);
#pragma GCC unroll 1  // or GCC unrolls it before it can vectorise it
      for (int lane = 0; lane < lanes; ++lane) {
        const Real first = math::abs(entry[lane]);
        const auto size = bit_cast<Bits>(is_complex<T> ? first + math::abs(entry[(parts - 1) * lanes + lane]) : first);
        below[lane] = size > best[lane] ? i : below[lane];
        best[lane] = greater(best[lane], size);
      }
    }
    const index_t length = (end_ - k) * parts * lanes;
    for (int lane = 0; lane < lanes; ++lane) {
      odd_[lane] = odd_[lane] != (below[lane] != 0);
      singular_[lane] = singular_[lane] || best[lane] == 0;
      Real* const own = at(k, k) + lane;
      Real* const other = at(k + below[lane], k) + lane;
      for (index_t j = 0; j < length; j += lanes) std::swap(own[j], other[j]);
    }
  }

  /// From column `first` on, takes `factor` times row k from row i.
  WEFT_INLINE void subtract_row(index_t i, index_t k, const Entry& factor, index_t first) const {
    Real* const to = at(i, first);
    const Real* const from = at(k, first);
    const index_t length = (end_ - first) * parts * lanes;
    for (index_t j = 0; j < length; j += index_t{parts} * lanes)
      write(to + j, less(read(to + j), factor, read(from + j)));
  }

  WEFT_INLINE void eliminate() {
    for (int lane = 0; lane < lanes; ++lane) odd_[lane] = singular_[lane] = false;
    for (index_t k = 0; k < n_; ++k) {
      choose_pivots(k);
      const Entry pivot = read(at(k, k));
      const Divisor by = divisor(k);
      for (index_t i = k + 1; i < n_; ++i) subtract_row(i, k, multiplier(read(at(i, k)), pivot, by), k + 1);
    }
  }

  WEFT_INLINE void substitute() const {
    for (index_t k = n_ - 1; k >= 0 && end_ > n_; --k) {
      const Divisor pivot = divisor(k);
      for (index_t j = n_; j < end_; ++j) write(at(k, j), divided(read(at(k, j)), pivot));
      for (index_t i = 0; i < k; ++i) subtract_row(i, k, read(at(i, k)), n_);
    }
  }

  WEFT_INLINE void store(const Job& job, int lane) const {
    if (systems_.goal == Goal::pivots) {
      for (index_t k = 0; k < n_; ++k) job.x[k] = get(at(k, k), lane);
      if (odd_[lane]) job.x[0] = -job.x[0];
      return;
    }
    if (singular_[lane]) systems_.report(job.matrix);
    for (index_t c = 0; c < job.columns; ++c) {
      for (index_t row = 0; row < n_; ++row) job.x[c * n_ + row] = get(at(row, n_ + c), lane);
    }
  }

  const SmallSystems& systems_;
  index_t n_;
  index_t end_;
  index_t pitch_;
  Real* data_;
  bool odd_[lanes] = {};
  bool singular_[lanes] = {};
};

template <class Real, class Vector>
using ComplexTableau = Tableau<Complex<Real>, Vector>;

}  // namespace

void eliminate_on_host(const Evaluation& evaluation, const SmallSystems& systems, Element element) {
  const auto run = element.visit_real([&]<class Real>(Real /*type*/) {
    return element.complex ? with_widest_lanes<ComplexTableau, Real>() : with_widest_lanes<Tableau, Real>();
  });
  const index_t n = systems.layout.rows;
  const index_t entries = n * (n + systems.width());
  share_among_threads(evaluation, systems.jobs(), entries, [&](index_t first, index_t last) {
    // The widest vector, for each entry and each row's padding.
    Scratch scratch;
    run(&systems, first, last, scratch.take<char>((entries + n) * (element.complex ? 128 : 64)));
  });
}

}  // namespace weft::detail::solvers
