/// @file
/// The blocks of a gather in which the index changes at every element, or at every row.
#pragma once

#include "kernels/host/elementwise.hpp"
#include "kernels/host/reindexed_blocks.hpp"

namespace weft::detail {

/// Lines that a table of offsets picks from.
struct PickedLines {
  void* to;
  index_t pitch;  ///< Between the lines in `to`.
  index_t width;
  index_t count;
};

/// Element i of line j is `from[offsets[i] + j * line_step]`.
void copy_picked_columns(const PickedLines& lines, const void* from, const index_t* offsets, index_t line_step,
                         index_t element_size);

/// Line j starts at `offsets[k * lines.count + j]` in source k, and has `steps[k]`. The lines adjoin in `to`.
void evaluate_picked_rows(const PickedLines& lines, const HostProgram& program, const index_t* offsets,
                          const index_t* steps);

/// A gather's offsets in its input, along one loop. As a local, it tells the compiler that stores cannot change them.
template <class Program, class Index, int Rank>
class PickedOffsets {
 public:
  /// The entries for each source in a table that suits the stack.
  static constexpr index_t piece = greater(1024 / greater(Program::count, 1), 1);

  PickedOffsets(const GatherRule<Program, Index, Rank, GatherStage::reading>& rule, const Coordinates<Rank>& index,
                int loop)
      : start_(rule.input.addressing.at(index)),
        steps_(rule.input.addressing.strides[loop]),
        axis_strides_(rule.axis_strides),
        axis_extent_(rule.axis_extent),
        indices_(rule.indices + rule.index_addressing.at(index)[0]),
        index_step_(rule.index_addressing.strides[loop][0]) {}

  Array<index_t, Program::count> next() {
    const index_t chosen = *indices_ < 0 ? *indices_ + axis_extent_ : *indices_;
    auto offsets = start_;
    for (int k = 0; k < Program::count; ++k) {
      offsets[k] += chosen * axis_strides_[k];
      start_[k] += steps_[k];
    }
    indices_ += index_step_;
    return offsets;
  }

  /// The next `count` offsets of each source in turn.
  void tabulate(index_t* table, index_t count) {
    for (index_t i = 0; i < count; ++i) {
      const auto offsets = next();
      for (int k = 0; k < Program::count; ++k) table[k * count + i] = offsets[k];
    }
  }

 private:
  Array<index_t, Program::count> start_;
  Array<index_t, Program::count> steps_;
  Array<index_t, Program::count> axis_strides_;
  index_t axis_extent_;
  const Index* indices_;
  index_t index_step_;
};

/// Reads whole rows that each have an index of their own, and returns their elements. That is 0 for any other block.
template <class Source, class Index, class T>
index_t read_picked_rows(const Source& /*source*/, const Index& /*index*/, index_t /*count*/, T* /*to*/) {
  return 0;
}

template <class T, class Program, class Index, int Rank>
  requires(Rank > 1)
index_t read_picked_rows(const ReindexedSource<T, GatherRule<Program, Index, Rank, GatherStage::reading>, Rank>& source,
                         const Coordinates<Rank>& index, index_t count, T* to) {
  constexpr index_t longest_row = 1024;  // beyond which a row repays a patch of its own
  using Offsets = PickedOffsets<Program, Index, Rank>;
  const auto& rule = source.rule;
  const auto row = static_cast<index_t>(source.extents[0].divisor);
  if (index[0] != 0 || row > longest_row) return 0;
  if (rule.index_addressing.strides[0][0] != 0 || rule.index_addressing.strides[1][0] == 0) return 0;
  const auto height = static_cast<index_t>(source.extents[1].divisor);
  const index_t rows = lesser(lesser(count / row, height - index[1]), Offsets::piece);
  // Small planes that share their indices are left to blocks that span many.
  const bool shared = Rank > 2 && rule.index_addressing.strides[Rank > 2 ? 2 : 0][0] == 0;
  if (rows < 2 || (shared && height * row <= small_plane)) return 0;
  index_t table[Offsets::piece * greater(Program::count, 1)];
  Offsets(rule, index, 1).tabulate(table, rows);
  evaluate_picked_rows({to, row, row, rows}, ErasedProgram<Program>(rule.input.program).view(), table,
                       rule.input.addressing.strides[0].values);
  return rows * row;
}

/// Reads lines whose elements each have an index of their own. Returns false for any other block.
template <class Rule, class Index, class T>
bool read_picked_columns(const Rule& /*rule*/, const Index& /*index*/, const Lines& /*lines*/, T* /*to*/) {
  return false;
}

template <class Program, class Index, int Rank, class T>
bool read_picked_columns(const GatherRule<Program, Index, Rank, GatherStage::reading>& rule,
                         const Coordinates<Rank>& index, const Lines& lines, T* to) {
  using Offsets = PickedOffsets<Program, Index, Rank>;
  if (rule.index_addressing.strides[0][0] == 0 || (lines.width < 8 && lines.count >= large_patch)) return false;
  const Program program = rule.input.program;
  Offsets offsets(rule, index, 0);
  if (lines.count == 1) {
    for (T* const end = to + lines.width; to != end; ++to) *to = program(offsets.next().values);
    return true;
  }
  // The lines share their indices, so a piece of them becomes offsets once.
  const auto down = rule.input.addressing.strides[lines.loop];
  index_t table[Offsets::piece * greater(Program::count, 1)];
  for (index_t done = 0; done < lines.width; done += Offsets::piece) {
    const index_t width = lesser(Offsets::piece, lines.width - done);
    offsets.tabulate(table, width);
    if constexpr (std::is_same_v<Program, detail::Program<Argument<T>, Tuple<MemorySource<T>>>>) {
      copy_picked_columns({to + done, lines.width, width, lines.count}, get<0>(program.sources).data, table, down[0],
                          sizeof(T));
    } else {
      for (index_t line = 0; line < lines.count; ++line) {
        for (index_t i = 0; i < width; ++i) {
          Array<index_t, Program::count> at;
          for (int k = 0; k < Program::count; ++k) at[k] = table[k * width + i] + line * down[k];
          to[line * lines.width + done + i] = program(at.values);
        }
      }
    }
  }
  return true;
}

}  // namespace weft::detail
