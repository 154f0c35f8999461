/// @file
/// Sums, products, extremes, truth tests and folds with any operator, over all axes or some.
///
/// Each takes the axes after its input, as one integer, a braced list or a `Shape`, and reduces all of them if none are
/// given. `keepdims` may follow. A type, as in `sum<double>(x)`, converts the elements first, like NumPy's `dtype`.
#pragma once

#include "dsl/folding.hpp"

namespace weft {
namespace detail {

template <template <class> class Reducer, class T, class E, class Asked>
auto total_over(const E& x, const Asked& request) {
  using Result = named_t<T, total_t<typename E::value_type>>;
  static_assert(Convertible<Result, typename E::value_type>, "weft: the elements do not convert to that type");
  return reduction<Result>(Reducer<computed_t<Result>>{}, x, request);
}

template <class T, class E, class Asked>
auto sum_over(const E& x, const Asked& request) {
  if constexpr (Componentwise<typename E::value_type>) {
    return component_sum<named_t<T, typename E::value_type>>(x, request);
  } else {
    return total_over<SumReducer, T>(x, request);
  }
}

template <class T, class E, class Asked>
auto prod_over(const E& x, const Asked& request) {
  return total_over<ProductReducer, T>(x, request);
}

template <int Sign, bool FindsPlace, class T, class E, class Asked>
auto extreme_over(const E& x, const Asked& request) {
  using Value = named_t<T, typename E::value_type>;
  static_assert(kind_of<typename E::value_type> <= Kind::real,
                "weft: min and max need ordered elements; for complex ones use abs() or abs2()");
  static_assert(FindsPlace || !Asked::has_bare_axis,
                "weft: min and max take axes in braces, as in max(x, {0}); to compare with a number use maximum()");
  request.require_elements();
  if constexpr (FindsPlace) {
    return reduction<index_t>(ArgReducer<computed_t<Value>, Sign>{}, astype<Value>(x), request);
  } else {
    return reduction<Value>(ExtremeReducer<computed_t<Value>, Sign>{}, x, request);
  }
}

// clang-format off
template <class T, class E, class Asked>
auto min_over(const E& x, const Asked& request) { return extreme_over<-1, false, T>(x, request); }
template <class T, class E, class Asked>
auto max_over(const E& x, const Asked& request) { return extreme_over<+1, false, T>(x, request); }
template <class T, class E, class Asked>
auto argmin_over(const E& x, const Asked& request) { return extreme_over<-1, true, T>(x, request); }
template <class T, class E, class Asked>
auto argmax_over(const E& x, const Asked& request) { return extreme_over<+1, true, T>(x, request); }
// clang-format on

/// The elements become `bool` before the fold, whose loop would not vectorise the conversion.
template <int Sign, class T, class E, class Asked>
auto truth_over(const E& x, const Asked& request) {
  const auto truths = astype<bool>(astype<named_t<T, typename E::value_type>>(x));
  return reduction<bool>(ExtremeReducer<bool, Sign>{}, truths, request);
}

// clang-format off
template <class T, class E, class Asked>
auto any_over(const E& x, const Asked& request) { return truth_over<+1, T>(x, request); }
template <class T, class E, class Asked>
auto all_over(const E& x, const Asked& request) { return truth_over<-1, T>(x, request); }
// clang-format on

template <class T>
struct IsClose {
  real_t<T> relative;
  real_t<T> absolute;
  int equal_nan;

  template <class A, class B>
  WEFT_INLINE bool operator()(const A& first, const B& second) const {
    const T a = convert<T>(first);
    const T b = convert<T>(second);
    // GCC vectorises choices between numbers, but not much logic on bools.
    const real_t<T> bound = absolute + relative * math::abs(b);
    const int near = math::abs(a - b) <= bound ? 1 : 0;
    const int finite = math::isfinite(b) ? near : 0;
    const int equal = a == b ? 1 : finite;
    const int second_nan = math::isnan(b) ? equal_nan : 0;
    return (math::isnan(a) ? second_nan : equal) != 0;
  }
};

}  // namespace detail

/// @addtogroup reductions
/// @{

/// The sum. Integers and bool add in 64 bits, and half precision in float.
///
/// A struct adds with its `operator+`. One that declares a `component_type` adds component by component instead,
/// at full speed whatever its size, and `T` may then be such a struct of wider components.
WEFT_REDUCTION(sum)
/// The product, in the type that `sum` would use.
WEFT_REDUCTION(prod)
/// The least element, or NaN if any is. Throws for an empty axis. To compare with a number, use `minimum`.
WEFT_REDUCTION(min)
/// The greatest element, or NaN if any is. Throws for an empty axis. To compare with a number, use `maximum`.
WEFT_REDUCTION(max)
/// The row-major index, within the reduced axes, of the first NaN or else the first least element.
WEFT_REDUCTION(argmin)
/// The row-major index, within the reduced axes, of the first NaN or else the first greatest element.
WEFT_REDUCTION(argmax)
/// Whether any element is non-zero.
WEFT_REDUCTION(any)
/// Whether every element is non-zero.
WEFT_REDUCTION(all)

/// Folds with `op`, which must be associative and commutative, and leave a value unchanged beside `identity`.
///
/// The result has the type that `op` returns for two elements. Mark `op` with `WEFT_FN` to use it on a GPU.
template <Expression E, class Operator, class Identity, detail::ReductionOption... Options>
auto reduce(const E& x, const Operator& op, const Identity& identity, const Options&... options) {
  using Element = typename E::value_type;
  constexpr bool callable = requires(const Element& element) { op(element, element); };
  static_assert(callable, "weft: reduce's operator must be const-callable with two elements");
  if constexpr (callable) {
    using T = std::remove_cvref_t<decltype(op(std::declval<const Element&>(), std::declval<const Element&>()))>;
    const detail::UserReducer<T, std::decay_t<Operator>> reducer{{}, op, detail::scalar_as<T>("reduce", identity)};
    return detail::reduction<T>(reducer, x, detail::Request<E::rank, Options...>("reduce", x.shape(), options...));
  }
}

/// The same, with the axes in a braced list.
template <Expression E, class Operator, class Identity, std::size_t N, detail::ReductionOption... Options>
auto reduce(const E& x, const Operator& op, const Identity& identity, const Extent (&axes)[N],
            const Options&... options) {
  return weft::reduce(x, op, identity, detail::to_shape(axes), options...);
}

/// Whether `abs(a - b) <= atol + rtol * abs(b)`, for each element. An infinity is close only to itself.
template <class A, class B>
  requires detail::Operands<A, B>
auto isclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false) {
  using Strong = detail::strong_t<A, B>;
  const auto first = detail::weakened<detail::Rule::promoted, Strong>("isclose", a);
  const auto second = detail::weakened<detail::Rule::promoted, Strong>("isclose", b);
  using Common = detail::promote_t<detail::element_t<std::remove_const_t<decltype(first)>>,
                                   detail::element_t<std::remove_const_t<decltype(second)>>>;
  using T = detail::computed_t<detail::mean_t<Common>>;
  using Real = detail::real_t<T>;
  return detail::apply("isclose", detail::IsClose<T>{static_cast<Real>(rtol), static_cast<Real>(atol), equal_nan},
                       first, second);
}

/// Whether every element `isclose`. Like any reduction it is lazy: `executor.item` gives the bool.
template <class A, class B>
  requires detail::Operands<A, B>
auto allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false) {
  return all(isclose(a, b, rtol, atol, equal_nan));
}

/// @}

}  // namespace weft
