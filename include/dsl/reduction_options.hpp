/// @file
/// The arguments that reductions take after their input: axes, `keepdims` and `Ddof`.
#pragma once

#include <concepts>

#include "dsl/expression.hpp"

namespace weft {

/// The type of `keepdims`.
/// @ingroup reductions
struct KeepDims {};
/// Keeps each reduced axis with extent 1, so that the result broadcasts against the input.
/// @ingroup reductions
inline constexpr KeepDims keepdims{};

/// Makes `var` and `stddev` divide by the number of elements less this, as in `var(x, {0}, Ddof{1})`.
/// @ingroup reductions
struct Ddof {
  int value = 0;  ///< The degrees of freedom to take away.
};

namespace detail {

/// How many axes an option names, or -1 if it is not about axes.
template <class Option>
inline constexpr int axes_named = std::is_integral_v<Option> && !std::is_same_v<Option, bool> ? 1 : -1;
template <std::size_t N>
inline constexpr int axes_named<Shape<N>> = N;

template <class Option>
concept ReductionOption = (axes_named<Option> >= 0) || std::same_as<Option, KeepDims> || std::same_as<Option, Ddof>;

/// The checked axes of one call.
struct ChosenAxes {
  ChosenAxes(const char* name, const Dims& shape, const Dims& axes, bool keeps_dims);

  /// Throws if an axis is empty, for a reduction that has no identity.
  void require_elements() const;

  const char* function;
  Dims input;
  Dims result;
  unsigned bits;
  index_t count = 1;  ///< The elements behind each result.
};

/// What a call asks for, given the rank of its input and the types of its other arguments.
template <int InputRank, class... Options>
struct Request : ChosenAxes {
  static constexpr int lists = (int{axes_named<Options> >= 0} + ... + 0);
  static constexpr int named = lists == 0 ? InputRank : (greater(axes_named<Options>, 0) + ... + 0);
  static constexpr bool keeps_dims = (std::is_same_v<Options, KeepDims> || ...);
  static constexpr bool has_ddof = (std::is_same_v<Options, Ddof> || ...);
  static constexpr bool has_bare_axis = (std::is_integral_v<Options> || ...);
  static constexpr int rank = keeps_dims ? InputRank : greater(InputRank - named, 0);
  static_assert(lists <= 1, "weft: give a reduction's axes as one list, as in {0, 2}; for ddof write Ddof{1}");
  static_assert(named <= InputRank, "weft: a reduction has more axes than its input");

  Request(const char* name, const Dims& shape, const Options&... options)
      : ChosenAxes(name, shape, axes_among(options...), keeps_dims), ddof((ddof_of(options) + ... + 0)) {}

  int ddof;

 private:
  static Dims axes_among() { return every_axis<InputRank>(); }

  template <class First, class... Rest>
  static Dims axes_among(const First& first, const Rest&... rest) {
    if constexpr (std::is_integral_v<First>) {
      return Shape<1>{static_cast<index_t>(first)};
    } else if constexpr (axes_named<First> >= 0) {
      return first;
    } else {
      return axes_among(rest...);
    }
  }

  template <class Option>
  static int ddof_of([[maybe_unused]] const Option& option) {
    if constexpr (std::is_same_v<Option, Ddof>) {
      return option.value;
    } else {
      return 0;
    }
  }
};

}  // namespace detail
}  // namespace weft

/// @cond

/// Defines `name<T>(x, options...)`, where a braced list may give the axes, as `detail::name_over<T>(x, request)`.
#define WEFT_REDUCTION(name)                                                                              \
  template <class T = void, Expression E, detail::ReductionOption... Options>                             \
  auto name(const E& x, const Options&... options) {                                                      \
    return detail::name##_over<T>(x, detail::Request<E::rank, Options...>(#name, x.shape(), options...)); \
  }                                                                                                       \
  template <class T = void, Expression E, std::size_t N, detail::ReductionOption... Options>              \
  auto name(const E& x, const Extent(&axes)[N], const Options&... options) {                              \
    return weft::name<T>(x, detail::to_shape(axes), options...);                                          \
  }

/// @endcond
