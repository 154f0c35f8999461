/// @file
/// A tuple and an array that work in kernels and compile quickly.
#pragma once

#include <utility>

#include "kernels/core/config.hpp"

namespace weft::detail {

template <class T, int N>
struct Array {
  T values[N > 0 ? N : 1];

  WEFT_INLINE constexpr T& operator[](int i) { return values[i]; }
  WEFT_INLINE constexpr const T& operator[](int i) const { return values[i]; }
};

template <std::size_t I, class T>
struct Slot {
  T value;
};

/// Matching `Slots<Indices<I...>, T...>` gives a tuple's positions and types in one step.
template <class Sequence, class... T>
struct Slots;

template <std::size_t... I>
using Indices = std::index_sequence<I...>;

template <std::size_t... I, class... T>
struct Slots<Indices<I...>, T...> : Slot<I, T>... {};

template <class... T>
using Tuple = Slots<std::index_sequence_for<T...>, T...>;

template <std::size_t I, class T>
WEFT_INLINE constexpr const T& get(const Slot<I, T>& slot) {
  return slot.value;
}

template <class... T>
Tuple<T...> tuple_of(T... values) {
  return {{std::move(values)}...};
}

/// Concatenation.
template <std::size_t... I, class... A, std::size_t... J, class... B>
Slots<Indices<I..., (sizeof...(A) + J)...>, A..., B...> operator+(Slots<Indices<I...>, A...>&& a,
                                                                  Slots<Indices<J...>, B...>&& b) {
  return {{std::move(static_cast<Slot<I, A>&>(a).value)}..., {std::move(static_cast<Slot<J, B>&>(b).value)}...};
}

template <std::size_t... I, class... T, class F>
decltype(auto) unpack(const Slots<Indices<I...>, T...>& tuple, const F& f) {
  return f(get<I>(tuple)...);
}

}  // namespace weft::detail
