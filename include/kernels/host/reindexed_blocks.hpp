/// @file
/// Cuts a run of a `ReindexedSource` into blocks of lines that its rule treats alike.
///
/// A line is a row, a small plane, or one period of a pattern:
///
///     pad(x, 1)    . x00 x01 x02 .        repeat(x, 2)    x0 x0
///                  . x10 x11 x12 .                        x1 x1
#pragma once

#include "kernels/core/reindexing_rules.hpp"

namespace weft::detail {

/// `count` lines of `width` elements. Each reads its inputs `direction` further along `loop` than the one before.
struct Lines {
  index_t width = 0;
  index_t count = 1;
  int loop = 0;
  int direction = 0;
};

/// The period along a loop, as the width of one line. That is 0 if there is none.
template <class Rule>
Lines period_of(const Rule& /*rule*/, int /*loop*/) {
  return {};
}

template <class Program, int Rank>
Lines period_of(const AxisRules<AxisStretch, Program, Rank>& rule, int loop) {
  return {static_cast<index_t>(rule.axes[loop].factor.divisor), 1, loop, 1};
}

template <class Program, int Rank>
Lines period_of(const AxisRules<AxisFold, Program, Rank>& rule, int loop) {
  return {static_cast<index_t>(rule.axes[loop].period.divisor), 1, loop, 0};
}

/// The streak along an outer loop.
template <class Axis, class Program, int Rank>
Streak outer_streak(const AxisRules<Axis, Program, Rank>& rule, Coordinates<Rank> index, int loop) {
  return rule.axes[loop].move(index[loop]);
}

template <int Rank, class... Programs>
Streak outer_streak(const JoinRule<Rank, Programs...>& rule, const Coordinates<Rank>& index, int loop) {
  const index_t step = rule.position.strides[loop][0];
  if (step == 0) return {Streak::endless};
  const index_t place = rule.position.at(index)[0];
  const index_t* end = rule.ends.values;
  while (*end <= place) ++end;
  return {ceil_div(*end - place, step)};
}

template <class Program, class Index, int Rank, GatherStage Stage>
Streak outer_streak(const GatherRule<Program, Index, Rank, Stage>& rule, const Coordinates<Rank>& /*index*/, int loop) {
  return {rule.index_addressing.strides[loop][0] == 0 ? Streak::endless : 1};
}

/// Each patch of a block crosses all its lines, so they should stay in the first-level cache.
inline constexpr index_t block_bytes = 16384;

/// Fewer elements than this do not pay for setting up a vectorised loop.
inline constexpr index_t large_patch = 32;

/// A line may take in several rows up to this many elements.
inline constexpr index_t small_plane = 128;

/// The first block of the `count` elements from `index` on.
template <class T, class Rule, int Rank>
Lines first_block(const ReindexedSource<T, Rule, Rank>& source, const Coordinates<Rank>& index, index_t count) {
  Lines best{lesser(count, source.left_in_row(index))};
  const auto consider = [&](Lines lines, index_t alike) {
    if (alike <= best.count) return;
    const index_t cached = greater<index_t>(block_bytes / index_t{sizeof(T)} / lines.width, 16);
    lines.count = lesser(lesser(alike, cached), count / lines.width);
    if (lines.count > best.count) best = lines;
  };
  index_t inner = 1;
  for (int loop = 0; loop < Rank; ++loop) {
    const auto extent = static_cast<index_t>(source.extents[loop].divisor);
    const index_t left = extent - index[loop];
    if (loop > 0) {
      const Streak down = outer_streak(source.rule, index, loop);
      consider({inner, 1, loop, down.direction}, lesser(down.length, left));
    }
    const Lines period = period_of(source.rule, loop);
    if (period.width > 1 && period.width <= left / 4 && (loop == 0 || period.width * inner <= small_plane)) {
      consider({period.width * inner, 1, loop, period.direction}, left / period.width);
    }
    inner *= extent;
    if (index[loop] != 0 || inner > count / 2 || (loop > 0 && inner > small_plane)) break;
  }
  return best;
}

}  // namespace weft::detail
