/// @file
/// Reading the lines of a reduction or a scan in blocks: a strip of lines by a run of each one's elements.
#pragma once

#include "host/cursor.hpp"
#include "host/tile_reader.hpp"
#include "kernels/host/reduce.hpp"

namespace weft::detail {

/// How the work is cut. It depends on the shapes and strides alone, and not on the number of threads.
struct LineBlocks {
  /// `writes_lines` says that each element has a result, which then needs room in the cache too.
  LineBlocks(const ReductionPlan& plan, const HostProgram& program, index_t state_size, bool writes_lines);

  /// Prepares for lines that their first elements may decide. Where those can be read apart, strips grow to fit them.
  void allow_heads();

  /// Where a few lines are interleaved without gaps, lets several of their rows count as one that fills vectors.
  void allow_stacks(index_t state_size);

  /// Cuts lines into shares of whole runs, if that is needed to make about `tasks` tasks.
  void split(index_t tasks);

  /// The threads that are worth starting.
  int threads(const Evaluation& evaluation) const;

  const ReductionPlan& plan;
  const HostProgram& program;
  bool across = false;    ///< Whether vectors run across the lines, or else along one.
  bool in_place = false;  ///< Whether blocks are the source's own memory.
  index_t group = 1;      ///< Lines in a block.
  index_t strip = 1;      ///< Lines in a task: one group, unless there are heads.
  index_t head = 0;       ///< Elements of each line in a block that spans a strip.
  index_t stack = 1;      ///< Rows of a block that are folded side by side. A power of two.
  index_t run = 1;        ///< Elements of each line in a block.
  index_t strips = 0;
  index_t runs = 0;
  index_t share = 0;  ///< Runs in a task.
  index_t shares = 1;
};

/// For one thread.
class LineReader {
 public:
  LineReader(const LineBlocks& blocks, Scratch& scratch);

  /// Moves to the start of a share of a strip, and returns the strip's number of lines.
  index_t seek(index_t strip, index_t share);

  /// The runs in the current share.
  index_t runs() const { return runs_; }

  HostBlock read() { return read(0, lines_, run_.size().columns); }
  /// The group of lines from `first` on.
  HostBlock read_group(index_t first) {
    return read(first, std::min(blocks_.group, lines_ - first), run_.size().columns);
  }
  HostBlock read_heads() { return read(0, lines_, std::min(blocks_.head, run_.size().columns)); }
  void next() { run_.next(); }

  /// Where the current strip starts in an operand of the kept loops.
  index_t line_offset(std::size_t k) const { return line_offsets_[k]; }
  /// Where the current block starts in an operand of both sets of loops.
  index_t offset(std::size_t k) const { return line_offsets_[k] + run_.offset(k); }
  /// That operand's steps within a block.
  BlockSteps steps(std::size_t k) const;

  /// A block of the current strip with no elements, whose totals are the identity.
  HostBlock nothing() const { return {nullptr, lines_, 0, 0, true, {}}; }

 private:
  HostBlock read(index_t first_line, index_t lines, index_t length);

  const LineBlocks& blocks_;
  TileReader reader_;
  Cursor strip_;
  Cursor run_;
  index_t* line_offsets_;
  char* values_;
  index_t lines_ = 0;
  index_t runs_ = 0;
};

}  // namespace weft::detail
