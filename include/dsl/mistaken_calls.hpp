/// @file
/// Calls that NumPy, MATLAB or MatX would take. Each overload exists only to say what to write instead.
#pragma once

#include <concepts>

#include "dsl/ufunc.hpp"

/// @cond
namespace weft {

#define WEFT_SHAPE_IN_BRACES(name)                                                                   \
  template <class T = double, std::integral First, std::integral... Rest>                            \
  auto name(First /*extent*/, Rest... /*extents*/) {                                                 \
    static_assert(detail::never<T>, "weft: a shape goes in braces, as in " #name "<float>({2, 3})"); \
  }
WEFT_SHAPE_IN_BRACES(zeros)
WEFT_SHAPE_IN_BRACES(ones)
#undef WEFT_SHAPE_IN_BRACES

template <Expression E, std::integral First, std::integral... Rest>
auto reshape(const E& /*x*/, First /*extent*/, Rest... /*extents*/) {
  static_assert(detail::never<E>, "weft: a shape goes in braces, as in reshape(x, {-1, 4})");
}

template <class T, std::integral First, std::integral... Rest>
auto view(T* /*data*/, First /*extent*/, Rest... /*extents*/) {
  static_assert(detail::never<T>, "weft: a shape goes in braces, as in view(pointer, {rows, columns})");
}

template <Expression E, std::size_t N>
auto slice(const E& /*x*/, const Extent (& /*starts*/)[N], const Extent (& /*ends*/)[N]) {
  static_assert(detail::never<E>, "weft: slice takes a range for each axis, as in slice(x, range(1, 5), range())");
}

template <class A, class B>
  requires detail::Operands<A, B> && (detail::kind_of<detail::element_t<A>> >= detail::Kind::real)
auto operator^(const A& /*a*/, const B& /*b*/) {
  static_assert(detail::never<A>, "weft: ^ is the exclusive or of integers; for a power write pow(x, 2)");
}

#define WEFT_OF_ONE_ARRAY(name, elementwise)                                                          \
  template <Expression A, Expression B>                                                               \
  auto name(const A& /*a*/, const B& /*b*/) {                                                         \
    static_assert(detail::never<A>,                                                                   \
                  "weft: " #name " reduces one array; to compare two, write " #elementwise "(a, b)"); \
  }
WEFT_OF_ONE_ARRAY(max, maximum)
WEFT_OF_ONE_ARRAY(min, minimum)
#undef WEFT_OF_ONE_ARRAY

#define WEFT_MODE_IS_NO_STRING(name)                                                                    \
  template <Expression X, Expression H>                                                                 \
  auto name(const X& /*x*/, const H& /*h*/, const char* /*mode*/) {                                     \
    static_assert(detail::never<X>, "weft: a mode is not a string; write " #name "(x, h, Mode::same)"); \
  }
WEFT_MODE_IS_NO_STRING(conv)
WEFT_MODE_IS_NO_STRING(corr)
WEFT_MODE_IS_NO_STRING(conv2d)
#undef WEFT_MODE_IS_NO_STRING

#define WEFT_RUNS_AT_ONCE(name)                                                              \
  template <Expression E>                                                                    \
  auto name(const E& /*x*/) {                                                                \
    static_assert(detail::never<E>, "weft: this is not lazy; write " #name "(executor, x)"); \
  }
WEFT_RUNS_AT_ONCE(find_peaks)
WEFT_RUNS_AT_ONCE(nonzero)
WEFT_RUNS_AT_ONCE(unique)
#undef WEFT_RUNS_AT_ONCE

}  // namespace weft
/// @endcond
