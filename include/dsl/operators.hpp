/// @file
/// The operators of expressions. Each also has NumPy's name as a function.
#pragma once

#include "dsl/ufunc.hpp"

/// @cond
#define WEFT_BINARY_OPERATOR(symbol, name, rule, function) \
  WEFT_LAZY_FUNCTION(name, 2, rule, function)              \
  template <class A, class B>                              \
    requires detail::Operands<A, B>                        \
  auto operator symbol(const A& a, const B& b) {           \
    return name(a, b);                                     \
  }

#define WEFT_UNARY_OPERATOR(symbol, name, rule) \
  WEFT_LAZY_FUNCTION(name, 1, rule, name)       \
  template <Expression E>                       \
  auto operator symbol(const E& x) {            \
    return name(x);                             \
  }
/// @endcond

namespace weft {

/// @addtogroup operators
/// @{

/// `a + b`. The sum. For bool it is `or`, and integers wrap.
WEFT_BINARY_OPERATOR(+, add, arithmetic, add)
/// `a - b`. The difference.
WEFT_BINARY_OPERATOR(-, subtract, arithmetic, subtract)
/// `a * b`. The product. For bool it is `and`.
WEFT_BINARY_OPERATOR(*, multiply, arithmetic, multiply)
/// `a / b`. The true quotient: integers divide as double.
WEFT_BINARY_OPERATOR(/, divide, dividing, divide)
/// `a % b`. The remainder of `floor_divide`, which has the divisor's sign. An integer divisor of 0 gives 0.
WEFT_BINARY_OPERATOR(%, mod, counting, mod)
/// `a == b`. Whether a equals b.
WEFT_BINARY_OPERATOR(==, equal, comparing, equal)
/// `a != b`. Whether a differs from b.
WEFT_BINARY_OPERATOR(!=, not_equal, comparing, not_equal)
/// `a < b`. Whether a is less than b.
WEFT_BINARY_OPERATOR(<, less, comparing, less)
/// `a <= b`. Whether a is at most b.
WEFT_BINARY_OPERATOR(<=, less_equal, comparing, less_equal)
/// `a > b`. Whether a is greater than b.
WEFT_BINARY_OPERATOR(>, greater, comparing, greater)
/// `a >= b`. Whether a is at least b.
WEFT_BINARY_OPERATOR(>=, greater_equal, comparing, greater_equal)
/// `a & b`. The bits set in both.
WEFT_BINARY_OPERATOR(&, bitwise_and, promoted, bitwise_and)
/// `a | b`. The bits set in either.
WEFT_BINARY_OPERATOR(|, bitwise_or, promoted, bitwise_or)
/// `a ^ b`. The bits set in exactly one.
WEFT_BINARY_OPERATOR(^, bitwise_xor, promoted, bitwise_xor)
/// `a << b`. a shifted up by b bits. A count outside the type's width shifts every bit out.
WEFT_BINARY_OPERATOR(<<, left_shift, counting, left_shift)
/// `a >> b`. a shifted down by b bits, keeping its sign.
WEFT_BINARY_OPERATOR(>>, right_shift, counting, right_shift)
/// `a && b`. Whether both are non-zero. Both are always evaluated.
WEFT_BINARY_OPERATOR(&&, logical_and, logical, bitwise_and)
/// `a || b`. Whether either is non-zero. Both are always evaluated.
WEFT_BINARY_OPERATOR(||, logical_or, logical, bitwise_or)
/// `-x`.
WEFT_UNARY_OPERATOR(-, negative, promoted)
/// `+x`.
WEFT_UNARY_OPERATOR(+, positive, promoted)
/// `~x`. Each bit inverted; for bool it is `not`.
WEFT_UNARY_OPERATOR(~, invert, promoted)
/// `!x`. Whether x is zero.
WEFT_UNARY_OPERATOR(!, logical_not, logical)

/// @}

/// @cond
#define WEFT_NO_COMPOUND_ASSIGNMENT(symbol)                                                              \
  template <Expression E, class X>                                                                       \
  void operator symbol(const E& /*to*/, const X& /*x*/) {                                                \
    static_assert(detail::never<E>,                                                                      \
                  "weft: " #symbol " names no executor; write it out, as in executor.assign(x, x + y)"); \
  }
WEFT_NO_COMPOUND_ASSIGNMENT(+=)
WEFT_NO_COMPOUND_ASSIGNMENT(-=)
WEFT_NO_COMPOUND_ASSIGNMENT(*=)
WEFT_NO_COMPOUND_ASSIGNMENT(/=)
#undef WEFT_NO_COMPOUND_ASSIGNMENT
/// @endcond

}  // namespace weft

#undef WEFT_BINARY_OPERATOR
#undef WEFT_UNARY_OPERATOR
