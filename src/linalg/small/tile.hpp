/// @file
/// The working memory of small jobs, and the arithmetic that their methods share.
///
/// The methods are written once, for a `Team`. A GPU's team is a few threads with one job in shared memory. The host's
/// is one thread with a job in each lane of its vectors. So no branch depends on the data, and a team has:
///
///   Scalar, Real, Number        an element, and a real or any number of each of its jobs
///   lanewise(f, reals...)       a scalar function of them
///   each(count, f)              independent calls `f(i)`, and then a barrier
///   each_strand(count, f)       the same, where several `f(i, strand)` may share the loop within
///   any(real)                   whether it is not 0 for some job, which every thread hears alike
///   each_member(f)              `f(member)` for each job, and then a barrier
///
/// A member has `job` and `live`, `get(number)`, `set(number, scalar)`, `each(count, f)`, and
/// `each(layout, f)` for `f(row, column)`.
#pragma once

#include "kernels/math/multiply_add.hpp"
#include "kernels/math/promotion.hpp"
#include "kernels/math/real.hpp"
#include "linalg/powers_of_two.hpp"
#include "linalg/small/jobs.hpp"

/// The methods are compiled for the host by one file, and for a GPU by another.
#if WEFT_GPU_COMPILER
#define WEFT_TEAM WEFT_DEVICE
#else
#define WEFT_TEAM WEFT_FLATTEN
#endif

namespace weft::detail::solvers {

/// Every `step`th index from `first`.
struct Strand {
  int first;
  int step;
};

template <class Number>
struct Block {
  Number* data;
  int pitch;

  WEFT_TEAM Number& operator()(int row, int column) const { return data[column * pitch + row]; }
  WEFT_TEAM Number* column(int index) const { return data + index * pitch; }
  WEFT_TEAM Block below(int rows) const { return {data + rows, pitch}; }
};

template <class Number>
WEFT_TEAM Number conjugate_of(const Number& z) {
  if constexpr (is_complex<Number>) {
    return {z.re, -z.im};
  } else {
    return z;
  }
}

template <class Number>
WEFT_TEAM real_t<Number> real_of(const Number& z) {
  if constexpr (is_complex<Number>) {
    return z.re;
  } else {
    return z;
  }
}

template <class Number>
WEFT_TEAM real_t<Number> square_of(const Number& z) {
  if constexpr (is_complex<Number>) {
    return z.re * z.re + z.im * z.im;
  } else {
    return z * z;
  }
}

template <class Team>
struct Tile {
  using Scalar = typename Team::Scalar;
  using Part = real_t<Scalar>;
  using Real = typename Team::Real;
  using Number = typename Team::Number;
  using Member = typename Team::Member;

  /// Where `normalise` puts a matrix's greatest entry. Fourth powers of all that matters are then normal numbers.
  static constexpr Part unit = sizeof(Part) == sizeof(float) ? 0x1p20 : 1;

  const Team& team;
  const SmallJobs& jobs;
  int m;
  int n;
  Block<Number> a;
  Block<Number> side;
  Block<Number> notes;

  WEFT_TEAM Tile(const Team& workers, const SmallJobs& work, Number* memory)
      : team(workers),
        jobs(work),
        m(static_cast<int>(work.layout.rows)),
        n(static_cast<int>(work.layout.columns)),
        a{memory, work.main.pitch()},
        side{a.data + work.main.entries(), work.side.pitch()},
        notes{side.data + work.side.entries(), work.notes().pitch()} {}

  static WEFT_TEAM Number zero() { return Number(Real(0)); }
  static WEFT_TEAM Number one_if(bool condition) { return Number(condition ? Real(1) : Real(0)); }
  static WEFT_TEAM Real root(const Real& x) {
    return Team::lanewise([](Part p) { return math::sqrt(p); }, x);
  }
  static WEFT_TEAM Real reciprocal(const Real& x) {
    return Team::lanewise([](Part p) { return 1 / p; }, x);
  }

  /// `x^H y`.
  static WEFT_TEAM Number dot(const Number* x, const Number* y, int length) {
    Number sum = zero();
    for (int i = 0; i < length; ++i) add_product(sum, conjugate_of(x[i]), y[i]);
    return sum;
  }

  /// `y += factor x`.
  static WEFT_TEAM void add_multiple(Number* __restrict__ y, const Number factor, const Number* __restrict__ x,
                                     int length) {
    for (int i = 0; i < length; ++i) add_product(y[i], factor, x[i]);
  }

  /// The greatest magnitude of any part, or NaN if there is one.
  static WEFT_TEAM Real greatest(const Number* x, int length) {
    const auto wider = [](Part so_far, Part p) {
      return bit_cast<Part>(greater(bit_cast<WordOf<Part>>(so_far), bit_cast<WordOf<Part>>(math::abs(p))));
    };
    Real found(0);
    WEFT_NO_UNROLL
    for (int i = 0; i < length; ++i) {
      found = Team::lanewise(wider, found, real_of(x[i]));
      if constexpr (is_complex<Scalar>) found = Team::lanewise(wider, found, x[i].im);
    }
    return found;
  }

  static WEFT_TEAM Real scale_of(const Number* x, int length) {
    return Team::lanewise([](Part p) { return power_of_two_near(p); }, greatest(x, length));
  }

  /// `|factor x|^2`.
  static WEFT_TEAM Real squares(const Number* x, int length, const Real& factor) {
    Real sum(0);
    WEFT_NO_UNROLL
    for (int i = 0; i < length; ++i) sum = sum + square_of(x[i] * factor);
    return sum;
  }

  WEFT_TEAM index_t matrix_of(const Member& member) const {
    return static_cast<index_t>(jobs.groups.quotient(member.job));
  }

  WEFT_TEAM Scalar read(const void* from, index_t offset) const {
    if (sizeof(Part) > sizeof(float) && jobs.widened) return static_cast<const Single*>(from)[offset];
    return static_cast<const Scalar*>(from)[offset];
  }

  WEFT_TEAM void write(void* to, index_t offset, Scalar value) const {
    if (sizeof(Part) > sizeof(float) && jobs.widened) {
      static_cast<Single*>(to)[offset] = static_cast<Single>(value);
    } else {
      static_cast<Scalar*>(to)[offset] = value;
    }
  }

  /// Fills `a`. A Hermitian matrix is made from its lower triangle.
  WEFT_TEAM void load() const {
    const bool hermitian = jobs.task == Task::cholesky || jobs.task == Task::eigh;
    team.each_member([&](const Member& member) {
      const index_t first = jobs.batch.offsets(matrix_of(member)).of[0];
      member.each(jobs.layout, [&](int i, int j) {
        const bool mirrored = hermitian && i < j;
        Scalar entry = read(jobs.a, first + (mirrored ? jobs.layout.offset(j, i) : jobs.layout.offset(i, j)));
        if constexpr (is_complex<Scalar>) {
          entry.im = hermitian && i == j ? 0 : mirrored != jobs.conjugated ? -entry.im : entry.im;
        }
        member.set(a(i, j), entry);
      });
    });
  }

  /// Writes `entry(member, row, column)` to each place of a result.
  template <class Entry>
  WEFT_TEAM void store(const DenseMatrices& to, const Entry& entry) const {
    team.each_member([&](const Member& member) {
      if (!member.live) return;
      Scalar* const first = static_cast<Scalar*>(to.data) + to.offset(member.job, 0, 0);
      member.each(to.layout, [&](int i, int j) { first[to.layout.offset(i, j)] = entry(member, i, j); });
    });
  }

  /// Scales `a` by `unit` over the power of two that it returns. If that is NaN, `a` was not finite and becomes 0.
  WEFT_TEAM Real normalise() const {
    team.each(n, [&](int j) { notes(j, 0) = Number(greatest(a.column(j), m)); });
    const Real scale = scale_of(notes.column(0), n);
    const Real inverse = reciprocal(scale);
    const auto scaled = [](Part p, Part factor) { return factor > 0 ? p * factor * unit : 0; };
    team.each_strand(n, [&](int j, Strand rows) {
      WEFT_NO_UNROLL
      for (int i = rows.first; i < m; i += rows.step) {
        Number entry(Team::lanewise(scaled, real_of(a(i, j)), inverse));
        if constexpr (is_complex<Scalar>) entry.im = Team::lanewise(scaled, a(i, j).im, inverse);
        a(i, j) = entry;
      }
    });
    return scale;
  }

  static WEFT_TEAM int index_in(const Member& member, const Number& note) {
    return static_cast<int>(real_of(member.get(note)));
  }

  /// 1, or NaN if the matrix was not finite.
  static WEFT_TEAM Part validity(const Member& member, const Real& scale) { return member.get(scale) * 0 + 1; }

 private:
  using Single = Either<is_complex<Scalar>, cf32, float>;
};

}  // namespace weft::detail::solvers
