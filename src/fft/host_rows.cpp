/// @file
/// Transforms on the host, a few rows at a time. Rows that FFTW can use where they are stay there, and the others pass
/// through a tile in cache, so one plan serves every batch and every stride.
#include <algorithm>
#include <cstring>

#include "core/context.hpp"
#include "fft/back_ends.hpp"
#include "fft/host_tiles.hpp"
#include "fft/rows.hpp"
#include "host/block_copy.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"

namespace weft::detail {
namespace {

BlockSteps steps_of(const SpacedRows& rows, index_t element_size) {
  return {rows.stride / element_size, rows.row_stride / element_size};
}

class HostFft {
 public:
  HostFft(const Evaluation& evaluation, const FftProblem& problem)
      : rows_(rows_of(problem)), spec_(problem), kind_(problem.kind), length_(problem.length()) {
    reads_directly_ = kind_ != FftKind::real_inverse && rows_.in.count == problem.input_length(0) &&
                      rows_.in.real == (kind_ == FftKind::real_forward) && suits_fftw(rows_.in);
    writes_directly_ = suits_fftw(rows_.out) && !(reads_directly_ && problem.in_place());

    pitch_ = odd_pitch<char>(length_ * problem.complex_size());
    const bool across = rows_.in.across() || rows_.out.across();
    tile_rows_ = std::min(rows_in_tile(pitch_, problem.complex_size(), across), rows_.batch.extents[0]);

    const int threads = evaluation.context().threads();
    const bool shares_rows = shares_one_row(rows_.batch.rows, length_, threads);
    team_ = shares_rows ? 1 : team_for(rows_.batch.rows, length_, threads);
    key_ = {kind_, spec_.real_size, length_, shares_rows ? threads : 1};
    if (evaluation.dry()) return;

    const index_t tiles = index_t{team_} * ((reads_directly_ ? 0 : 1) + (writes_directly_ ? 0 : 1));
    if (tiles > 0) scratch_ = evaluation.temporary(Shape<2>{tiles, tile_rows_}, pitch_, "tiles");
    plan_ = cached_row_fft(evaluation, key_);
  }

  const char* method() const { return RowFft::method_for(key_); }
  const char* route() const { return reads_directly_ && writes_directly_ ? "direct" : "through tiles"; }

  void run() const {
    const index_t share = ceil_div<index_t>(rows_.batch.rows, team_);
    parallel_ranges(team_, team_, [&](index_t first_member, index_t last_member) {
      run_rows(first_member, first_member * share, std::min(last_member * share, rows_.batch.rows));
    });
  }

 private:
  index_t value_size(bool real) const { return static_cast<index_t>(spec_.real_size) * (real ? 1 : 2); }

  bool suits_fftw(const FftSignal& signal) const {
    return signal.stride == value_size(signal.real) &&
           reinterpret_cast<std::uintptr_t>(signal.data) % FftwPlan::alignment == 0 &&
           std::ranges::all_of(signal.row_strides, [](index_t stride) { return stride % FftwPlan::alignment == 0; });
  }

  SpacedRows scratch_tile(index_t number, bool real) const {
    return {static_cast<char*>(scratch_->data()) + number * tile_rows_ * pitch_, pitch_, value_size(real), length_,
            real};
  }

  void run_rows(index_t member, index_t first, index_t last) const {
    const index_t run_length = rows_.batch.extents[0];
    while (first < last) {
      const index_t rows = std::min({tile_rows_, last - first, run_length - first % run_length});
      const SpacedRows in = rows_.in.from_row(rows_.batch, first);
      const SpacedRows out = rows_.out.from_row(rows_.batch, first);
      const SpacedRows source = reads_directly_ ? in : scratch_tile(member, kind_ == FftKind::real_forward);
      const SpacedRows target =
          writes_directly_ ? out : scratch_tile(member + (reads_directly_ ? 0 : team_), rows_.out.real);
      if (!reads_directly_) gather(source, in, rows);
      for (index_t row = 0; row < rows; ++row) plan_->run(target.row(row), source.row(row));
      if (spec_.scale != 1) scale_outputs(target.data, target.row_stride, rows, spec_);
      if (!writes_directly_) scatter(out, target, rows);
      first += rows;
    }
  }

  void gather(const SpacedRows& to, const SpacedRows& from, index_t rows) const {
    const index_t size = value_size(from.real);
    if (from.real != to.real && from.stride == size) {
      for (index_t row = 0; row < rows; ++row) widen(to.row(row), from.row(row), from.count, spec_.real_size);
    } else {
      if (from.real != to.real) std::memset(to.data, 0, rows * to.row_stride);
      copy_block(to.data, steps_of(to, size), from.data, steps_of(from, size), {from.count, rows}, size);
    }
    for (index_t row = 0; row < rows; ++row) pad_input(to.row(row), from.count, spec_);
  }

  void scatter(const SpacedRows& to, const SpacedRows& from, index_t rows) const {
    const index_t size = value_size(to.real);
    copy_block(to.data, steps_of(to, size), from.data, steps_of(from, size), {to.count, rows}, size);
  }

  FftRows rows_;
  FftSpec spec_;
  FftKind kind_;
  index_t length_;
  bool reads_directly_ = false;
  bool writes_directly_ = false;
  index_t pitch_ = 0;
  index_t tile_rows_ = 0;
  int team_ = 1;
  RowFft::Key key_{};
  Handle<Buffer> scratch_;
  std::shared_ptr<const RowFft> plan_;
};

}  // namespace

void add_host_fft_by_rows(FftSteps& steps, const FftProblem& problem) {
  const Evaluation& evaluation = steps.evaluation();
  steps.add([&evaluation, problem, fft = HostFft(evaluation, problem)] {
    if (evaluation.dry())
      return evaluation.note({"kernel: ", fft.method(), ", ", problem.describe(), ", ", fft.route()});
    fft.run();
  });
}

}  // namespace weft::detail
