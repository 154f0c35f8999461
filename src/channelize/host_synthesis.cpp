// `synthesize_poly` on the host. With u the rows' inverse DFTs, and q from 0 to D - 1:
//
//     out[t D + q] = D sum over p of taps[p D + q] u[t - p, (rotation(t) + q) mod M]
#include "channelize/channel_rows.hpp"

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
    in_pitch_ = odd_pitch<Real>(tile_rows_ + halo_ + PlaneDft<Real>::line);
    pitch_ = odd_pitch<Real>(tile_rows_);
    terms_ = shared_.add<Term<Real>>(std::min(bank_.taps, (halo_ + 1) * bank_.decimation) * 2 * taps_.parts());
    starts_ = shared_.add<std::int32_t>(2 * bank_.decimation + 1);
    // The staged rows, the DFT's scratch and the results each last for one step, so they share their memory.
    passing_ = own_.add<char>(
        std::max(tile_rows_ * bank_.channels * index_t{sizeof(Value)}, PlaneDft<Real>::scratch_bytes(bank_.channels)));
    in_ = own_.add<Real>(2 * bank_.channels * in_pitch_);
    phases_ = own_.add<Real>(2 * bank_.decimation * pitch_);
  }

  void prepare(const Evaluation& evaluation) {
    dft_ = plane_dft_for<Real>(evaluation, bank_);
    const index_t decimation = bank_.decimation;
    Term<Real>* term = terms_.in(memory_);
    std::int32_t* start = starts_.in(memory_);
    for (index_t phase = 0; phase < 2 * decimation; ++phase) {
      *start++ = static_cast<std::int32_t>(term - terms_.in(memory_));
      index_t plane = -(phase / 2);
      for (index_t p = 0, l = phase / 2; p <= halo_ && l < bank_.taps; ++p, l += decimation, plane -= decimation) {
        if (plane < 0) plane += bank_.channels;
        term = taps_.add_terms(term, l, static_cast<Real>(decimation), phase % 2, 2 * plane * in_pitch_ + lead() - p,
                               in_pitch_);
      }
    }
    *start = static_cast<std::int32_t>(term - terms_.in(memory_));
  }

  void compute(const BankTile& tile, TileWriter& writer) const {
    Real* const in = in_.in(tile.memory);
    Real* const phases = phases_.in(tile.memory);
    const TileResults<Real> results(writer, tile.member, 0, tile.first_row * bank_.decimation,
                                    {tile.rows * bank_.decimation}, passing_.in(tile.memory));
    if (!tile.follows && tile.first_row > 0) transform(tile, tile.first_row - tile_rows_, tile_rows_);
    for (Real* plane = in; plane != in + 2 * bank_.channels * in_pitch_; plane += in_pitch_) {
      if (tile.first_row == 0) {
        std::fill_n(plane, lead(), Real{0});
      } else {
        std::copy_n(plane + tile_rows_, lead(), plane);
      }
    }
    transform(tile, tile.first_row, tile.rows);
    const index_t width = 2 * bank_.decimation;
    sum_planes<Real>({phases, pitch_, width, tile.rows, in, terms_.in(memory_), starts_.in(memory_), input_.after(tile),
                      results.upcoming()});
    transpose_into(results.parts(), width, phases, pitch_, {tile.rows, width});
    results.finish();
  }

 private:
  using Value = Complex<Real>;

  /// The columns before a tile's own, which end with the halo. A tile has at least as many.
  index_t lead() const { return round_up(halo_, PlaneDft<Real>::line); }

  void transform(const BankTile& tile, index_t first, index_t count) const {
    char* const passing = passing_.in(tile.memory);
    Real* const planes = in_.in(tile.memory) + lead();
    const index_t width = 2 * bank_.channels;
    const Value* const rows = input_.read(tile.member, first, count, reinterpret_cast<Value*>(passing));
    transpose_into(planes, in_pitch_, reinterpret_cast<const Real*>(rows), width, {width, count});
    dft_->run({planes, in_pitch_, count}, bank_.channels, Mixing::before, problem_.rotation(first), passing);
  }

  const SynthesisProblem& problem_;
  const ChannelRows<Real>& input_;
  Taps<Real> taps_;
  index_t halo_;
  index_t in_pitch_;
  index_t pitch_;
  WorkspaceLayout::Array<Term<Real>> terms_;
  WorkspaceLayout::Array<std::int32_t> starts_;
  WorkspaceLayout::Array<char> passing_;
  WorkspaceLayout::Array<Real> in_;
  WorkspaceLayout::Array<Real> phases_;
  std::shared_ptr<const PlaneDft<Real>> dft_;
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
    dft_ = row_dft_for<Real>(evaluation, FftKind::inverse, bank_.channels);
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
  std::shared_ptr<const FftwPlan> dft_;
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
