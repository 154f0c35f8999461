/// @file
/// Runs of the sources in `kernels/core/reindexing.hpp`, for the host's loops.
#pragma once

#include "kernels/core/reindexing.hpp"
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

template <class T, class Rule, int Rank>
void read_run(const ReindexedSource<T, Rule, Rank>& shared, index_t offset, index_t step, index_t count, T* to) {
  // A local copy tells the compiler that stores cannot change the rule.
  const ReindexedSource<T, Rule, Rank> source = shared;
  if (step != 1) {
    for (index_t i = 0; i < count; ++i) to[i] = source.load(offset + i * step);
    return;
  }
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
