// `synthesize_poly` on the host. With u the rows' inverse DFTs, and q from 0 to D - 1:
//
//     out[t D + q] = D sum over p of taps[p D + q] u[t - p, (rotation(t) + q) mod M]
#include "channelize/channel_rows.hpp"
#include "channelize/host_planes.hpp"

namespace weft::detail {
namespace {

/// The earlier rows that reach a row's samples.
index_t halo_of(const SynthesisProblem& problem) {
  return std::min((problem.bank.taps - 1) / problem.bank.decimation, problem.rows() - 1);
}

/// Mixes each row before its DFT, so that tap l reads the plane -l in every row.
template <class Real>
class SynthesisByPlanes : public BankMethod {
 public:
  static constexpr const char* name = "synthesis by planes";

  SynthesisByPlanes(const SynthesisProblem& problem, const ChannelRows<Real>& input)
      : BankMethod(problem.bank), problem_(problem), input_(input), taps_(problem.taps, problem.complex_taps) {
    halo_ = halo_of(problem);
    tile_rows_ = round_up(std::min(std::max({tile_values<Real> / bank_.channels, halo_, index_t{1}}), problem.rows()),
                          plane_block<Real>);
    planes_ = {bank_,
               {.in_planes = 2 * bank_.channels,
                .in_columns = tile_rows_ + halo_ + PlaneDft<Real>::line,
                .sum_planes = 2 * bank_.decimation,
                .sum_columns = tile_rows_,
                .terms = std::min(bank_.taps, (halo_ + 1) * bank_.decimation) * 2 * taps_.parts(),
                .passing_bytes = tile_rows_ * bank_.channels * index_t{sizeof(Value)}},
               shared_,
               own_};
  }

  void prepare(const Evaluation& evaluation) {
    const index_t decimation = bank_.decimation;
    const index_t pitch = planes_.in_pitch();
    planes_.prepare(evaluation, memory_, [&](Term<Real>* term, index_t phase) {
      index_t plane = -(phase / 2);
      for (index_t p = 0, l = phase / 2; p <= halo_ && l < bank_.taps; ++p, l += decimation, plane -= decimation) {
        if (plane < 0) plane += bank_.channels;
        term =
            taps_.add_terms(term, l, static_cast<Real>(decimation), phase % 2, 2 * plane * pitch + lead() - p, pitch);
      }
      return term;
    });
  }

  void compute(const BankTile& tile, TileWriter& writer) const {
    const TileResults<Real> results(writer, tile.member, 0, tile.first_row * bank_.decimation,
                                    {tile.rows * bank_.decimation}, planes_.passing(tile));
    if (!tile.follows && tile.first_row > 0) transform(tile, tile.first_row - tile_rows_, tile_rows_);
    for (index_t number = 0; number < 2 * bank_.channels; ++number) {
      Real* const plane = planes_.in(tile) + number * planes_.in_pitch();
      if (tile.first_row == 0) {
        std::fill_n(plane, lead(), Real{0});
      } else {
        std::copy_n(plane + tile_rows_, lead(), plane);
      }
    }
    transform(tile, tile.first_row, tile.rows);
    const index_t width = 2 * bank_.decimation;
    const Real* const phases = planes_.sum(tile, input_.after(tile), results.upcoming());
    transpose_into(results.parts(), width, phases, planes_.pitch(), {tile.rows, width});
    results.finish();
  }

 private:
  using Value = Complex<Real>;

  /// The columns before a tile's own, which end with the halo. A tile has at least as many.
  index_t lead() const { return round_up(halo_, PlaneDft<Real>::line); }

  void transform(const BankTile& tile, index_t first, index_t count) const {
    char* const passing = planes_.passing(tile);
    Real* const planes = planes_.in(tile) + lead();
    const index_t width = 2 * bank_.channels;
    const Value* const rows = input_.read(tile.member, first, count, reinterpret_cast<Value*>(passing));
    transpose_into(planes, planes_.in_pitch(), reinterpret_cast<const Real*>(rows), width, {width, count});
    planes_.dft().run({planes, planes_.in_pitch(), count}, bank_.channels, Mixing::before, problem_.rotation(first),
                      passing);
  }

  const SynthesisProblem& problem_;
  const ChannelRows<Real>& input_;
  Taps<Real> taps_;
  index_t halo_;
  TilePlanes<Real> planes_;
};

/// Keeps the inverse DFTs of the halo and the tile, each followed by its first D values so that no run of D wraps.
template <class Real>
class SynthesisByRows : public BankMethod {
 public:
  static constexpr const char* name = "synthesis by rows";

  SynthesisByRows(const SynthesisProblem& problem, const ChannelRows<Real>& input)
      : BankMethod(problem.bank), problem_(problem), input_(input), taps_(problem.taps, problem.complex_taps) {
    constexpr index_t least_rows = 8;
    halo_ = halo_of(problem);
    used_taps_ = std::min(bank_.taps, (halo_ + 1) * bank_.decimation);
    tile_rows_ = std::min(round_up(ceil_div(tile_values<Real>, bank_.channels), least_rows), problem.rows());
    capacity_ = halo_ + std::min(round_up(halo_ + 1, tile_rows_), round_up(problem.rows(), tile_rows_));
    pitch_ = odd_pitch<Value>(bank_.channels + bank_.decimation);
    weights_ = shared_.add<Real>(2 * used_taps_ * taps_.parts());
    staged_ = own_.add<Value>(bank_.channels);
    transformed_ = own_.add<Value>(capacity_ * pitch_);
    filled_ = own_.add<index_t>(1);
    runs_ = own_.add<const Real*>(tile_rows_);
    sums_ = own_.add<Value>(taps_.parts() * tile_rows_ * bank_.decimation);
  }

  void prepare(const Evaluation& evaluation) {
    dft_ = cached_row_fft(evaluation, {FftKind::inverse, sizeof(Real), bank_.channels, 1});
    Real* weight = weights_.in(memory_);
    for (int part = 0; part < taps_.parts(); ++part) {
      for (index_t l = 0; l < used_taps_; ++l) {
        weight = std::fill_n(weight, 2, taps_(l, part) * static_cast<Real>(bank_.decimation));
      }
    }
  }

  void compute(const BankTile& tile, TileWriter& writer) const {
    Value* const rows = make_room(tile);
    transform(tile, tile.first_row, tile.rows, rows);
    const Real** const runs = runs_.in(tile.memory);
    for (index_t row = 0; row < tile.rows; ++row) {
      runs[row] = reinterpret_cast<const Real*>(rows + row * pitch_ + problem_.rotation(tile.first_row + row));
    }
    Value* const sums = sums_.in(tile.memory);
    const index_t width = 2 * bank_.decimation;
    const index_t samples = tile.rows * bank_.decimation;
    const TileResults<Real> results(writer, tile.member, 0, tile.first_row * bank_.decimation, {samples}, sums);
    for (int part = 0; part < taps_.parts(); ++part) {
      sum_rows<Real>({reinterpret_cast<Real*>(part == 0 ? results.values() : sums + samples),
                      width,
                      runs,
                      tile.rows,
                      2 * pitch_,
                      weights_.in(memory_) + 2 * used_taps_ * part,
                      width,
                      used_taps_ / bank_.decimation,
                      0,
                      2 * (used_taps_ % bank_.decimation),
                      input_.after(tile),
                      {}});
    }
    if (taps_.parts() == 2) add_times_j(results.values(), sums + samples, samples);
    results.finish();
  }

 private:
  using Value = Complex<Real>;

  /// Where the tile's rows go, with the halo before them.
  Value* make_room(const BankTile& tile) const {
    Value* const start = transformed_.in(tile.memory);
    index_t& filled = *filled_.in(tile.memory);
    if (!tile.follows) {
      transform(tile, tile.first_row - halo_, halo_, start);
      filled = halo_;
    } else if (filled + tile.rows > capacity_) {
      std::copy_n(start + (filled - halo_) * pitch_, halo_ * pitch_, start);
      filled = halo_;
    }
    filled += tile.rows;
    return start + (filled - tile.rows) * pitch_;
  }

  void transform(const BankTile& tile, index_t first, index_t count, Value* to) const {
    Value* const staged = staged_.in(tile.memory);
    for (index_t row = first; row < first + count; ++row, to += pitch_) {
      if (row < 0) {
        std::fill_n(to, pitch_, Value{});
        continue;
      }
      const Value* from = input_.read(tile.member, row, 1, staged);
      if (reinterpret_cast<std::uintptr_t>(from) % FftwPlan::alignment != 0) {
        std::copy_n(from, bank_.channels, staged);
        from = staged;
      }
      dft_->run(to, const_cast<Value*>(from));
      std::copy_n(to, bank_.decimation, to + bank_.channels);
    }
  }

  const SynthesisProblem& problem_;
  const ChannelRows<Real>& input_;
  Taps<Real> taps_;
  index_t halo_;
  index_t used_taps_;  ///< A short input never meets the others.
  index_t capacity_;   ///< In rows: enough that moving the halo back to the start costs less than a copy of each.
  index_t pitch_;
  WorkspaceLayout::Array<Real> weights_;
  WorkspaceLayout::Array<Value> staged_;
  WorkspaceLayout::Array<Value> transformed_;
  WorkspaceLayout::Array<index_t> filled_;
  WorkspaceLayout::Array<const Real*> runs_;
  WorkspaceLayout::Array<Value> sums_;
  std::shared_ptr<const RowFft> dft_;
};

}  // namespace

template <class Real>
void synthesize(const HostEvaluation& evaluation, const SynthesisProblem& problem) {
  const ChannelRows<Real> input(problem);
  const auto run = [&](const auto& method) {
    run_tiles(evaluation, method, input.members(), problem.rows(), problem.out, 1, nullptr);
  };
  if (suits_planes<Real>(problem.bank, problem.rows())) return run(SynthesisByPlanes<Real>(problem, input));
  run(SynthesisByRows<Real>(problem, input));
}

template void synthesize<float>(const HostEvaluation&, const SynthesisProblem&);
template void synthesize<double>(const HostEvaluation&, const SynthesisProblem&);

}  // namespace weft::detail
