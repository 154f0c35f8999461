// Drives a scan on the host. Lines too few to share among threads are cut into shares, whose totals are found first.
#include <cstring>

#include "host/line_reader.hpp"
#include "host/parallel.hpp"

namespace weft::detail {
namespace {

/// With fewer strips than this, lines are cut to make about `wanted_tasks`.
constexpr index_t enough_strips = 16;
constexpr index_t wanted_tasks = 256;

/// One thread's part. A task takes one share of one strip of lines.
class Worker {
 public:
  Worker(const LineBlocks& blocks, const HostReduction& reduction, char* totals)
      : blocks_(blocks),
        reduction_(reduction),
        totals_(totals),
        reads_(blocks.program.sources.size()),
        writes_(blocks.plan.kept.operands.size() - reads_),
        reader_(blocks, scratch_),
        carries_(scratch_.take<char>(blocks.strip * reduction.state_size)),
        states_(scratch_.take<char>(blocks.strip * blocks.run * reduction.state_size)),
        offsets_(scratch_.take<index_t>(static_cast<index_t>(writes_))),
        steps_(scratch_.take<index_t>(static_cast<index_t>(writes_))) {
    for (std::size_t k = 0; k < writes_; ++k) steps_[k] = reader_.steps(reads_ + k).column;
  }

  void find_totals(index_t first_task, index_t last_task) {
    for (index_t task = first_task; task < last_task; ++task) {
      const index_t lines = seek(task);
      reduction_.fold(reduction_.reducer, total(task), reader_.nothing());
      for (index_t run = 0; run < reader_.runs(); ++run, reader_.next()) {
        reduction_.fold(reduction_.reducer, carries_, reader_.read());
        reduction_.combine(reduction_.reducer, total(task), carries_, lines);
      }
    }
  }

  void scan_totals() {
    for (index_t task = 0; task < blocks_.strips * blocks_.shares; ++task) {
      if (task % blocks_.shares > 0) reduction_.combine(reduction_.reducer, total(task), total(task - 1), seek(task));
    }
  }

  void scan(HostScan scan_block, index_t first_task, index_t last_task) {
    for (index_t task = first_task; task < last_task; ++task) {
      const index_t lines = seek(task);
      if (task % blocks_.shares > 0) {
        std::memcpy(carries_, total(task - 1), lines * reduction_.state_size);
      } else {
        reduction_.fold(reduction_.reducer, carries_, reader_.nothing());
      }
      for (index_t run = 0; run < reader_.runs(); ++run, reader_.next()) {
        const HostBlock block = reader_.read();
        scan_block(states_, carries_, block);
        store({block.columns, block.rows});
      }
    }
  }

 private:
  index_t seek(index_t task) { return reader_.seek(task / blocks_.shares, task % blocks_.shares); }
  char* total(index_t task) const { return totals_ + task * blocks_.strip * reduction_.state_size; }

  void store(BlockSize size) {
    bool joins = true;
    for (std::size_t k = 0; k < writes_; ++k) {
      offsets_[k] = reader_.offset(reads_ + k);
      joins = joins && reader_.steps(reads_ + k).row == size.columns * steps_[k];
    }
    if (joins) size = {size.columns * size.rows, 1};
    for (index_t row = 0; row < size.rows; ++row) {
      reduction_.store(reduction_.reducer, reduction_.writer, offsets_, steps_,
                       states_ + row * size.columns * reduction_.state_size, size.columns);
      for (std::size_t k = 0; k < writes_; ++k) offsets_[k] += reader_.steps(reads_ + k).row;
    }
  }

  const LineBlocks& blocks_;
  const HostReduction& reduction_;
  char* totals_;
  std::size_t reads_;
  std::size_t writes_;
  Scratch scratch_;
  LineReader reader_;
  char* carries_;
  char* states_;
  index_t* offsets_;
  index_t* steps_;
};

}  // namespace

void scan_on_host(const Evaluation& evaluation, const ReductionPlan& plan, const HostProgram& reader,
                  const HostReduction& reduction, HostScan scan) {
  LineBlocks blocks(plan, reader, reduction.state_size, true);
  if (blocks.strips < enough_strips) blocks.split(wanted_tasks);
  const Handle<Buffer> buffer = blocks.shares > 1
                                    ? evaluation.temporary(Shape<3>{blocks.strips, blocks.shares, blocks.strip},
                                                           reduction.state_size, "partial results")
                                    : Handle<Buffer>();
  if (evaluation.dry()) {
    if (buffer) evaluation.note({"kernel: total ", blocks.shares, " shares of each line"});
    return evaluation.note({"kernel: scan ", plan.reduced.text(), " for each of ", plan.kept.text()});
  }
  char* const totals = buffer ? static_cast<char*>(buffer->data()) : nullptr;
  const int threads = blocks.threads(evaluation);
  const index_t tasks = blocks.strips * blocks.shares;
  if (buffer) {
    parallel_ranges(threads, tasks,
                    [&](index_t first, index_t last) { Worker(blocks, reduction, totals).find_totals(first, last); });
    Worker(blocks, reduction, totals).scan_totals();
  }
  parallel_ranges(threads, tasks,
                  [&](index_t first, index_t last) { Worker(blocks, reduction, totals).scan(scan, first, last); });
}

}  // namespace weft::detail
