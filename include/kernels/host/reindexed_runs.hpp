/// @file
/// Runs of the sources in `kernels/core/reindexing.hpp`, for the host's loops.
#pragma once

#include "kernels/core/reindexing_rules.hpp"
#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// A shorter streak does not pay for setting up a vectorised loop.
inline constexpr index_t long_streak = 32;

/// Rules are for both sides, and nvcc lets them call only visitors that are too.
template <class Visit>
struct HostVisitor {
  const Visit& visit;

  template <class... Arguments>
  WEFT_INLINE bool operator()([[maybe_unused]] const Arguments&... arguments) const {
#if WEFT_DEVICE_PASS
    return false;
#else
    return visit(arguments...);
#endif
  }
};

/// Covers `count` elements from `offset` on. `whole(input, offsets, streak, done)` takes each long streak, cut to
/// what is wanted, and `single(index, done)` each other element.
template <class Source, class Whole, class Single>
void walk_streaks(const Source& source, index_t offset, index_t count, const Whole& whole, const Single& single) {
  auto index = source.index_of(offset);
  for (index_t done = 0, length = 0; done < count; done += length, source.skip(index, length)) {
    length = lesser(count - done, source.left_in_row(index));
    const auto try_whole = [&](const auto& input, const auto& offsets, Streak streak) {
      if (streak.length < long_streak) return false;
      length = streak.length = lesser(length, streak.length);
      whole(input, offsets, streak, done);
      return true;
    };
    if (length >= long_streak && source.rule.follow(index, HostVisitor<decltype(try_whole)>{try_whole})) continue;
    length = lesser(length, 2 * long_streak);
    auto place = index;
    for (index_t i = 0; i < length; ++i, ++place[0]) single(place, done + i);
  }
}

/// Where streaks are short, elements `spacing` apart may still step evenly along one loop of one input:
///
///     repeat(x, 3)    x0 x0 x0 x1 x1 x1 x2 x2 x2
///     a comb           ^        ^        ^
struct Comb {
  index_t spacing = 0;  ///< 0 if there is no such pattern.
  int loop = 0;         ///< The pattern holds to the end of this loop.
  int direction = 1;
};

template <class Rule>
Comb comb_of(const Rule& /*rule*/, index_t /*row*/) {
  return {};
}

template <class Program, int Rank>
Comb comb_of(const AxisRules<AxisStretch, Program, Rank>& rule, index_t /*row*/) {
  return {static_cast<index_t>(rule.axes[0].factor.divisor)};
}

template <class Program, int Rank>
Comb comb_of(const AxisRules<AxisFold, Program, Rank>& rule, index_t /*row*/) {
  return {static_cast<index_t>(rule.axes[0].period.divisor), 0, 0};
}

template <int Rank, class... Programs>
  requires(Rank > 1)
Comb comb_of(const JoinRule<Rank, Programs...>& rule, index_t row) {
  return {rule.position.strides[1][0] == 0 ? row : 0, 1};
}

template <class Program, class Index, int Rank>
  requires(Rank > 1)
Comb comb_of(const GatherRule<Program, Index, Rank, false>& rule, index_t row) {
  return {rule.index_addressing.strides[1][0] == 0 ? row : 0, 1};
}

/// Reads a run as interleaved combs, if they are long enough to pay.
template <class T, class Rule, int Rank>
bool read_combs(const ReindexedSource<T, Rule, Rank>& source, index_t offset, index_t count, T* to) {
  const auto row = static_cast<index_t>(source.extents[0].divisor);
  const Comb comb = comb_of(source.rule, row);
  const index_t span = comb.loop == 0 ? row : row * static_cast<index_t>(source.extents[comb.loop].divisor);
  if (comb.spacing < 2 || comb.spacing >= long_streak || lesser(span, count) < 4 * comb.spacing) return false;
  // Each comb crosses the whole piece, which must stay in the first-level cache.
  constexpr auto piece = static_cast<index_t>(greater<std::size_t>(16384 / sizeof(T), 4 * long_streak));
  for (index_t done = 0, end = 0; done < count; done = end) {
    end = lesser(lesser(count, done + piece), done + span - (offset + done) % span);
    for (index_t first = done; first < lesser(end, done + comb.spacing); ++first) {
      const auto read = [&](const auto& input, auto offsets, const Streak& streak) {
        for (index_t i = first; i < end; i += comb.spacing) {
          to[i] = streak.inside ? input.program(offsets.values) : source.fill;
          for (int k = 0; k < input.program.count; ++k) {
            offsets[k] += input.addressing.strides[comb.loop][k] * comb.direction;
          }
        }
        return true;
      };
      source.rule.follow(source.index_of(offset + first), HostVisitor<decltype(read)>{read});
    }
  }
  return true;
}

template <class T, class Rule, int Rank>
void read_run(const ReindexedSource<T, Rule, Rank>& shared, index_t offset, index_t step, index_t count, T* to) {
  // A local copy tells the compiler that stores cannot change the rule.
  const ReindexedSource<T, Rule, Rank> source = shared;
  if (step != 1) {
    for (index_t i = 0; i < count; ++i) to[i] = source.load(offset + i * step);
    return;
  }
  if (read_combs(source, offset, count, to)) return;
  const auto whole = [&]<class Program>(const RuleInput<Program, Rank>& input, const auto& offsets,
                                        const Streak& streak, index_t done) {
    if (!streak.inside || streak.direction == 0) {
      const T value = streak.inside ? input.program(offsets.values) : source.fill;
      for (index_t i = 0; i < streak.length; ++i) to[done + i] = value;
      return;
    }
    const Program program = input.program;
    Array<Steps<index_t>, Program::count> steps;
    for (int k = 0; k < Program::count; ++k) steps[k].strides[0] = input.addressing.strides[0][k] * streak.direction;
    evaluate_run(ErasedProgram<Program>(program).view(), offsets.values, steps.values, streak.length, to + done);
  };
  walk_streaks(source, offset, count, whole, [&](const auto& index, index_t i) { to[i] = source.load_at(index); });
}

template <class T, class Rule, int Rank>
void write_run(const ReindexedSource<T, Rule, Rank>& destination, index_t offset, index_t step, index_t count,
               const T* from) {
  if (step != 1) {
    for (index_t i = 0; i < count; ++i) destination.store(offset + i * step, from[i]);
    return;
  }
  const auto whole = [&](const auto& input, const auto& offsets, const Streak& streak, index_t done) {
    if (!streak.inside) return;
    write_run(get<0>(input.program.sources), offsets[0], input.addressing.strides[0][0], streak.length, from + done);
  };
  walk_streaks(destination, offset, count, whole,
               [&](const auto& index, index_t i) { destination.store_at(index, from[i]); });
}

template <class T, class... Members>
void write_run(const ZippedSource<T, Members...>& destination, index_t offset, index_t step, index_t count,
               const T* from) {
  const auto write_member = [&]<std::size_t I, class Output>(const Slot<I, Output>& output) {
    for_each_row(output.value, offset, step, count, [&](index_t first, index_t stride, index_t length, index_t done) {
      auto* const to = output.value.inner.data + first;
      for (index_t i = 0; i < length; ++i) to[i * stride] = get<I>(from[done + i].members);
    });
  };
  [&]<std::size_t... I, class... Outputs>(const Slots<Indices<I...>, Outputs...>& outputs) {
    (write_member(static_cast<const Slot<I, Outputs>&>(outputs)), ...);
  }(destination.outputs);
}

}  // namespace weft::detail
