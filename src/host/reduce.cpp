// Drives a reduction on the host: pairwise, and in an order that does not depend on the number of threads.
#include "kernels/host/reduce.hpp"

#include <bit>
#include <cstring>

#include "host/line_reader.hpp"
#include "host/parallel.hpp"

namespace weft::detail {
namespace {

/// The work is split into at most about this many tasks, which bounds the partial results.
constexpr index_t wanted_tasks = 256;

/// Adds rows of totals pairwise as they arrive, like the carries of a binary counter.
class Cascade {
 public:
  Cascade(const HostReduction& reduction, index_t row_bytes, index_t most_rows, Scratch& scratch)
      : reduction_(reduction),
        row_bytes_(row_bytes),
        rows_(scratch.take<char>(row_bytes * static_cast<index_t>(std::bit_width<std::uint64_t>(most_rows) + 1))) {}

  /// Fill this, then `push`. There is room for two rows before the first push.
  char* next_row() const { return rows_ + depth_ * row_bytes_; }

  void push(index_t count) {
    ++depth_;
    for (int carries = std::countr_zero(++pushed_); carries > 0; --carries) collapse(count);
  }

  /// The total of the rows pushed since the last call, of which there must be one.
  char* finish(index_t count) {
    while (depth_ > 1) collapse(count);
    depth_ = 0;
    pushed_ = 0;
    return rows_;
  }

 private:
  void collapse(index_t count) {
    --depth_;
    reduction_.combine(reduction_.reducer, next_row() - row_bytes_, next_row(), count);
  }

  const HostReduction& reduction_;
  index_t row_bytes_;
  char* rows_;
  index_t depth_ = 0;
  std::uint64_t pushed_ = 0;
};

/// Whether reading may stop early. A place is certain only if runs come in order, and worth it only in long lines.
bool decides(const ReductionPlan& plan, const HostReduction& reduction) {
  return reduction.any_open != nullptr &&
         (!reduction.finds_places || (plan.reduced.rank == 1 && plan.reduced.size() >= 256));
}

/// One thread's part. A task reduces one share of one strip of lines.
class Worker {
 public:
  Worker(const LineBlocks& blocks, const HostReduction& reduction, char* partials)
      : blocks_(blocks),
        reduction_(reduction),
        partials_(partials),
        written_(blocks.plan.kept.operands.subspan(blocks.plan.reduced.operands.size())),
        reader_(blocks, scratch_),
        cascade_(reduction, blocks.stack * blocks.strip * reduction.state_size,
                 std::max(2 * blocks.share, blocks.shares), scratch_),
        offsets_(scratch_.take<index_t>(std::ssize(written_))),
        steps_(scratch_.take<index_t>(std::ssize(written_))) {
    for (std::size_t k = 0; k < written_.size(); ++k) steps_[k] = written_[k].strides[0];
  }

  void reduce(index_t first_task, index_t last_task) {
    for (index_t task = first_task; task < last_task; ++task) {
      const index_t lines = reader_.seek(task / blocks_.shares, task % blocks_.shares);
      if (reader_.runs() == 0) {
        push(reader_.nothing(), lines);
      } else if (decides(blocks_.plan, reduction_)) {
        decide(lines, task > first_task && task % blocks_.shares > 0);
      } else if (blocks_.stack > 1) {
        fold_stacks(lines);
      } else {
        for (index_t run = 0; run < reader_.runs(); ++run, reader_.next()) push(reader_.read(), lines);
      }
      if (partials_ != nullptr) {
        std::memcpy(partial(task), cascade_.finish(lines), lines * reduction_.state_size);
      } else {
        store(lines);
      }
    }
  }

  void combine_partials() {
    for (index_t strip = 0; strip < blocks_.strips; ++strip) {
      const index_t lines = reader_.seek(strip, 0);
      for (index_t share = 0; share < blocks_.shares; ++share) {
        std::memcpy(cascade_.next_row(), partial(strip * blocks_.shares + share), lines * reduction_.state_size);
        cascade_.push(lines);
      }
      store(lines);
    }
  }

 private:
  char* partial(index_t task) const { return partials_ + task * blocks_.strip * reduction_.state_size; }

  void push(const HostBlock& block, index_t lines) {
    reduction_.fold(reduction_.reducer, cascade_.next_row(), block);
    cascade_.push(lines);
  }

  void fold_stacks(index_t lines) {
    const index_t width = blocks_.stack * lines;
    for (index_t run = 0; run < reader_.runs(); ++run, reader_.next()) {
      const HostBlock block = reader_.read();
      const index_t rows = block.rows / blocks_.stack;
      push({block.values, width, rows, width, true, {}}, width);
      if (const index_t rest = block.rows % blocks_.stack * lines; rest > 0) {
        const char* const last = static_cast<const char*>(block.values) + rows * width * blocks_.program.element_size;
        reduction_.fold(reduction_.reducer, cascade_.next_row() + rest * reduction_.state_size,
                        {nullptr, width - rest, 0, 0, true, {}});
        push({last, rest, 1, rest, true, {}}, width);
      }
    }
    char* const totals = cascade_.finish(width);
    for (index_t half = width / 2; half >= lines; half /= 2) {
      reduction_.combine(reduction_.reducer, totals, totals + half * reduction_.state_size, half);
    }
    cascade_.push(lines);
  }

  /// Reads only until the totals are certain. A task that `continues` the last one's strip keeps its totals.
  void decide(index_t lines, bool continues) {
    char* const totals = cascade_.next_row();
    char* const others = totals + blocks_.strip * reduction_.state_size;
    if (!continues)
      reduction_.fold(reduction_.reducer, totals, blocks_.head > 0 ? reader_.read_heads() : reader_.nothing());
    const auto any_open = [&](index_t first, index_t count) {
      return reduction_.any_open(totals + first * reduction_.state_size, count);
    };
    for (index_t run = 0; run < reader_.runs() && any_open(0, lines); ++run, reader_.next()) {
      for (index_t first = 0; first < lines; first += blocks_.group) {
        const index_t count = std::min(blocks_.group, lines - first);
        if (!any_open(first, count)) continue;
        reduction_.fold(reduction_.reducer, others, reader_.read_group(first));
        reduction_.combine(reduction_.reducer, totals + first * reduction_.state_size, others, count);
      }
    }
    cascade_.push(lines);
  }

  void store(index_t lines) {
    const std::size_t reads = blocks_.plan.reduced.operands.size();
    for (std::size_t k = 0; k < written_.size(); ++k) offsets_[k] = reader_.line_offset(reads + k);
    reduction_.store(reduction_.reducer, reduction_.writer, offsets_, steps_, cascade_.finish(lines), lines);
  }

  const LineBlocks& blocks_;
  const HostReduction& reduction_;
  char* partials_;
  std::span<const Operand> written_;
  Scratch scratch_;
  LineReader reader_;
  Cascade cascade_;
  index_t* offsets_;
  index_t* steps_;
};

}  // namespace

void reduce_on_host(const Evaluation& evaluation, const ReductionPlan& plan, const HostProgram& reader,
                    const HostReduction& reduction) {
  LineBlocks blocks(plan, reader, reduction.state_size, false);
  if (decides(plan, reduction)) {
    blocks.allow_heads();
  } else {
    blocks.allow_stacks(reduction.state_size);
  }
  blocks.split(wanted_tasks);
  const Handle<Buffer> buffer = blocks.shares > 1
                                    ? evaluation.temporary(Shape<3>{blocks.strips, blocks.shares, blocks.strip},
                                                           reduction.state_size, "partial results")
                                    : Handle<Buffer>();
  if (evaluation.dry()) {
    return evaluation.note({"kernel: reduce ", plan.reduced.text(), " for each of ", plan.kept.text(),
                            ", vectorised along the ", blocks.across ? "results" : "reduced axis"});
  }
  char* const partials = buffer ? static_cast<char*>(buffer->data()) : nullptr;
  parallel_ranges(blocks.threads(evaluation), blocks.strips * blocks.shares,
                  [&](index_t first, index_t last) { Worker(blocks, reduction, partials).reduce(first, last); });
  if (buffer) Worker(blocks, reduction, partials).combine_partials();
}

}  // namespace weft::detail
