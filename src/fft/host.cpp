/// @file
/// Transforms on the host, a few rows at a time. Rows that FFTW can use where they are stay there, and the others pass
/// through a tile in cache, so one plan serves every batch and every stride.
#include <algorithm>

#include "core/context.hpp"
#include "fft/back_ends.hpp"
#include "fft/host_tiles.hpp"
#include "fft/rows.hpp"
#include "host/parallel.hpp"
#include "kernels/math/complex.hpp"

namespace weft::detail {
namespace {

/// Some rows that are evenly spaced. Strides are in bytes.
struct Tile {
  char* data;
  index_t row_stride;
  index_t stride;

  char* row(index_t number) const { return data + number * row_stride; }
};

/// `to = convert(from)` for `count` values of `rows` rows. The inner loop follows memory.
template <class To, class From, class Convert>
void convert_tile(Tile to, Tile from, index_t rows, index_t count, bool across, const Convert& convert) {
  if (across) {
    std::swap(to.row_stride, to.stride);
    std::swap(from.row_stride, from.stride);
    std::swap(rows, count);
  }
  const bool contiguous = to.stride == sizeof(To) && from.stride == sizeof(From);
  for (index_t row = 0; row < rows; ++row) {
    char* const target = to.row(row);
    const char* const source = from.row(row);
    const auto move = [&](index_t to_stride, index_t from_stride) {
#pragma omp simd
      for (index_t n = 0; n < count; ++n) {
        *reinterpret_cast<To*>(target + n * to_stride) =
            convert(*reinterpret_cast<const From*>(source + n * from_stride));
      }
    };
    contiguous ? move(sizeof(To), sizeof(From)) : move(to.stride, from.stride);
  }
}

template <class Real>
class HostFft {
 public:
  HostFft(const Evaluation& evaluation, const FftProblem& problem)
      : rows_(rows_of(problem)),
        spec_(problem),
        kind_(problem.kind),
        length_(problem.length()),
        scale_(static_cast<Real>(problem.scale)) {
    reads_directly_ = kind_ != FftKind::real_inverse && rows_.in.count == problem.input_length(0) &&
                      rows_.in.real == (kind_ == FftKind::real_forward) && suits_fftw(rows_.in);
    writes_directly_ = suits_fftw(rows_.out) && !(reads_directly_ && problem.in_place());

    pitch_ = tile_pitch(length_, problem.complex_size());
    const bool across = rows_.in.across() || rows_.out.across();
    tile_rows_ = std::min(rows_in_tile(pitch_, problem.complex_size(), across), rows_.batch.extents[0]);

    const int threads = evaluation.context().threads();
    const bool shares_rows = shares_one_row(rows_.batch.rows, length_, threads);
    team_ = shares_rows ? 1 : team_for(rows_.batch.rows, length_, threads);
    if (evaluation.dry()) return;

    const index_t tiles = index_t{team_} * ((reads_directly_ ? 0 : 1) + (writes_directly_ ? 0 : 1));
    if (tiles > 0) scratch_ = evaluation.temporary(Shape<2>{tiles, tile_rows_}, pitch_, "tiles");
    plan_ = cached_fftw_plan(evaluation, {kind_, sizeof(Real), length_, shares_rows ? threads : 1});
  }

  const char* route() const { return reads_directly_ && writes_directly_ ? "direct" : "through tiles"; }

  void run() const {
    const index_t share = ceil_div<index_t>(rows_.batch.rows, team_);
    parallel_ranges(team_, team_, [&](index_t first_member, index_t last_member) {
      run_rows(first_member, first_member * share, std::min(last_member * share, rows_.batch.rows));
    });
  }

 private:
  using Value = Complex<Real>;

  static index_t value_size(bool real) { return real ? sizeof(Real) : sizeof(Value); }

  static bool suits_fftw(const FftSignal& signal) {
    return signal.stride == value_size(signal.real) &&
           reinterpret_cast<std::uintptr_t>(signal.data) % FftwPlan::alignment == 0 &&
           std::ranges::all_of(signal.row_strides, [](index_t stride) { return stride % FftwPlan::alignment == 0; });
  }

  Tile scratch_tile(index_t number, bool real) const {
    return {static_cast<char*>(scratch_->data()) + number * tile_rows_ * pitch_, pitch_, value_size(real)};
  }

  Tile tile_at(const FftSignal& signal, index_t row) const {
    return {signal.row(rows_.batch, row), signal.row_strides[0], signal.stride};
  }

  void run_rows(index_t member, index_t first, index_t last) const {
    const index_t run_length = rows_.batch.extents[0];
    while (first < last) {
      const index_t rows = std::min({tile_rows_, last - first, run_length - first % run_length});
      const Tile in = tile_at(rows_.in, first);
      const Tile out = tile_at(rows_.out, first);
      const Tile source = reads_directly_ ? in : scratch_tile(member, kind_ == FftKind::real_forward);
      const Tile target = writes_directly_ ? out : scratch_tile(member + (reads_directly_ ? 0 : team_), rows_.out.real);
      if (!reads_directly_) gather(source, in, rows);
      for (index_t row = 0; row < rows; ++row) plan_->run(target.row(row), source.row(row));
      if (!writes_directly_ || scale_ != 1) scatter(out, target, rows);
      first += rows;
    }
  }

  void gather(Tile to, Tile from, index_t rows) const {
    const index_t count = rows_.in.count;
    const bool across = rows_.in.across();
    if (kind_ == FftKind::real_forward) {
      convert_tile<Real, Real>(to, from, rows, count, across, [](Real x) { return x; });
    } else if (rows_.in.real) {
      convert_tile<Value, Real>(to, from, rows, count, across, [](Real x) { return Value(x); });
    } else {
      convert_tile<Value, Value>(to, from, rows, count, across, [](const Value& z) { return z; });
    }
    for (index_t row = 0; row < rows; ++row) pad_input(to.row(row), count, spec_);
  }

  void scatter(Tile to, Tile from, index_t rows) const {
    const auto scaled = [scale = scale_](const auto& x) { return x * scale; };
    if (rows_.out.real) {
      convert_tile<Real, Real>(to, from, rows, rows_.out.count, rows_.out.across(), scaled);
    } else {
      convert_tile<Value, Value>(to, from, rows, rows_.out.count, rows_.out.across(), scaled);
    }
  }

  FftRows rows_;
  FftSpec spec_;
  FftKind kind_;
  index_t length_;
  Real scale_;
  bool reads_directly_ = false;
  bool writes_directly_ = false;
  index_t pitch_ = 0;
  index_t tile_rows_ = 0;
  int team_ = 1;
  Handle<Buffer> scratch_;
  std::shared_ptr<const FftwPlan> plan_;
};

template <class Real>
void add_host_fft(FftSteps& steps, const FftProblem& problem) {
  const Evaluation& evaluation = steps.evaluation();
  steps.add([&evaluation, problem, fft = HostFft<Real>(evaluation, problem)] {
    if (evaluation.dry()) return evaluation.note({"kernel: FFTW, ", problem.describe(), ", ", fft.route()});
    fft.run();
  });
}

}  // namespace

void add_fftw(FftSteps& steps, const FftProblem& problem) {
  problem.real_size == sizeof(float) ? add_host_fft<float>(steps, problem) : add_host_fft<double>(steps, problem);
}

}  // namespace weft::detail
