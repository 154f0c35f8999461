// Drives a reduction on the host: pairwise, and in an order that does not depend on the number of threads.
#include "kernels/host/reduce.hpp"

#include <bit>
#include <cstring>

#include "core/context.hpp"
#include "host/cursor.hpp"
#include "host/parallel.hpp"
#include "host/tile_reader.hpp"

namespace weft::detail {
namespace {

/// Reduced elements in the smallest task.
constexpr index_t task_elements = index_t{1} << 15;
/// The work is split into at most about this many tasks, which bounds the partial results.
constexpr index_t wanted_tasks = 256;
/// Rows that are added one after another before the pairwise sum takes over.
constexpr index_t serial_rows = 32;

/// Adds rows of totals pairwise as they arrive, like the carries of a binary counter.
class Cascade {
 public:
  Cascade(const HostReduction& reduction, index_t row_bytes, index_t most_rows, Scratch& scratch)
      : reduction_(reduction),
        row_bytes_(row_bytes),
        rows_(scratch.take<char>(row_bytes * (std::bit_width<std::uint64_t>(most_rows) + 1))) {}

  /// Fill this, then `push`.
  char* next_row() const { return rows_ + depth_ * row_bytes_; }

  void push(index_t count) {
    ++depth_;
    for (int carries = std::countr_zero(++pushed_); carries > 0; --carries) collapse(count);
  }

  /// The total of the rows pushed since the last call, of which there must be one.
  const char* finish(index_t count) {
    while (depth_ > 1) collapse(count);
    depth_ = 0;
    pushed_ = 0;
    return rows_;
  }

 private:
  void collapse(index_t count) {
    --depth_;
    reduction_.combine(next_row() - row_bytes_, next_row(), count);
  }

  const HostReduction& reduction_;
  index_t row_bytes_;
  char* rows_;
  index_t depth_ = 0;
  std::uint64_t pushed_ = 0;
};

/// A task reduces one share of the reduced loops for one strip of results. Its loops run across the results when
/// those are the neighbours in memory, and otherwise along the reduced axis, for one result after another.
class Reduction {
 public:
  Reduction(const ReductionPlan& plan, const HostProgram& reader, const HostReduction& reduction)
      : plan_(plan), reader_(reader), reduction_(reduction), bytes_(reader.element_size) {
    const index_t kept = plan.kept.extents[0];
    const index_t reduced = plan.reduced.extents[0];
    const index_t tile = staged_tile_elements(reader);
    across_ = (plan.kept_is_inner && kept >= short_row / 2) || (reduced < short_row && reduced < kept);
    const index_t tasks_worth = std::max<index_t>(1, task_elements / std::max<index_t>(plan.reduced.size(), 1));
    strip_ = {std::min({kept, tile, across_ || plan.kept_is_inner ? kept : tasks_worth})};
    run_ = {across_ ? 1 : std::clamp<index_t>(reduced, 1, tile)};
    strips_ = Cursor(plan.kept, strip_).count();
    runs_ = Cursor(plan.reduced, run_).count();
    const index_t least_runs = std::max(across_ ? 4 * serial_rows : 1, task_elements / (run_.columns * strip_.columns));
    share_ = std::max(least_runs, ceil_div(runs_, ceil_div(wanted_tasks, strips_)));
    shares_ = std::max<index_t>(1, ceil_div(runs_, share_));
  }

  void run(const Evaluation& evaluation) {
    const double work = static_cast<double>(plan_.kept.size()) * static_cast<double>(plan_.reduced.size());
    const auto threads = static_cast<int>(std::clamp<double>(work / task_elements, 1, evaluation.context().threads()));
    const Handle<Buffer> partials =
        shares_ > 1 ? evaluation.temporary(Shape<3>{strips_, shares_, strip_.columns}, bytes_, "partial results")
                    : Handle<Buffer>();
    if (evaluation.dry()) {
      return evaluation.note({"kernel: reduce ", plan_.reduced.text(), " for each of ", plan_.kept.text(),
                              ", vectorised along the ", across_ ? "results" : "reduced axis"});
    }
    partials_ = partials ? static_cast<char*>(partials->data()) : nullptr;
    parallel_ranges(threads, strips_ * shares_,
                    [&](index_t first, index_t last) { Worker(*this).reduce(first, last); });
    if (partials) Worker(*this).combine_partials();
  }

 private:
  class Worker {
   public:
    explicit Worker(const Reduction& job)
        : job_(job),
          sources_(job.reader_.sources.size()),
          reader_(job.reader_, job.across_ ? job.strip_.columns : job.run_.columns, scratch_),
          cascade_(job.reduction_, job.strip_.columns * job.bytes_, std::max(job.share_, job.shares_), scratch_),
          strip_(job.plan_.kept, job.strip_),
          run_(job.plan_.reduced, job.run_),
          offsets_(scratch_.take<index_t>(std::ssize(job.plan_.kept.operands))) {
      const Plan& inner = job.across_ ? job.plan_.kept : job.plan_.reduced;
      for (std::size_t k = 0; k < sources_; ++k) reader_.steps(k) = {inner.operands[k].strides[0]};
    }

    void reduce(index_t first_task, index_t last_task) {
      char* const totals = scratch_.take<char>(job_.strip_.columns * job_.bytes_);
      for (index_t task = first_task; task < last_task; ++task) {
        const index_t count = seek_strip(task / job_.shares_);
        const index_t first = task % job_.shares_ * job_.share_;
        const index_t runs = std::min(job_.share_, job_.runs_ - first);
        char* const out = job_.partials_ != nullptr ? job_.partial(task) : totals;
        if (job_.across_ && runs > 0) {
          reduce_across(out, count, first, runs);
        } else {
          for (index_t i = 0; i < count; ++i) reduce_along(out + i * job_.bytes_, i, first, runs);
        }
        if (job_.partials_ == nullptr) store(totals, count);
      }
    }

    void combine_partials() {
      for (index_t strip = 0; strip < job_.strips_; ++strip) {
        const index_t count = seek_strip(strip);
        for (index_t share = 0; share < job_.shares_; ++share) {
          std::memcpy(cascade_.next_row(), job_.partial(strip * job_.shares_ + share), count * job_.bytes_);
          cascade_.push(count);
        }
        store(cascade_.finish(count), count);
      }
    }

   private:
    index_t seek_strip(index_t number) {
      strip_.seek(number);
      for (std::size_t k = 0; k < job_.plan_.kept.operands.size(); ++k) offsets_[k] = strip_.offset(k);
      return strip_.size().columns;
    }

    const char* read_run(index_t result, index_t count) {
      for (std::size_t k = 0; k < sources_; ++k) {
        reader_.offset(k) = offsets_[k] + result * job_.plan_.kept.operands[k].strides[0] + run_.offset(k);
      }
      run_.next();
      return reader_.read_row(count);
    }

    void reduce_across(char* totals, index_t count, index_t first, index_t runs) {
      run_.seek(first);
      for (index_t done = 0; done < runs; done += serial_rows) {
        std::memcpy(cascade_.next_row(), read_run(0, count), count * job_.bytes_);
        for (index_t row = 1; row < std::min(serial_rows, runs - done); ++row) {
          job_.reduction_.combine(cascade_.next_row(), read_run(0, count), count);
        }
        cascade_.push(count);
      }
      std::memcpy(totals, cascade_.finish(count), count * job_.bytes_);
    }

    void reduce_along(char* total, index_t result, index_t first, index_t runs) {
      if (runs == 0) return job_.reduction_.fold(total, nullptr, 0);
      run_.seek(first);
      for (index_t done = 0; done < runs; ++done) {
        const index_t count = run_.size().columns;
        job_.reduction_.fold(runs == 1 ? total : cascade_.next_row(), read_run(result, count), count);
        if (runs > 1) cascade_.push(1);
      }
      if (runs > 1) std::memcpy(total, cascade_.finish(1), job_.bytes_);
    }

    void store(const char* totals, index_t count) const {
      const HostReduction& reduction = job_.reduction_;
      reduction.store(reduction.writer, offsets_ + sources_, &job_.plan_.kept.operands[sources_], totals, count);
    }

    const Reduction& job_;
    std::size_t sources_;
    Scratch scratch_;
    TileReader reader_;
    Cascade cascade_;
    Cursor strip_;
    Cursor run_;
    index_t* offsets_;
  };

  char* partial(index_t task) const { return partials_ + task * strip_.columns * bytes_; }

  const ReductionPlan& plan_;
  const HostProgram& reader_;
  const HostReduction& reduction_;
  index_t bytes_;
  bool across_ = false;
  BlockSize strip_;  ///< Results in a task.
  BlockSize run_;    ///< Reduced elements that are read at once.
  index_t strips_ = 0;
  index_t runs_ = 0;
  index_t share_ = 0;  ///< Runs in a task.
  index_t shares_ = 0;
  char* partials_ = nullptr;
};

}  // namespace

void reduce_on_host(const Evaluation& evaluation, const ReductionPlan& plan, const HostProgram& reader,
                    const HostReduction& reduction) {
  Reduction(plan, reader, reduction).run(evaluation);
}

}  // namespace weft::detail
