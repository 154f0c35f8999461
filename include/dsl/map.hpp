/// @file
/// Applying a function to each element.
#pragma once

#include "dsl/nodes.hpp"
#include "kernels/math/promotion.hpp"

namespace weft {
namespace detail {

template <class X>
struct ElementOf {
  using type = X;
};
template <Expression X>
struct ElementOf<X> {
  using type = typename X::value_type;
};
template <ForeignComplex X>
struct ElementOf<X> {
  using type = Complex<typename X::value_type>;
};
template <>
struct ElementOf<long double> {
  using type = double;
};

/// An expression's element type, or the type in which Weft holds a scalar.
template <class X>
using element_t = typename ElementOf<X>::type;

template <class X>
decltype(auto) as_operand(const X& x) {
  if constexpr (Expression<X>) {
    return as_map(x);
  } else {
    return as_map(static_cast<element_t<X>>(x));
  }
}

template <class Function, class... Maps>
auto join_maps(const char* name, const Function& function, Maps... maps) {
  using T = std::remove_cvref_t<decltype(function(std::declval<const typename Maps::value_type&>()...))>;
  constexpr int rank = [] {
    int highest = 0;
    ((highest = greater(highest, Maps::rank)), ...);
    return highest;
  }();
  Dims shape;
  (broadcast_with(name, shape, maps.extents), ...);
  return make_map<rank>(Apply<T, Function, Tuple<decltype(maps.formula)...>>{function, {{maps.formula}...}}, shape,
                        (Tuple<>{} + ... + std::move(maps.leaves)));
}

template <class Function, class... Operands>
auto apply(const char* name, const Function& function, const Operands&... operands) {
  return join_maps(name, function, as_operand(operands)...);
}

}  // namespace detail

/// `function(a, b, ...)` for each element of the broadcast operands, which may be expressions or scalars.
///
/// Mark the functor's call operator, or the lambda, with `WEFT_FN` to use it on a GPU. It must have no side effects.
/// A value that it names is computed once, whereas an expression that is used twice is computed twice.
/// @ingroup elementwise
template <class Function, class... Operands>
auto map(const Function& function, const Operands&... operands) {
  constexpr bool callable = requires(const detail::element_t<Operands>&... values) { function(values...); };
  static_assert(callable, "weft: map's function must be const-callable with one element of each operand");
  if constexpr (callable) return detail::apply<std::decay_t<Function>>("map", function, operands...);
}

/// Converts each element to `T`. Real numbers become integers by truncation; they saturate, and NaN gives 0.
/// @ingroup elementwise
template <class T, Expression E>
auto astype(const E& x) {
  using From = typename E::value_type;
  static_assert(detail::Convertible<T, From>,
                "weft: these elements do not convert to that type; for complex to real, use real(), imag() or abs()");
  if constexpr (std::is_same_v<T, From>) {
    return x;
  } else if constexpr (detail::Convertible<T, From>) {
    return detail::apply("astype", detail::Convert<T>{}, x);
  }
}

}  // namespace weft
