/// @file
/// The source behind every view that strides cannot express, such as `roll`, `concat` or `take`.
///
/// A rule says which element of which input lies at an index, and how far that pattern runs along the row. Kernels
/// move long runs as they would plain memory, and ask again for each element of short ones.
#pragma once

#include "kernels/core/program.hpp"
#include "kernels/core/sources.hpp"

namespace weft::detail {

/// An index along each loop, innermost first. `Index` may be `int` in a `narrow` source.
template <int Rank, class Index = index_t>
using Coordinates = Array<Index, Rank>;

WEFT_INLINE index_t quotient(const Divider<std::uint64_t>& divider, index_t n) {
  return static_cast<index_t>(divider.quotient(static_cast<std::uint64_t>(n)));
}

/// The multiplier for 32 bits is the wide one's upper half, rounded up.
WEFT_INLINE int quotient(const Divider<std::uint64_t>& divider, int n) {
  const auto multiplier = static_cast<std::uint32_t>(divider.multiplier >> 32U) + 1;
  const auto number = static_cast<std::uint32_t>(n);
  return static_cast<int>((static_cast<std::uint32_t>(std::uint64_t{number} * multiplier >> 32U) + number) >>
                          divider.shift);
}

/// The offsets of `Count` operands, as a function of coordinates.
template <int Count, int Rank>
struct Addressing {
  Array<index_t, Count> origin;
  Array<Array<index_t, Count>, Rank> strides;

  /// From rows whose strides are innermost first.
  void set(const Operand* rows) {
    for (int k = 0; k < Count; ++k) {
      origin[k] = rows[k].offset;
      for (int loop = 0; loop < Rank; ++loop) strides[loop][k] = rows[k].strides[loop];
    }
  }

  template <class Index>
  WEFT_INLINE Array<index_t, Count> at(const Coordinates<Rank, Index>& index) const {
    Array<index_t, Count> offsets = origin;
    WEFT_UNROLL
    for (int loop = 0; loop < Rank; ++loop) {
      // A narrow index is never negative, and is cheaper to multiply without a sign.
      const auto steps = static_cast<index_t>(static_cast<std::make_unsigned_t<Index>>(index[loop]));
      WEFT_UNROLL
      for (int k = 0; k < Count; ++k) offsets[k] += steps * strides[loop][k];
    }
    return offsets;
  }
};

/// An expression that a rule reads.
template <class Program, int Rank>
struct RuleInput {
  Program program;
  Addressing<Program::count, Rank> addressing;
};

/// Neighbours along a row that are evenly spaced in one input, or that are all the fill value.
struct Streak {
  static constexpr index_t endless = INT64_MAX;
  index_t length;     ///< It may reach past the end of the row.
  int direction = 1;  ///< The step along the input's innermost loop: 1, 0 or -1.
  bool inside = true;
};

/// An array in the order of its loops, whose elements a rule finds.
///
/// `rule.follow(index, visit)` returns `visit(input, offsets, streak)`. `Rule::long_streaks` says that short ones are
/// too rare to deserve fast code.
template <class T, class Rule, int Rank>
struct ReindexedSource {
  using value_type = T;
  Rule rule;
  Array<Divider<std::uint64_t>, Rank> extents;
  T fill;
  bool narrow;  ///< Whether `int` holds three times every index.

  template <class Index>
  WEFT_INLINE Coordinates<Rank, Index> index_of(Index offset) const {
    Coordinates<Rank, Index> index;
    WEFT_UNROLL
    for (int loop = 0; loop < Rank; ++loop) {
      const Index outer = loop + 1 < Rank ? quotient(extents[loop], offset) : 0;
      index[loop] = offset - outer * static_cast<Index>(extents[loop].divisor);
      offset = outer;
    }
    return index;
  }

  template <class Index>
  WEFT_INLINE Index left_in_row(const Coordinates<Rank, Index>& index) const {
    return static_cast<Index>(extents[0].divisor) - index[0];
  }

  /// Moves on by `count` elements, which is at most `left_in_row`.
  template <class Index>
  WEFT_INLINE void skip(Coordinates<Rank, Index>& index, Index count) const {
    index[0] += count;
    WEFT_UNROLL
    for (int loop = 0; loop + 1 < Rank; ++loop) {
      const bool carries = index[loop] == static_cast<Index>(extents[loop].divisor);
      index[loop] = carries ? 0 : index[loop];
      index[loop + 1] += carries ? 1 : 0;
    }
  }

  template <class Index>
  WEFT_INLINE T load_at(const Coordinates<Rank, Index>& index) const {
    return rule.follow(index, Load{fill});
  }

  WEFT_INLINE T load(index_t offset) const { return load_at(index_of(offset)); }

  /// For a rule whose inputs are stored.
  WEFT_INLINE void store_at(const Coordinates<Rank>& index, const T& value) const { rule.follow(index, Store{value}); }
  WEFT_INLINE void store(index_t offset, const T& value) const { store_at(index_of(offset), value); }

 private:
  struct Load {
    const T& fill;

    template <class Input, class Offsets>
    WEFT_INLINE T operator()(const Input& input, const Offsets& offsets, const Streak& streak) const {
      if (!streak.inside) return fill;
      return input.program(offsets.values);
    }
  };

  struct Store {
    const T& value;

    template <class Input, class Offsets>
    WEFT_INLINE void operator()(const Input& input, const Offsets& offsets, const Streak& streak) const {
      if (streak.inside) get<0>(input.program.sources).store(offsets[0], value);
    }
  };
};

/// Several tensors, each in row-major order, that take the members of one value.
template <class T, class... Members>
struct ZippedSource {
  using value_type = T;
  Tuple<FlattenedSource<MemorySource<Members>>...> outputs;

  WEFT_INLINE void store(index_t offset, const T& value) const {
    store_members(offset, value, std::index_sequence_for<Members...>{});
  }

 private:
  template <std::size_t... I>
  WEFT_INLINE void store_members(index_t offset, const T& value, Indices<I...> /*members*/) const {
    (get<I>(outputs).store(offset, get<I>(value.members)), ...);
  }
};

}  // namespace weft::detail
