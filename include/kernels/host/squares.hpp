/// @file
/// A second version of a formula, in which `pow(x, 2)` is `x * x`.
///
/// The exponent is known only at run time, and a test in the loop would stop GCC from vectorising the call.
#pragma once

#include "kernels/core/program.hpp"
#include "kernels/math/promotion.hpp"

namespace weft::detail {

/// For the function of a power, `type` is that of a square.
template <class Function>
struct SquareOf {};

/// Whether a formula's last step is a power with a constant exponent.
template <class Formula>
inline constexpr bool is_fixed_power = false;
template <class T, class Function, class Base, class Exponent>
  requires requires { typename SquareOf<Function>::type; }
inline constexpr bool is_fixed_power<Apply<T, Function, Slots<Indices<0, 1>, Base, Constant<Exponent>>>> = true;

template <class Formula>
inline constexpr bool has_fixed_power = false;
template <class T, class Function, class Numbers, class... Children>
inline constexpr bool has_fixed_power<Apply<T, Function, Slots<Numbers, Children...>>> =
    is_fixed_power<Apply<T, Function, Slots<Numbers, Children...>>> || (has_fixed_power<Children> || ...);

/// Whether every constant exponent is 2.
template <class Formula>
bool only_squares(const Formula& /*formula*/) {
  return true;
}

template <class T, class Function, std::size_t... I, class... Children>
bool only_squares(const Apply<T, Function, Slots<Indices<I...>, Children...>>& formula) {
  if constexpr (is_fixed_power<std::remove_cvref_t<decltype(formula)>>) {
    if (!(convert<T>(get<1>(formula.children).value) == convert<T>(2))) return false;
  }
  return (only_squares(get<I>(formula.children)) && ...);
}

/// The base first takes the power's type, which the exponent may have raised.
template <class T, class Square>
struct Squaring {
  template <class Base>
  WEFT_INLINE T operator()(const Base& base) const {
    return Square{}(convert<T>(base));
  }
};

/// The equal of a formula that has `only_squares`, without its powers.
template <class Formula>
Formula with_squares(const Formula& formula) {
  return formula;
}

template <class T, class Function, std::size_t... I, class... Children>
auto with_squares(const Apply<T, Function, Slots<Indices<I...>, Children...>>& formula) {
  if constexpr (is_fixed_power<std::remove_cvref_t<decltype(formula)>>) {
    using Base = Tuple<decltype(with_squares(get<0>(formula.children)))>;
    const Base base{{with_squares(get<0>(formula.children))}};
    return Apply<T, Squaring<T, typename SquareOf<Function>::type>, Base>{{}, base};
  } else {
    using Parts = Tuple<decltype(with_squares(get<I>(formula.children)))...>;
    const Parts parts{{with_squares(get<I>(formula.children))}...};
    return Apply<T, Function, Parts>{formula.function, parts};
  }
}

template <class Formula>
struct WithSquares {
  explicit WithSquares(const Formula* original) : formula(with_squares(*original)) {}

  decltype(with_squares(std::declval<const Formula&>())) formula;
};

/// Takes the place of that for all other formulas.
struct WithoutPowers {
  explicit WithoutPowers(const void* /*original*/) {}
};

}  // namespace weft::detail
