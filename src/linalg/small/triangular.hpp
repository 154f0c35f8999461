/// @file
/// The Cholesky and LU factorisations of a tile.
#pragma once

#include "linalg/pivots.hpp"
#include "linalg/small/tile.hpp"

namespace weft::detail::solvers {

template <class Team>
struct Triangular : Tile<Team> {
  using Base = Tile<Team>;
  using Base::team, Base::jobs, Base::m, Base::n, Base::a, Base::notes;
  using typename Base::Scalar, typename Base::Part, typename Base::Real, typename Base::Number, typename Base::Member;

  /// The diagonal stays in the notes. A pivot that is not positive makes all later ones NaN.
  WEFT_TEAM void cholesky() const {
    WEFT_NO_UNROLL
    for (int k = 0; k < n; ++k) {
      team.each(n - k, [&](int below) {
        Number entry = a(k + below, k);
        for (int j = 0; j < k; ++j) add_product(entry, -conjugate_of(a(k, j)), a(k + below, j));
        a(k + below, k) = entry;
      });
      const Real diagonal =
          Base::root(Team::lanewise([](Part p) { return p > 0 ? p : not_a_number<Part>; }, real_of(a(k, k))));
      const Real inverse = Base::reciprocal(diagonal);
      team.each(n - k, [&](int below) {
        (below == 0 ? notes(k, 0) : a(k + below, k)) = below == 0 ? Number(diagonal) : a(k + below, k) * inverse;
      });
    }
    this->store(jobs.left, [&](const Member& member, int i, int j) {
      const Scalar entry = i < j ? Scalar{0} : member.get(i == j ? notes(j, 0) : a(i, j));
      if (j == n - 1 && math::isnan(real_of(entry))) jobs.report(member.job);
      return entry;
    });
  }

  /// A further column of `a` holds the number that each row had at first.
  WEFT_TEAM void lu() const {
    team.each_member(
        [&](const Member& member) { member.each(m, [&](int i) { member.set(a(i, n), static_cast<Part>(i)); }); });
    WEFT_NO_UNROLL
    for (int k = 0; k < lesser(m, n); ++k) {
      choose_pivot(k);
      team.each_member([&](const Member& member) {
        const Scalar pivot = member.get(a(k, k));
        if (pivot == Scalar{0}) return;
        member.each(m - k - 1,
                    [&](int i) { member.set(a(k + 1 + i, k), multiplier_of(member.get(a(k + 1 + i, k)), pivot)); });
      });
      team.each_strand(n - k - 1, [&](int beyond, Strand rows) {
        Number* const column = a.column(k + 1 + beyond);
        const Number factor = -column[k];
        WEFT_NO_UNROLL
        for (int i = k + 1 + rows.first; i < m; i += rows.step) add_product(column[i], factor, a(i, k));
      });
    }
    this->store(jobs.left, [&](const Member& member, int i, int j) {
      return i > j ? member.get(a(i, j)) : i == j ? Scalar{1} : Scalar{0};
    });
    this->store(jobs.right,
                [&](const Member& member, int i, int j) { return i <= j ? member.get(a(i, j)) : Scalar{0}; });
    team.each_member([&](const Member& member) {
      index_t* const places = static_cast<index_t*>(jobs.values) + member.job * m;
      if (member.live) member.each(m, [&](int i) { places[Base::index_in(member, a(i, n))] = i; });
    });
  }

 private:
  /// Exchanges row k with that of the first greatest candidate, or of a NaN.
  WEFT_TEAM void choose_pivot(int k) const {
    team.each(1, [&](int /*only*/) {
      const auto beats = [](Part size, Part best) {
        return bit_cast<WordOf<Part>>(size) > bit_cast<WordOf<Part>>(best);
      };
      Real best(0);
      Real chosen(0);
      Real below(0);
      WEFT_NO_UNROLL
      for (int i = k; i < m; ++i, below = below + Real(1)) {
        Real size = Team::lanewise([](Part p) { return math::abs(p); }, real_of(a(i, k)));
        if constexpr (is_complex<Scalar>) {
          size = Team::lanewise([](Part re, Part im) { return re + math::abs(im); }, size, a(i, k).im);
        }
        chosen = Team::lanewise([&](Part s, Part b, Part now, Part old) { return beats(s, b) ? now : old; }, size, best,
                                below, chosen);
        best = Team::lanewise([&](Part s, Part b) { return beats(s, b) ? s : b; }, size, best);
      }
      notes(0, 0) = Number(chosen);
    });
    team.each_member([&](const Member& member) {
      const int other = k + Base::index_in(member, notes(0, 0));
      member.each(n + 1, [&](int j) {
        const Scalar own = member.get(a(k, j));
        member.set(a(k, j), member.get(a(other, j)));
        member.set(a(other, j), own);
      });
    });
  }
};

}  // namespace weft::detail::solvers
