/// @file
/// The members that people expect of an array and Weft leaves out. Each exists only to say what to write instead.
#pragma once

#include "dsl/expression.hpp"
#include "kernels/math/promotion.hpp"

// A namespace of its own, so that a tensor argument does not bring all of `detail` into a user's overloads.
namespace weft::detail::mistaken {

/// The base of each node. `Stored` says whether the node reads single elements itself, as `x(i, j)`.
///
/// Return types are deduced, so that the message comes at the call, before any error that follows from it.
template <int Rank, bool Stored>
struct Members : ExpressionBase {
  template <class Index>
  auto operator[](const Index& /*index*/) const {
    static_assert(never<Index>, "weft: there is no x[i]; write x(i, j) for an element, or slice(x, i) for a part");
  }

  template <class... Index>
    requires(!Stored || !(std::is_integral_v<Index> && ...))
  auto operator()(const Index&... /*indices*/) const {
    constexpr bool integers = (std::is_integral_v<Index> && ...);
    static_assert(integers, "weft: x(i, j) takes integers; use slice() for ranges, take() for arrays, or masked()");
    static_assert(!integers, "weft: an expression is lazy and holds no elements; index executor.eval(expression)");
  }

  template <Number T>
    requires(Rank == 0)
  operator T() const {
    static_assert(never<T>, "weft: an expression is not a number; get its value with executor.item(expression)");
    return {};
  }

  template <class T>
    requires(Rank > 0 && std::is_same_v<T, bool>)
  explicit operator T() const {
    static_assert(never<T>, "weft: an array is neither true nor false; test executor.item(all(x)), or any(x)");
    return {};
  }

  template <class Exec>
  auto run(const Exec& /*executor*/) const {
    static_assert(never<Exec>, "weft: an expression does not run itself; write executor.assign(tensor, expression)");
  }
};

}  // namespace weft::detail::mistaken
