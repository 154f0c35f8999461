/// @file
/// Jacobi's methods for the eigenvalues and singular values of a tile.
#pragma once

#include "linalg/small/reflections.hpp"

namespace weft::detail::solvers {

template <class Team>
struct Rotations : Reflections<Team> {
  using Base = Tile<Team>;
  using Base::team, Base::jobs, Base::m, Base::n, Base::a, Base::side, Base::notes;
  using typename Base::Scalar, typename Base::Part, typename Base::Real, typename Base::Number, typename Base::Member;

  /// `eigh`, or the SVD of a matrix that is not wide.
  WEFT_TEAM void decompose() const {
    const bool hermitian = jobs.task == Task::eigh;
    const Real scale = this->normalise();
    rotate(hermitian);
    team.each(n, [&](int j) { value(j) = Number(hermitian ? real_of(a(j, j)) : norm_of(j)); });
    sort_values(!hermitian);
    team.each_member([&](const Member& member) {
      Part* const values = static_cast<Part*>(jobs.values) + member.job * n;
      if (!member.live) return;
      member.each(n, [&](int j) {
        values[j] = real_of(member.get(value(source(member, j)))) * (1 / Base::unit) * member.get(scale);
      });
    });
    if (jobs.right.data == nullptr) return;
    this->store(jobs.right, [&](const Member& member, int i, int j) {
      const Scalar entry = member.get(a(m + (hermitian ? i : j), source(member, hermitian ? j : i)));
      return (hermitian ? entry : conjugate_of(entry)) * Base::validity(member, scale);
    });
    if (!hermitian) store_left_vectors(scale);
  }

  /// Turns pairs of columns until they are orthogonal, or of columns and rows until `a` is diagonal. The rows below
  /// `a`, if there are any, receive the product of the rotations.
  WEFT_TEAM void rotate(bool two_sided) const {
    // About 8 are needed. The method always converges, so this only ends a dither in the last bit.
    constexpr int max_sweeps = 60;
    const int height = jobs.main.rows;
    team.each_strand(n, [&](int j, Strand rows) {
      WEFT_NO_UNROLL
      for (int i = m + rows.first; i < height; i += rows.step) a(i, j) = Base::one_if(i - m == j);
    });
    WEFT_NO_UNROLL
    for (int sweep = 0; sweep < max_sweeps; ++sweep) {
      Real moved(0);
      WEFT_NO_UNROLL
      for (int round = 0; round < ((n - 1) | 1); ++round) {
        team.each(n / 2, [&](int k) { moved = moved + plan(k, pair_of(round, k), two_sided); });
        team.each_strand(n / 2, [&](int k, Strand rows) {
          const Pair pair = pair_of(round, k);
          turn(a.column(pair.p), a.column(pair.q), 1, height, rows, real_of(notes(k, 0)), notes(k, 1));
        });
        if (two_sided) turn_rows(round);
      }
      if (!team.any(moved)) return;
    }
  }

  WEFT_TEAM Real norm_of(int j) const {
    const Real scale = Base::scale_of(a.column(j), m);
    return Base::root(Base::squares(a.column(j), m, Base::reciprocal(scale))) * scale;
  }

 private:
  struct Pair {
    int p;
    int q;
  };

  /// A round-robin tournament, so that the pairs of one round are independent. An odd n leaves one column out.
  WEFT_TEAM Pair pair_of(int round, int k) const {
    const int circle = (n - 1) | 1;
    const int distance = k + (n & 1);
    const int ahead = round + distance - (round + distance >= circle ? circle : 0);
    const int behind = distance == 0 ? circle : round - distance + (round < distance ? circle : 0);
    return {lesser(ahead, behind), greater(ahead, behind)};
  }

  /// Notes the rotation that diagonalises [alpha, gamma; conj(gamma), beta], and the diagonal that it leaves. Where
  /// none is needed it is exactly the identity, so no result depends on its neighbours, and the return is 0.
  WEFT_TEAM Real plan(int k, Pair pair, bool two_sided) const {
    Real alpha = real_of(a(pair.p, pair.p));
    Real beta = real_of(a(pair.q, pair.q));
    Number gamma = a(pair.p, pair.q);
    if (!two_sided) {
      alpha = beta = Real(0);
      gamma = Base::zero();
      WEFT_NO_UNROLL
      for (int i = 0; i < m; ++i) {
        const Number x = a(i, pair.p);
        const Number y = a(i, pair.q);
        alpha = alpha + square_of(x);
        beta = beta + square_of(y);
        add_product(gamma, conjugate_of(x), y);
      }
    }
    const Real coupling = square_of(gamma);
    const Part tolerance = by_precision<Part>(0x1p-48F, 0x1p-106) * static_cast<Part>(two_sided ? 1 : m + 8);
    const Part negligible = by_precision<Part>(0x1p-36F, jobs.negligible);
    const Real least = two_sided ? coupling : Team::lanewise([](Part x, Part y) { return lesser(x, y); }, alpha, beta);
    const Real half_gap = (beta - alpha) * Part{0.5};
    const auto tangent = [=](Part square, Part product, Part size, Part gap, Part radius) {
      const Part wanted = 1 / (gap + math::copysign(radius, gap));
      const Part unless_negligible = size > negligible ? wanted : 0;
      return square > tolerance * math::abs(product) ? unless_negligible : 0;
    };
    // The tangent of the angle, over |gamma|.
    const Real slope =
        Team::lanewise(tangent, coupling, alpha * beta, least, half_gap, Base::root(half_gap * half_gap + coupling));
    const Real shift = slope * coupling;
    const Real secant = Base::root(Real(1) + shift * slope);
    const Real cosine = Base::reciprocal(secant);
    // 1 - cosine keeps the digits that a cosine near 1 would lose, so that columns do not grow.
    notes(k, 0) = Number(shift * slope * cosine * Base::reciprocal(secant + Real(1)));
    notes(k, 1) = gamma * (slope * cosine);
    notes(k, 2) = Number(alpha - shift);
    notes(k, 3) = Number(beta + shift);
    return Team::lanewise([](Part s) { return s != 0 ? Part{1} : Part{0}; }, slope);
  }

  /// (x, y) becomes (c x - conj(s) y, s x + c y), where c is 1 - `versine`.
  static WEFT_TEAM void turn(Number* __restrict__ x, Number* __restrict__ y, int step, int length, Strand strand,
                             const Real versine, const Number sine) {
    WEFT_NO_UNROLL
    for (int i = strand.first * step; i < length * step; i += strand.step * step) {
      const Number first = x[i];
      const Number second = y[i];
      Number loss = first * versine;
      add_product(loss, conjugate_of(sine), second);
      Number gain = second * -versine;
      add_product(gain, sine, first);
      x[i] = first - loss;
      y[i] = second + gain;
    }
  }

  /// The 2 x 2 block of each pair is known more exactly than the rotations leave it.
  WEFT_TEAM void turn_rows(int round) const {
    team.each_strand(n / 2, [&](int k, Strand columns) {
      const Pair pair = pair_of(round, k);
      turn(&a(pair.p, 0), &a(pair.q, 0), a.pitch, n, columns, real_of(notes(k, 0)), conjugate_of(notes(k, 1)));
    });
    team.each(n / 2, [&](int k) {
      const Pair pair = pair_of(round, k);
      a(pair.p, pair.p) = notes(k, 2);
      a(pair.q, pair.q) = notes(k, 3);
      a(pair.p, pair.q) = a(pair.q, pair.p) = Base::zero();
    });
  }

  WEFT_TEAM Number& value(int j) const { return notes(j, 1); }
  /// The column whose value comes at this place in order.
  WEFT_TEAM int source(const Member& member, int place) const { return Base::index_in(member, notes(place, 3)); }

  WEFT_TEAM void sort_values(bool descending) const {
    const Part sign = descending ? -1 : 1;
    team.each(n, [&](int j) {
      Real place(0);
      WEFT_NO_UNROLL
      for (int i = 0; i < n; ++i) {
        const Part tie = i < j ? 1 : 0;
        place = place + Team::lanewise([=](Part x, Part y) { return x == y  ? tie
                                                                    : x < y ? Part{1}
                                                                            : Part{0}; },
                                       real_of(value(i)) * sign, real_of(value(j)) * sign);
      }
      notes(j, 2) = Number(place);
    });
    team.each_member([&](const Member& member) {
      member.each(n, [&](int j) { member.set(notes(Base::index_in(member, notes(j, 2)), 3), static_cast<Part>(j)); });
    });
  }

  /// The columns are orthogonal, so their R is diagonal, and their Q is U but for signs. Unlike the columns over their
  /// norms, Q is complete whatever the rank.
  WEFT_TEAM void store_left_vectors(const Real& scale) const {
    team.each_member([&](const Member& member) {
      member.each({m, n, 1, m}, [&](int i, int j) { member.set(side(i, j), member.get(a(i, source(member, j)))); });
    });
    this->factorise(side);
    this->form_q(a, jobs.main.columns, side);
    this->store(jobs.left, [&](const Member& member, int i, int j) {
      const Part validity = Base::validity(member, scale);
      return member.get(a(i, j)) * (j < n && real_of(member.get(side(j, j))) < 0 ? -validity : validity);
    });
  }
};

}  // namespace weft::detail::solvers
