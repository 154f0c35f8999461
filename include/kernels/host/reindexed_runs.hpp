/// @file
/// Runs of the sources in `kernels/core/reindexing.hpp`, for the host's loops.
///
/// A run is cut into blocks of lines that a rule treats alike, and a block into patches: rectangles that are evenly
/// spaced in one input. A line is a row, or one period of a pattern that repeats along the row:
///
///     pad(x, 1)    . | x00 x01 x02 | .        repeat(x, 2)    x0 x0
///                  . | x10 x11 x12 | .                        x1 x1
#pragma once

#include "kernels/core/reindexing_rules.hpp"
#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// Fewer elements than this do not pay for setting up a vectorised loop.
inline constexpr index_t large_patch = 32;

/// Where a rectangle of results goes. Columns come first, then rows.
struct Patch {
  void* to;
  index_t extents[2];
  index_t steps[2];
};

void copy_patch(const Patch& patch, const void* from, index_t column_step, index_t row_step, index_t element_size);

/// The three arrays have an entry for each of the program's sources.
void evaluate_patch(const Patch& patch, const HostProgram& program, const index_t* offsets, const index_t* column_steps,
                    const index_t* row_steps);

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

/// `count` lines of `width` elements. Each reads its inputs `direction` further along `loop` than the one before.
struct Lines {
  index_t width = 0;
  index_t count = 1;
  int loop = 0;
  int direction = 0;
};

/// The period along a row, as one line. Its width is 0 if there is none.
template <class Rule>
Lines period_of(const Rule& /*rule*/) {
  return {};
}

template <class Program, int Rank>
Lines period_of(const AxisRules<AxisStretch, Program, Rank>& rule) {
  return {static_cast<index_t>(rule.axes[0].factor.divisor), 1, 0, 1};
}

template <class Program, int Rank>
Lines period_of(const AxisRules<AxisFold, Program, Rank>& rule) {
  return {static_cast<index_t>(rule.axes[0].period.divisor)};
}

/// The streak along loop 1.
template <class Axis, class Program, int Rank>
Streak streak_of_rows(const AxisRules<Axis, Program, Rank>& rule, Coordinates<Rank> index) {
  return rule.axes[1].move(index[1]);
}

template <int Rank, class... Programs>
Streak streak_of_rows(const JoinRule<Rank, Programs...>& rule, const Coordinates<Rank>& index) {
  const index_t step = rule.position.strides[1][0];
  if (step == 0) return {Streak::endless};
  const index_t place = rule.position.at(index)[0];
  const index_t* end = rule.ends.values;
  while (*end <= place) ++end;
  return {ceil_div(*end - place, step)};
}

template <class Program, class Index, int Rank, bool Scatters>
Streak streak_of_rows(const GatherRule<Program, Index, Rank, Scatters>& rule, const Coordinates<Rank>& /*index*/) {
  return {rule.index_addressing.strides[1][0] == 0 ? Streak::endless : 1};
}

/// Each patch of a block crosses all its lines, so they should stay in the first-level cache.
inline constexpr index_t block_bytes = 16384;

/// The first block of the `count` elements from `index` on.
template <class T, class Rule, int Rank>
Lines first_block(const ReindexedSource<T, Rule, Rank>& source, const Coordinates<Rank>& index, index_t count) {
  Lines lines{lesser(count, source.left_in_row(index))};
  const auto fitting = [](index_t elements, index_t width) {
    return lesser(elements / width, greater<index_t>(block_bytes / index_t{sizeof(T)} / width, 16));
  };
  if constexpr (Rank > 1) {
    if (index[0] == 0 && count / 2 >= lines.width) {
      const Streak down = streak_of_rows(source.rule, index);
      const index_t rows = lesser(down.length, static_cast<index_t>(source.extents[1].divisor) - index[1]);
      if (rows > 1) lines = {lines.width, lesser(rows, fitting(count, lines.width)), 1, down.direction};
    }
  }
  Lines periods = period_of(source.rule);
  if (periods.width < 2 || lines.width / 4 < periods.width) return lines;
  periods.count = fitting(lines.width, periods.width);
  return periods.count > lines.count ? periods : lines;
}

/// Writes a block that starts at `index`, with `to_steps` between its columns and between its lines.
template <class T, class Rule, int Rank>
void read_patches(const ReindexedSource<T, Rule, Rank>& source, Coordinates<Rank> index, const Lines& lines, T* to,
                  index_t column_step, index_t line_step) {
  index_t left = lines.width;
  const auto read = [&]<class Program>(const RuleInput<Program, Rank>& input, auto offsets, const Streak& streak) {
    const index_t width = lesser(left, streak.length);
    auto across = input.addressing.strides[0];
    auto down = input.addressing.strides[lines.loop];
    for (int k = 0; k < Program::count; ++k) {
      across[k] *= streak.direction;
      down[k] *= lines.direction;
    }
    const Patch patch{to, {width, lines.count}, {column_step, line_step}};
    if (width * lines.count < large_patch) {
      for (index_t line = 0; line < lines.count; ++line) {
        auto at = offsets;
        for (index_t column = 0; column < width; ++column) {
          to[line * line_step + column * column_step] = streak.inside ? input.program(at.values) : source.fill;
          for (int k = 0; k < Program::count; ++k) at[k] += across[k];
        }
        for (int k = 0; k < Program::count; ++k) offsets[k] += down[k];
      }
    } else if (streak.inside) {
      evaluate_patch(patch, ErasedProgram<Program>(input.program).view(), offsets.values, across.values, down.values);
    } else {
      copy_patch(patch, &source.fill, 0, 0, sizeof(T));
    }
    left -= width;
    index[0] += width;
    to += width * column_step;
    return true;
  };
  while (left > 0) source.rule.follow(index, HostVisitor<decltype(read)>{read});
}

/// Reads lines whose elements each have an index of their own. Returns false for any other block.
template <class Rule, class Index, class T>
bool read_scattered(const Rule& /*rule*/, const Index& /*index*/, const Lines& /*lines*/, T* /*to*/) {
  return false;
}

template <class Program, class Index, int Rank, class T>
bool read_scattered(const GatherRule<Program, Index, Rank, false>& shared, const Coordinates<Rank>& index,
                    const Lines& lines, T* to) {
  if (shared.index_addressing.strides[0][0] == 0 || (lines.width < 8 && lines.count >= large_patch)) return false;
  // A local copy tells the compiler that stores cannot change the rule.
  const GatherRule<Program, Index, Rank, false> rule = shared;
  const index_t step = rule.index_addressing.strides[0][0];
  const Index* indices = rule.indices + rule.index_addressing.at(index)[0];
  auto column = rule.input.addressing.at(index);
  // The lines share their indices, so a piece of them becomes offsets once.
  constexpr index_t piece = greater(1024 / greater(Program::count, 1), 1);
  Array<index_t, Program::count> table[piece];
  for (index_t done = 0; done < lines.width; done += piece) {
    const index_t width = lesser(piece, lines.width - done);
    for (index_t i = 0; i < width; ++i, indices += step) {
      const index_t chosen = *indices < 0 ? *indices + rule.axis_extent : *indices;
      for (int k = 0; k < Program::count; ++k) {
        table[i][k] = column[k] + chosen * rule.axis_strides[k];
        column[k] += rule.input.addressing.strides[0][k];
      }
    }
    for (index_t line = 0; line < lines.count; ++line) {
      T* const out = to + line * lines.width + done;
      for (index_t i = 0; i < width; ++i) {
        auto at = table[i];
        for (int k = 0; k < Program::count; ++k) at[k] += line * rule.input.addressing.strides[lines.loop][k];
        out[i] = rule.input.program(at.values);
      }
    }
  }
  return true;
}

template <class T, class Rule, int Rank>
void read_run(const ReindexedSource<T, Rule, Rank>& source, index_t offset, index_t step, index_t count, T* to) {
  if (step != 1) {
    for (index_t i = 0; i < count; ++i) to[i] = source.load(offset + i * step);
    return;
  }
  auto index = source.index_of(offset);
  for (T* const end = to + count; to != end;) {
    const Lines lines = first_block(source, index, end - to);
    const index_t size = lines.width * lines.count;
    if (!read_scattered(source.rule, index, lines, to)) {
      // Vectors can store a few narrow columns only together, so each is first gathered on its own.
      const bool interleaves = sizeof(T) <= 8 && lines.width <= 4 && lines.width > 1 && lines.count >= large_patch;
      alignas(64) char columns[block_bytes];
      read_patches(source, index, lines, interleaves ? reinterpret_cast<T*>(columns) : to,
                   interleaves ? lines.count : 1, interleaves ? 1 : lines.width);
      if (interleaves)
        copy_patch({to, {lines.width, lines.count}, {1, lines.width}}, columns, lines.count, 1, sizeof(T));
    }
    to += size;
    if (lines.loop == 1) index[lines.loop] += lines.count - 1;
    source.skip(index, lines.loop == 1 ? lines.width : size);
  }
}

template <class T, class Rule, int Rank>
void write_run(const ReindexedSource<T, Rule, Rank>& destination, index_t offset, index_t step, index_t count,
               const T* from) {
  if (step != 1) {
    for (index_t i = 0; i < count; ++i) destination.store(offset + i * step, from[i]);
    return;
  }
  auto index = destination.index_of(offset);
  for (index_t length = 0; count > 0; count -= length, from += length, destination.skip(index, length)) {
    length = lesser(count, destination.left_in_row(index));
    const auto write_whole = [&](const auto& input, const auto& offsets, const Streak& streak) {
      if (streak.length < length) return false;
      if (streak.inside) {
        write_run(get<0>(input.program.sources), offsets[0], input.addressing.strides[0][0], length, from);
      }
      return true;
    };
    if (destination.rule.follow(index, HostVisitor<decltype(write_whole)>{write_whole})) continue;
    auto place = index;
    for (index_t i = 0; i < length; ++i, ++place[0]) destination.store_at(place, from[i]);
  }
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
