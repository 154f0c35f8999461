/// @file
/// Householder's QR factorisation of a tile, with LAPACK's signs.
#pragma once

#include "linalg/small/tile.hpp"

namespace weft::detail::solvers {

template <class Team>
struct Reflections : Tile<Team> {
  using Base = Tile<Team>;
  using Base::team, Base::jobs, Base::m, Base::n, Base::a, Base::side, Base::notes;
  using typename Base::Scalar, typename Base::Part, typename Base::Real, typename Base::Number, typename Base::Member;

  WEFT_TEAM void qr() const {
    factorise(a);
    form_q(side, jobs.side.columns, a);
    this->store(jobs.left, [&](const Member& member, int i, int j) { return member.get(side(i, j)); });
    this->store(jobs.right,
                [&](const Member& member, int i, int j) { return i <= j ? member.get(a(i, j)) : Scalar{0}; });
  }

  /// Leaves R, the reflectors below it, and their factors in the first notes.
  WEFT_TEAM void factorise(const Block<Number>& packed) const {
    WEFT_NO_UNROLL
    for (int k = 0; k < lesser(m, n); ++k) {
      team.each(1, [&](int /*only*/) { notes(k, 0) = make_reflector(&packed(k, k), m - k); });
      team.each(n - k - 1, [&](int beyond) { reflect(packed.column(k + 1 + beyond), packed, k, true); });
    }
  }

  WEFT_TEAM void form_q(const Block<Number>& q, int columns, const Block<Number>& packed) const {
    team.each(columns, [&](int j) {
      WEFT_NO_UNROLL
      for (int i = 0; i < m; ++i) q(i, j) = Base::one_if(i == j);
      WEFT_NO_UNROLL
      for (int k = lesser(j, lesser(m, n) - 1); k >= 0; --k) reflect(q.column(j), packed, k, false);
    });
  }

  /// Multiplies `y` by I - tau v v^H for reflector k, or by its adjoint.
  WEFT_TEAM void reflect(Number* y, const Block<Number>& packed, int k, bool adjoint) const {
    const Number* const v = &packed(k + 1, k);
    const Number tau = adjoint ? conjugate_of(notes(k, 0)) : notes(k, 0);
    const Number factor = -(tau * (y[k] + Base::dot(v, y + k + 1, m - k - 1)));
    y[k] = y[k] + factor;
    Base::add_multiple(y + k + 1, factor, v, m - k - 1);
  }

 private:
  /// LAPACK's `larfg`, which returns tau. Each column is scaled, since those of a deficient matrix dwindle.
  static WEFT_TEAM Number make_reflector(Number* x, int length) {
    const Real scale = Base::scale_of(x, length);
    const Real inverse = Base::reciprocal(scale);
    const Number alpha = x[0] * inverse;
    const Real first = real_of(alpha);
    Real rest = Base::squares(x + 1, length - 1, inverse);
    if constexpr (is_complex<Scalar>) rest = rest + alpha.im * alpha.im;
    const Real beta = Team::lanewise([](Part r, Part p, Part norm) { return r == 0 ? p : -math::copysign(norm, p); },
                                     rest, first, Base::root(first * first + rest));
    const auto over = [](Part r, Part divisor) { return r == 0 ? 0 : 1 / divisor; };
    const Number gap = alpha - beta;
    const Number factor = conjugate_of(gap) * Team::lanewise(over, rest, square_of(gap));
    WEFT_NO_UNROLL
    for (int i = 1; i < length; ++i) x[i] = x[i] * inverse * factor;
    x[0] = Number(beta * scale);
    return -gap * Team::lanewise(over, rest, beta);
  }
};

}  // namespace weft::detail::solvers
