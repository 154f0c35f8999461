/// @file
/// How a scalar function of `weft::math` becomes a lazy, broadcasting function with NumPy's type rules.
#pragma once

#include "dsl/map.hpp"
#include "kernels/math/operators.hpp"

namespace weft::detail {

/// What a function does to the promoted type of its operands before it computes.
enum class Rule : std::uint8_t {
  promoted,    ///< Nothing.
  arithmetic,  ///< Nothing, but a real operand stays real beside a complex one, which halves the work.
  dividing,    ///< The same, and integers become double.
  floating,    ///< Integers become the narrowest floating-point type that holds them.
  counting,    ///< bool becomes int8.
  comparing,   ///< Integers are compared as they are, and so exactly.
  logical,     ///< Everything becomes bool.
};

template <Rule R, class T>
using common_t = Either<R == Rule::logical, bool,
                        Either<R == Rule::floating, floating_t<T>,
                               Either<R == Rule::dividing && Whole<T>, double,
                                      Either<R == Rule::counting && std::is_same_v<T, bool>, std::int8_t, T>>>>;

/// Whether a function works on the bits of half precision, and so needs no detour through float.
template <class Op>
inline constexpr bool takes_halves = false;

template <class Op, Rule R>
struct Ufunc {
  template <class Common, class T>
  using Operand = Either<(R == Rule::arithmetic || R == Rule::dividing) && !is_complex<T>, real_t<Common>, Common>;

  template <class... T>
  static constexpr bool as_they_are =
      !(Number<T> && ...) || (R == Rule::comparing && (Integer<T> && ...)) || (takes_halves<Op> && (is_half<T> && ...));

  template <class... T>
    requires as_they_are<T...>
  WEFT_INLINE auto operator()(const T&... x) const -> decltype(Op{}(x...)) {
    return Op{}(x...);
  }

  /// Half precision is computed in float, and rounded after each operation as NumPy does.
  template <class... T>
    requires(!as_they_are<T...>) && requires { Op{}(computed_t<Operand<common_t<R, promote_t<T...>>, T>>{}...); }
  WEFT_INLINE auto operator()(const T&... x) const {
    using Common = common_t<R, promote_t<T...>>;
    const auto result = Op{}(convert<computed_t<Operand<Common, T>>>(convert<Operand<Common, T>>(x))...);
    if constexpr (is_half<Common> && std::is_same_v<decltype(result), const float>) {
      return Common(result);
    } else {
      return result;
    }
  }
};

/// A scalar as a `T`. An integer that `T` cannot hold is an error, as in NumPy.
template <class T, class Scalar>
T scalar_as(const char* name, const Scalar& scalar) {
  constexpr bool converts = Convertible<T, element_t<Scalar>>;
  static_assert(converts, "weft: this value does not convert to the expression's element type");
  T value{};
  if constexpr (converts) value = convert<T>(static_cast<element_t<Scalar>>(scalar));
  if constexpr (Integer<T> && Integer<Scalar>) {
    if (!math::equal(value, scalar)) {
      fail(name, {scalar, " is out of range for ", std::is_signed_v<T> ? "int" : "uint", 8 * sizeof(T)});
    }
  }
  return value;
}

template <class Others, class Scalar>
constexpr auto weak_type() {
  using std::type_identity;
  if constexpr (!Number<Others> || !Number<Scalar>) {
    return type_identity<Scalar>{};
  } else if constexpr (kind_of<Scalar> <= kind_of<Others>) {
    return type_identity<Either<is_complex<Scalar>, Others, real_t<Others>>>{};
  } else if constexpr (Integer<Scalar>) {
    return type_identity<
        promote_t<Scalar, Either<std::is_signed_v<Scalar> || sizeof(Scalar) < 8, std::int64_t, bool>>>{};
  } else {
    return type_identity<Either<Whole<Others>, Scalar, Complex<computed_t<Others>>>>{};
  }
}

template <class... T>
struct PromoteNumbers {
  using type = ExpressionBase;  // any type that is not a number
};
template <Number... T>
struct PromoteNumbers<T...> {
  using type = promote_t<T...>;
};

/// The promoted element type of those operands that are expressions.
template <class... X>
using strong_t = typename PromoteNumbers<Either<Expression<X>, element_t<X>, bool>...>::type;

/// A scalar gives way to the type of the expressions beside it, so that `2.5 * floats` stays float.
template <Rule R, class Strong, class X>
decltype(auto) weakened(const char* name, const X& x) {
  if constexpr (Expression<X> || R == Rule::logical || (R == Rule::comparing && Whole<Strong> && Whole<X>)) {
    return x;
  } else {
    using Others = Either<(R == Rule::dividing || R == Rule::floating) && Whole<X>, common_t<R, Strong>, Strong>;
    return scalar_as<typename decltype(weak_type<Others, element_t<X>>())::type>(name, x);
  }
}

template <class Op, Rule R, class... X>
concept Accepts = requires(const element_t<X>&... values) { Ufunc<Op, R>{}(values...); };

template <class Op, Rule R, class... X>
auto call_ufunc(const char* name, const X&... x) {
  if constexpr (Accepts<Op, R, X...>) return apply(name, Ufunc<Op, R>{}, weakened<R, strong_t<X...>>(name, x)...);
}

template <class E>
concept IntegerExpression = Expression<E> && Integer<typename E::value_type>;

template <class... X>
concept AnyExpression = (Expression<X> || ...);

/// At least one expression, and otherwise numbers.
template <class... X>
concept Operands = AnyExpression<X...> && ((Expression<X> || Number<element_t<X>>) && ...);

/// Scalars that a function takes at once, as in a functor for `map`. Integers and mixed built-in types are left to the
/// standard library, so that `using namespace weft` does not change the value of a call such as `pow(2, -1)`.
template <class First, class... Rest>
inline constexpr bool are_scalars =
    std::conjunction_v<std::bool_constant<Number<First> && !std::is_same_v<First, long double>>,
                       std::bool_constant<Number<Rest>>...> &&
    std::disjunction_v<std::is_class<First>, std::is_class<Rest>...,
                       std::conjunction<std::is_floating_point<First>, std::is_same<First, Rest>...>>;

}  // namespace weft::detail

/// @cond

/// Defines `ops::name`, a functor for `math::function`, and the lazy `name` of `arity` operands.
#define WEFT_LAZY_FUNCTION(name, arity, rule, function)                                                             \
  namespace detail::ops {                                                                                           \
  struct name { /* NOLINT(bugprone-macro-parentheses, readability-identifier-naming) */                             \
    template <class... T>                                                                                           \
    WEFT_INLINE auto operator()(const T&... x) const -> decltype(math::function(x...)) {                            \
      return math::function(x...);                                                                                  \
    }                                                                                                               \
  };                                                                                                                \
  }                                                                                                                 \
  template <class... X>                                                                                             \
    requires(sizeof...(X) == (arity) && detail::Operands<X...>)                                                     \
  auto name(const X&... x) {                                                                                        \
    static_assert(detail::Accepts<detail::ops::name, detail::Rule::rule, X...>,                                     \
                  "weft: " #name " is not defined for these element types; convert them with astype, real or abs"); \
    return detail::call_ufunc<detail::ops::name, detail::Rule::rule>(#name, x...);                                  \
  }

/// The same, with an overload that computes at once on scalars.
#define WEFT_FUNCTION(name, arity, rule, function)                       \
  WEFT_LAZY_FUNCTION(name, arity, rule, function)                        \
  template <class... T>                                                  \
    requires(sizeof...(T) == (arity) && detail::are_scalars<T...>)       \
  WEFT_INLINE auto name(const T&... x) {                                 \
    return detail::Ufunc<detail::ops::name, detail::Rule::rule>{}(x...); \
  }

#define WEFT_UNARY(name, rule) WEFT_FUNCTION(name, 1, rule, name)
#define WEFT_BINARY(name, rule) WEFT_FUNCTION(name, 2, rule, name)

/// @endcond
