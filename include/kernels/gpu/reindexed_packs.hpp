/// @file
/// Packs of the sources in `kernels/core/reindexing.hpp`.
#pragma once

#include "kernels/core/reindexing_rules.hpp"
#include "kernels/gpu/elementwise.hpp"

namespace weft::detail {

template <class T, class Rule, int Rank>
inline constexpr int nested_width<ReindexedSource<T, Rule, Rank>> = nested_width<Rule>;
template <class Axis, class Program, int Rank>
inline constexpr int nested_width<AxisRules<Axis, Program, Rank>> = pack_width<Program>;
template <class Program, class Index, int Rank, GatherStage Stage>
inline constexpr int nested_width<GatherRule<Program, Index, Rank, Stage>> = pack_width<Program>;
template <int Rank, class... Programs>
inline constexpr int nested_width<JoinRule<Rank, Programs...>> = [] {
  int width = access_bytes;
  ((width = lesser(width, pack_width<Programs>)), ...);
  return width;
}();

template <class T, class Program, class Index, int Rank, GatherStage Stage>
inline constexpr bool gathers<ReindexedSource<T, GatherRule<Program, Index, Rank, Stage>, Rank>> = true;

#if WEFT_GPU_COMPILER

/// Loads a pack that lies within one streak, and says whether it did.
template <class T, int W>
struct StreakLoader {
  Pack<T, W>& pack;
  const T& fill;
  int count;

  template <class Formula, std::size_t... I, class... Sources, int Rank, class Offsets>
  WEFT_DEVICE bool operator()(const RuleInput<Program<Formula, Slots<Indices<I...>, Sources...>>, Rank>& input,
                              [[maybe_unused]] const Offsets& offsets, const Streak& streak) const {
    if (streak.length < count) return false;
    if (streak.inside) {
      const Tuple<Pack<typename Sources::value_type, W>...> in{{load_pack<W>(
          get<I>(input.program.sources), offsets[I], input.addressing.strides[0][I] * streak.direction, count)}...};
      pack = compute_pack<W>(input.program.formula, in);
    } else {
      WEFT_UNROLL
      for (int i = 0; i < W; ++i) pack.values[i] = fill;
    }
    return true;
  }
};

template <class T, int W>
struct StreakStorer {
  const Pack<T, W>& pack;
  int count;

  template <class Input, class Offsets>
  WEFT_DEVICE bool operator()(const Input& input, const Offsets& offsets, const Streak& streak) const {
    if (streak.length < count) return false;
    if (streak.inside) {
      store_pack(get<0>(input.program.sources), offsets[0], input.addressing.strides[0][0], count, pack);
    }
    return true;
  }
};

/// Rules are for both sides, so they may call only visitors that are too.
template <class Visit>
struct DeviceVisitor {
  Visit visit;

  template <class... Arguments>
  WEFT_INLINE bool operator()([[maybe_unused]] const Arguments&... arguments) const {
#if WEFT_DEVICE_PASS
    return visit(arguments...);
#else
    return false;
#endif
  }
};

/// Whether streaks are so short throughout that a pack need not look for one.
template <class Rule>
WEFT_DEVICE bool is_choppy(const Rule& /*rule*/) {
  return false;
}

template <class Program, int Rank>
WEFT_DEVICE bool is_choppy(const AxisRules<AxisStretch, Program, Rank>& rule) {
  return rule.axes[0].factor.divisor > 1;
}

template <class Program, int Rank>
WEFT_DEVICE bool is_choppy(const AxisRules<AxisFold, Program, Rank>& rule) {
  return rule.axes[0].input_extent < 64;
}

template <class Program, class Index, int Rank, GatherStage Stage>
WEFT_DEVICE bool is_choppy(const GatherRule<Program, Index, Rank, Stage>& rule) {
  return rule.index_addressing.strides[0][0] != 0;
}

/// Asks a narrow source's rule about each element. Within a row, the compiler shares the work of the outer loops.
template <int W, class T, class Rule, int Rank>
WEFT_DEVICE Pack<T, W> load_stepwise(const ReindexedSource<T, Rule, Rank>& source, index_t offset, int count) {
  Coordinates<Rank, int> index;
  if (Rank == 1 || offset <= INT32_MAX) {
    index = source.index_of(static_cast<int>(offset));
  } else {
    const auto wide = source.index_of(offset);
    WEFT_UNROLL
    for (int loop = 0; loop < Rank; ++loop) index[loop] = static_cast<int>(wide[loop]);
  }
  Pack<T, W> pack;
  if (is_choppy(source.rule) && count == W && source.left_in_row(index) >= W) {
    WEFT_UNROLL
    for (int i = 0; i < W; ++i, ++index[0]) pack.values[i] = source.load_at(index);
    return pack;
  }
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) {
    pack.values[i] = source.load_at(index);
    source.skip(index, i + 1 < count ? 1 : 0);
  }
  return pack;
}

template <int W, class T, class Rule, int Rank>
WEFT_DEVICE Pack<T, W> load_pack(const ReindexedSource<T, Rule, Rank>& source, index_t offset, index_t step,
                                 int count) {
  if (step == 1 && !(source.narrow && is_choppy(source.rule))) {
    Pack<T, W> pack;
    const auto index = source.index_of(offset);
    if (source.left_in_row(index) >= count &&
        source.rule.follow(index, DeviceVisitor<StreakLoader<T, W>>{{pack, source.fill, count}})) {
      return pack;
    }
  }
  if constexpr (!Rule::long_streaks) {
    if (step == 1 && source.narrow) return load_stepwise<W>(source, offset, count);
  }
  return load_compactly<W>(source, offset, step, count);
}

template <class T, class Rule, int Rank, int W>
WEFT_DEVICE void store_pack(const ReindexedSource<T, Rule, Rank>& destination, index_t offset, index_t step, int count,
                            const Pack<T, W>& pack) {
  const auto index = destination.index_of(offset);
  if (step != 1 || destination.left_in_row(index) < count ||
      !destination.rule.follow(index, DeviceVisitor<StreakStorer<T, W>>{{pack, count}})) {
    store_singly(destination, offset, step, count, pack);
  }
}

template <std::size_t I, class Output, class T, int W>
WEFT_DEVICE void store_member(const Slot<I, Output>& output, index_t offset, index_t step, int count,
                              const Pack<T, W>& pack) {
  Pack<typename Output::value_type, W> members;
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) members.values[i] = get<I>(pack.values[i].members);
  store_pack(output.value, offset, step, count, members);
}

template <std::size_t... I, class... Outputs, class T, int W>
WEFT_DEVICE void store_members(const Slots<Indices<I...>, Outputs...>& outputs, index_t offset, index_t step, int count,
                               const Pack<T, W>& pack) {
  (store_member<I, Outputs>(outputs, offset, step, count, pack), ...);
}

template <class T, class... Members, int W>
WEFT_DEVICE void store_pack(const ZippedSource<T, Members...>& destination, index_t offset, index_t step, int count,
                            const Pack<T, W>& pack) {
  store_members(destination.outputs, offset, step, count, pack);
}

#endif

}  // namespace weft::detail
