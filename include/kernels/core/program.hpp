/// @file
/// What an expression lowers to: one scalar formula over a flat list of sources.
#pragma once

#include "kernels/core/tuple.hpp"

namespace weft::detail {

// A formula is a tree of the next three. Each takes `arity` consecutive values, starting at `First`, so trees are
// joined without renumbering.

template <class T>
struct Argument {
  using value_type = T;
  static constexpr std::size_t arity = 1;

  template <std::size_t First, class Values>
  WEFT_INLINE const T& call(const Values& values) const {
    return get<First>(values);
  }
};

template <class T>
struct Constant {
  using value_type = T;
  static constexpr std::size_t arity = 0;
  T value;

  template <std::size_t First, class Values>
  WEFT_INLINE const T& call(const Values& /*values*/) const {
    return value;
  }
};

template <class T, class Function, class Children>
struct Apply;

template <class T, class Function, std::size_t... I, class... Children>
struct Apply<T, Function, Slots<Indices<I...>, Children...>> {
  using value_type = T;
  static constexpr std::size_t arity = (Children::arity + ... + 0);
  Function function;
  Tuple<Children...> children;

  template <std::size_t Child>
  static constexpr std::size_t start = ((I < Child ? Children::arity : 0) + ... + 0);

  WEFT_MAY_CALL_HOST_CODE
  template <std::size_t First, class Values>
  WEFT_FLATTEN T call(const Values& values) const {
    return function(get<I>(children).template call<First + start<I>>(values)...);
  }
};

template <class Formula>
inline constexpr bool is_identity = false;
template <class T>
inline constexpr bool is_identity<Argument<T>> = true;

/// A formula and the sources (see `sources.hpp`) of its arguments. Ranks and strides are not part of its type, so
/// they do not multiply kernels.
template <class Formula, class Sources>
struct Program;

template <class Formula, std::size_t... I, class... Sources>
struct Program<Formula, Slots<Indices<I...>, Sources...>> {
  using value_type = typename Formula::value_type;
  static constexpr int count = sizeof...(Sources);
  Formula formula;
  Tuple<Sources...> sources;

  WEFT_INLINE value_type operator()([[maybe_unused]] const index_t* offsets) const {
    return formula.template call<0>(Tuple<typename Sources::value_type...>{{get<I>(sources).load(offsets[I])}...});
  }
};

/// Stands in a writer's program for the value that the transform has just computed.
template <class T>
struct ResultSource {
  using value_type = T;
};

/// How a transform stores a result: through the elementwise expression around it, into the destination.
template <class Destination, class Program>
struct Writer;

template <class Destination, class Formula, std::size_t... I, class... Sources>
struct Writer<Destination, Program<Formula, Slots<Indices<I...>, Sources...>>> {
  static constexpr int count = 1 + sizeof...(Sources);
  Destination destination;
  Program<Formula, Tuple<Sources...>> program;

  /// `offsets` has the destination's, then each source's.
  template <class Result>
  WEFT_INLINE void store(const index_t* offsets, const Result& result) const {
    const Tuple<typename Sources::value_type...> values{{fetch(get<I>(program.sources), offsets[I + 1], result)}...};
    destination.store(offsets[0], program.formula.template call<0>(values));
  }

 private:
  template <class Source, class Result>
  static WEFT_INLINE auto fetch(const Source& source, index_t offset, const Result& /*result*/) {
    return source.load(offset);
  }

  template <class T, class Result>
  static WEFT_INLINE T fetch(const ResultSource<T>& /*source*/, index_t /*offset*/, const Result& result) {
    return static_cast<T>(result);
  }
};

}  // namespace weft::detail
