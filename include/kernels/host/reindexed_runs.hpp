/// @file
/// Runs of the sources in `kernels/core/reindexing.hpp`, for the host's loops.
///
/// A run is cut into blocks, and a block into patches: rectangles that are evenly spaced in one input.
#pragma once

#include "kernels/host/elementwise.hpp"
#include "kernels/host/gathered_runs.hpp"

namespace weft::detail {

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

/// Writes a block that starts at `index`, with these steps between its columns and between its lines.
template <class T, class Rule, int Rank>
void read_patches(const ReindexedSource<T, Rule, Rank>& source, Coordinates<Rank> index, const Lines& lines, T* to,
                  index_t column_step, index_t line_step) {
  index_t left = lines.width;
  index_t width = 0;
  const auto read = [&]<class Program>(const RuleInput<Program, Rank>& input, auto offsets, const Streak& streak) {
    width = lesser(lesser(left, source.left_in_row(index)), streak.length);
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
    return true;
  };
  for (; left > 0; left -= width, to += width * column_step, source.skip(index, width)) {
    source.rule.follow(index, HostVisitor<decltype(read)>{read});
  }
}

/// Asks the rule about each element of some whole rows.
template <class T, class Rule, int Rank>
void read_singly(const ReindexedSource<T, Rule, Rank>& shared, index_t offset, index_t count, T* to) {
  const ReindexedSource<T, Rule, Rank> source = shared;
  const auto row = static_cast<index_t>(source.extents[0].divisor);
  auto index = source.index_of(offset);
  for (T* const end = to + count; to != end; source.skip(index, row)) {
    auto place = index;
    for (place[0] = 0; place[0] < row; ++place[0]) *to++ = source.load_at(place);
  }
}

template <class T, class Rule, int Rank>
void read_run(const ReindexedSource<T, Rule, Rank>& source, index_t offset, index_t step, index_t count, T* to) {
  if (step != 1) {
    for (index_t i = 0; i < count; ++i) to[i] = source.load(offset + i * step);
    return;
  }
  const auto row = static_cast<index_t>(source.extents[0].divisor);
  for (index_t size = 0; count > 0; offset += size, count -= size, to += size) {
    const auto index = source.index_of(offset);
    size = read_picked_rows(source, index, count, to);
    if (size > 0) continue;
    const Lines lines = first_block(source, index, count);
    size = lines.width * lines.count;
    if (size < large_patch / 2 && lines.width == row && index[Rank > 1 ? 1 : 0] * row >= small_plane) {
      // Among many short rows that differ, it is quicker to ask about each element.
      size = lesser<index_t>(count / row, 64) * row;
      read_singly(source, offset, size, to);
    } else if (lines.width > row || !read_picked_columns(source.rule, index, lines, to)) {
      // Vectors can store a few narrow columns only together, so each is first gathered on its own.
      const bool interleaves = sizeof(T) <= 8 && lines.width <= 4 && lines.width > 1 && lines.count >= large_patch;
      alignas(64) char columns[block_bytes];
      read_patches(source, index, lines, interleaves ? reinterpret_cast<T*>(columns) : to,
                   interleaves ? lines.count : 1, interleaves ? 1 : lines.width);
      if (interleaves) {
        copy_patch({to, {lines.width, lines.count}, {1, lines.width}}, columns, lines.count, 1, sizeof(T));
      }
    }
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
