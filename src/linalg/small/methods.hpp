/// @file
/// Least squares on a tile, and the choice among all the methods.
#pragma once

#include "linalg/small/rotations.hpp"
#include "linalg/small/triangular.hpp"

namespace weft::detail::solvers {

/// As in least_squares.cpp, QR serves where |R| |R^-1| proves the rank, and otherwise the SVD. Here each matrix
/// chooses for itself. The tile is the adjoint of a wide matrix.
template <class Team>
struct TileLeastSquares : Rotations<Team> {
  using Base = Tile<Team>;
  using Base::team, Base::jobs, Base::m, Base::n, Base::a, Base::side, Base::notes;
  using typename Base::Scalar, typename Base::Part, typename Base::Real, typename Base::Number, typename Base::Member;

  WEFT_TEAM void solve() const {
    Real doubt(0);
    WEFT_NO_UNROLL
    for (int attempt = 0; attempt < 2; ++attempt) {
      if (attempt > 0) this->load();
      const Real scale = this->normalise();
      load_sides(Base::reciprocal(scale));
      if (attempt == 0) {
        doubt = by_qr();
      } else {
        by_svd();
      }
      store_solutions(doubt, attempt > 0);
      if (!team.any(doubt)) return;
    }
  }

 private:
  WEFT_TEAM bool wide() const { return jobs.conjugated; }
  WEFT_TEAM index_t first_side(const Member& member) const {
    return (member.job - this->matrix_of(member) * static_cast<index_t>(jobs.groups.divisor)) * jobs.side.columns;
  }

  /// They are scaled as the matrix was, which leaves the solutions as they are.
  WEFT_TEAM void load_sides(const Real& factor) const {
    const DenseMatrices& b = jobs.right;
    team.each_member([&](const Member& member) {
      const index_t first = first_side(member);
      const index_t matrix = this->matrix_of(member);
      member.each({m, jobs.side.columns, 1, m}, [&](int i, int j) {
        Scalar entry = i == first + j && i < b.layout.rows ? 1 : 0;
        if (b.data != nullptr && i < b.layout.rows && first + j < b.layout.columns) {
          entry = this->read(b.data, b.offset(matrix, i, first + j));
        }
        member.set(side(i, j), entry * member.get(factor));
      });
    });
  }

  WEFT_TEAM void store_solutions(const Real& doubt, bool doubtful) const {
    const DenseMatrices& x = jobs.left;
    team.each_member([&](const Member& member) {
      if (!member.live || (member.get(doubt) != 0) != doubtful) return;
      const index_t first = first_side(member);
      const index_t matrix = this->matrix_of(member);
      member.each({x.layout.rows, lesser<index_t>(jobs.side.columns, x.layout.columns - first), 1, m},
                  [&](int i, int j) { this->write(x.data, x.offset(matrix, i, first + j), member.get(side(i, j))); });
    });
  }

  /// Solves with the leading rows of R.
  WEFT_TEAM void substitute_back(Number* y, int rows) const {
    WEFT_NO_UNROLL
    for (int k = rows - 1; k >= 0; --k) {
      y[k] = y[k] * real_of(notes(k, 1));
      Base::add_multiple(y, -y[k], a.column(k), k);
    }
  }

  /// Returns 1 where the solution cannot be trusted, and otherwise 0.
  WEFT_TEAM Real by_qr() const {
    this->factorise(a);
    team.each(n, [&](int k) { notes(k, 1) = Number(Base::reciprocal(real_of(a(k, k)))); });
    team.each(n, [&](int j) {
      Number* const inverse = &a(m, j);
      WEFT_NO_UNROLL
      for (int i = 0; i <= j; ++i) inverse[i] = Base::one_if(i == j);
      substitute_back(inverse, j + 1);
      notes(j, 2) = Number(Base::root(Base::squares(a.column(j), j + 1, Real(1))));
      notes(j, 3) = Number(Base::root(Base::squares(inverse, j + 1, Real(1))));
    });
    team.each(jobs.side.columns, [&](int j) {
      Number* const y = side.column(j);
      WEFT_NO_UNROLL
      for (int k = 0; wide() && k < n; ++k) y[k] = (y[k] - Base::dot(a.column(k), y, k)) * real_of(notes(k, 1));
      WEFT_NO_UNROLL
      for (int k = 0; k < n; ++k) this->reflect(y, a, wide() ? n - 1 - k : k, !wide());
      if (!wide()) substitute_back(y, n);
    });
    const Part limit = jobs.max_condition * jobs.max_condition;
    return Team::lanewise([=](Part bound) { return bound < limit ? Part{0} : Part{1}; },
                          Base::squares(notes.column(2), n, Real(1)) * Base::squares(notes.column(3), n, Real(1)));
  }

  /// With the orthogonal columns W = a V, the pseudoinverse is V S^-2 W^H, or that of the adjoint W S^-2 V^H.
  WEFT_TEAM void by_svd() const {
    this->rotate(false);
    team.each(n, [&](int j) { notes(j, 0) = Number(this->norm_of(j)); });
    const Real cut = Base::greatest(notes.column(0), n) * jobs.rcond;
    team.each(n, [&](int j) {
      const auto weight = [](Part value, Part least) { return value > least ? 1 / value : 0; };
      notes(j, 1) = Number(Team::lanewise(weight, real_of(notes(j, 0)), cut));
    });
    const Block<Number> from = a.below(wide() ? m : 0);
    const Block<Number> to = a.below(wide() ? 0 : m);
    team.each(jobs.side.columns, [&](int j) {
      Number* const y = side.column(j);
      WEFT_NO_UNROLL
      for (int k = 0; k < n; ++k) {
        y[m + k] = Base::dot(from.column(k), y, wide() ? n : m) * real_of(notes(k, 1)) * real_of(notes(k, 1));
      }
      WEFT_NO_UNROLL
      for (int i = 0; i < m; ++i) y[i] = Base::zero();
      WEFT_NO_UNROLL
      for (int k = 0; k < n; ++k) Base::add_multiple(y, y[m + k], to.column(k), wide() ? m : n);
    });
  }
};

template <class Team>
WEFT_TEAM void run_jobs(const Team& team, const SmallJobs& jobs, typename Team::Number* memory) {
  const Tile<Team> tile(team, jobs, memory);
  const Triangular<Team> triangular{tile};
  const TileLeastSquares<Team> unitary{{{tile}}};
  tile.load();
  if (jobs.task == Task::cholesky) return triangular.cholesky();
  if (jobs.task == Task::lu) return triangular.lu();
  if (jobs.task == Task::qr) return unitary.qr();
  if (jobs.task != Task::least_squares) return unitary.decompose();
  if constexpr (sizeof(typename Tile<Team>::Part) == sizeof(double)) unitary.solve();
}

}  // namespace weft::detail::solvers
