/// @file
/// Running totals of a dense run of elements.
#pragma once

#include "kernels/host/isa.hpp"
#include "kernels/math/reducers.hpp"

namespace weft::detail {

/// Joins each element to a carry of its own.
template <class Reducer, class State, class In>
void scan_across(const Reducer& /*reducer*/, State* out, const In* in, index_t count, State* carries) {
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) out[i] = carries[i] = Reducer::combine(carries[i], convert<State>(in[i]));
}

/// GCC vectorises the stores of a struct's fields, but not copies of the struct.
template <class T, class In>
void scan_across(const ProductReducer<T>& reducer, Scaled<T>* out, const In* in, index_t count, Scaled<T>* carries) {
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) {
    const Scaled<T> product = reducer.combine(carries[i], Scaled<T>(in[i]));
    out[i].fraction = by_parts(product.fraction);
    carries[i].fraction = by_parts(product.fraction);
    out[i].exponent = carries[i].exponent = product.exponent;
  }
}

/// Only one operation for each group waits for the group before.
template <int Size, class Reducer, class State, class In>
index_t scan_groups(State* out, const In* in, index_t done, index_t count, State carry, State& total) {
  for (; done + Size <= count; done += Size) {
    const State before = Reducer::combine(carry, total);
    State group = convert<State>(in[done]);
    out[done] = Reducer::combine(before, group);
    for (int i = 1; i < Size; ++i) {
      group = Reducer::combine(group, convert<State>(in[done + i]));
      out[done + i] = Reducer::combine(before, group);
    }
    total = Reducer::combine(total, group);
    __asm__ volatile("");  // Vectors would only add shuffles.
  }
  return done;
}

/// Continues from `carry`, and returns the next.
template <class Reducer, class State, class In>
State scan_along(const Reducer& /*reducer*/, State* out, const In* in, index_t count, State carry) {
  // Starting each run afresh keeps small elements from being lost against a large carry.
  State total = Reducer::identity();
  const index_t done = scan_groups<4, Reducer>(out, in, 0, count, carry, total);
  scan_groups<1, Reducer>(out, in, done, count, carry, total);
  return Reducer::combine(carry, total);
}

/// Vectors split the factors, and the running product is scaled again only as often as it must be.
template <class T, class In>
Scaled<T> scan_along(const ProductReducer<T>& /*reducer*/, Scaled<T>* out, const In* in, index_t count,
                     Scaled<T> carry) {
  constexpr index_t group = Scaled<T>::loose_factors;
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) {
    const Scaled<T> factor(in[i]);
    out[i].fraction = by_parts(factor.fraction);
    out[i].exponent = factor.exponent;
  }
  for (index_t first = 0; first < count; first += group) {
    Scaled<T> part = out[first];
    for (index_t i = 0; i < group && first + i < count; ++i) {
      if (i > 0) part.multiply_loosely(out[first + i]);
      out[first + i].fraction = carry.fraction * part.fraction;
      out[first + i].exponent = carry.exponent + part.exponent;
    }
    carry = ProductReducer<T>::combine(carry, part);
  }
  return carry;
}

}  // namespace weft::detail
