// `channelize_poly` on the host.
#include "channelize/host_planes.hpp"
#include "signal/stretch.hpp"

namespace weft::detail {
namespace {

/// The samples that the next tile adds, if they are an array of `T`.
template <class T>
Upcoming next_samples(const ChannelizeProblem& problem, const Samples<T>& samples, const BankTile& tile) {
  const index_t first = problem.newest(tile.first_row + tile.rows - 1) + 1;
  if (!samples.is_plain() || first >= samples.length || problem.bank.decimation > problem.bank.taps) return {};
  return upcoming_values(samples.plain() + first,
                         std::min(tile.rows * problem.bank.decimation, samples.length - first));
}

/// Deals the samples to D planes, so that what a tap meets in consecutive rows is consecutive in one plane.
template <class T>
class AnalysisByPlanes : public BankMethod {
 public:
  static constexpr const char* name = "channelizer by planes";

  AnalysisByPlanes(const ChannelizeProblem& problem, const FilterRows<T>& signals)
      : BankMethod(problem.bank), problem_(problem), signals_(signals), taps_(problem.taps, problem.complex_taps) {
    halo_ = (bank_.taps - 1) / bank_.decimation;
    const index_t wanted = std::max<index_t>(tile_values<Real> / std::max(bank_.channels, bank_.decimation), 1);
    tile_rows_ = round_up(std::min(wanted, problem.rows()), plane_block<Real>);
    const index_t staged_bytes = (tile_rows_ + halo_) * bank_.decimation * index_t{sizeof(T)};
    const index_t result_bytes = tile_rows_ * bank_.kept * index_t{sizeof(Complex<Real>)};
    planes_ = {bank_,
               {.in_planes = parts * bank_.decimation,
                .in_columns = tile_rows_ + halo_,
                .sum_planes = 2 * bank_.channels,
                .sum_columns = tile_rows_,
                .terms = bank_.taps * parts * taps_.parts(),
                .passing_bytes = std::max(staged_bytes, result_bytes)},
               shared_,
               own_};
  }

  /// Branch b goes to plane -b, so that a forward DFT serves.
  void prepare(const Evaluation& evaluation) {
    const index_t channels = bank_.channels;
    const index_t decimation = bank_.decimation;
    const index_t phase_step = channels % decimation;
    const index_t column_step = channels / decimation;
    const index_t pitch = planes_.in_pitch();
    planes_.prepare(evaluation, memory_, [&](Term<Real>* term, index_t plane) {
      const index_t branch = plane < 2 ? 0 : channels - plane / 2;
      index_t phase = decimation - 1 - branch % decimation;
      index_t column = halo_ - branch / decimation;
      for (index_t l = branch; l < bank_.taps; l += channels) {
        term = taps_.add_terms(term, l, 1, plane % 2, parts * phase * pitch + column, (parts - 1) * pitch);
        column -= phase < phase_step ? column_step + 1 : column_step;
        phase += phase < phase_step ? decimation - phase_step : -phase_step;
      }
      return term;
    });
  }

  void compute(const BankTile& tile, TileWriter& writer) const {
    char* const passing = planes_.passing(tile);
    const index_t width = parts * bank_.decimation;
    const Samples<T> signal = signals_[tile.member].samples;
    const TileResults<Real> results(writer, tile.member, tile.first_row, 0, {bank_.kept, tile.rows}, passing);
    const T* const samples = stretch(signal, problem_.newest(tile.first_row - halo_ - 1) + 1,
                                     (tile.rows + halo_) * bank_.decimation, reinterpret_cast<T*>(passing));
    transpose_into(planes_.in(tile), planes_.in_pitch(), reinterpret_cast<const Real*>(samples), width,
                   {width, tile.rows + halo_});
    Real* const branches = planes_.sum(tile, next_samples(problem_, signal, tile), results.upcoming());
    planes_.dft().run({branches, planes_.pitch(), tile.rows}, bank_.kept, Mixing::after,
                      problem_.rotation(tile.first_row), passing);
    transpose_into(results.parts(), 2 * bank_.kept, branches, planes_.pitch(), {tile.rows, 2 * bank_.kept});
    results.finish();
  }

 private:
  using Real = real_t<T>;
  static constexpr index_t parts = is_complex<T> ? 2 : 1;

  const ChannelizeProblem& problem_;
  const FilterRows<T>& signals_;
  Taps<Real> taps_;
  index_t halo_;  ///< The earlier groups of D samples that a row reaches into.
  TilePlanes<Real> planes_;
};

/// Weights each row's window and folds it to `width_` sums, whose last belongs to the newest sample. The width is a
/// multiple of M, so that few channels still fill vectors.
template <class T>
class AnalysisByRows : public BankMethod {
 public:
  static constexpr const char* name = "channelizer by rows";

  AnalysisByRows(const ChannelizeProblem& problem, const FilterRows<T>& signals)
      : BankMethod(problem.bank), problem_(problem), signals_(signals), taps_(problem.taps, problem.complex_taps) {
    constexpr index_t least_width = 32;
    constexpr index_t least_rows = 8;
    width_ = round_up(std::min(least_width, bank_.taps), bank_.channels);
    pitch_ = odd_pitch<T>(width_);
    advance_ = std::min(bank_.decimation, bank_.taps);
    tile_rows_ =
        std::min(round_up(ceil_div(tile_values<Real>, std::max(width_, advance_)), least_rows), problem.rows());
    weight_count_ = round_up(bank_.taps, width_) * parts;
    weights_ = shared_.add<Real>(weight_count_ * taps_.parts());
    // A window is padded at the front to whole widths, which only keeps its pointers within the array.
    staged_ = own_.add<T>(width_ + (tile_rows_ - 1) * advance_ + bank_.taps);
    windows_ = own_.add<const Real*>(tile_rows_);
    sums_ = own_.add<T>(taps_.parts() * tile_rows_ * pitch_);
    folded_ = own_.add<Value>(bank_.channels);
    spectrum_ = own_.add<Value>(std::max(width_, bank_.channels));
    results_ = own_.add<Value>(tile_rows_ * bank_.kept);
  }

  void prepare(const Evaluation& evaluation) {
    dft_ = cached_row_fft(evaluation,
                          {is_real() ? FftKind::real_forward : FftKind::forward, sizeof(Real), bank_.channels, 1});
    for (int part = 0; part < taps_.parts(); ++part) {
      for (index_t first = 0; first < bank_.taps; first += width_) {
        Real* const end = weights_.in(memory_) + part * weight_count_ + (first + width_) * parts;
        for (index_t i = 0, count = std::min(width_, bank_.taps - first); i < count; ++i) {
          std::fill_n(end - (i + 1) * parts, parts, taps_(first + i, part));
        }
      }
    }
  }

  void compute(const BankTile& tile, TileWriter& writer) const {
    const Samples<T> signal = signals_[tile.member].samples;
    const TileResults<Real> results(writer, tile.member, tile.first_row, 0, {bank_.kept, tile.rows},
                                    results_.in(tile.memory));
    find_windows(tile, signal);
    T* const sums = sums_.in(tile.memory);
    const index_t count = width_ * parts;
    for (int part = 0; part < taps_.parts(); ++part) {
      sum_rows<Real>({reinterpret_cast<Real*>(sums + part * tile_rows_ * pitch_), pitch_ * parts,
                      windows_.in(tile.memory), tile.rows, count, weights_.in(memory_) + part * weight_count_, count,
                      bank_.taps / width_, count - bank_.taps % width_ * parts, count,
                      next_samples(problem_, signal, tile), results.upcoming()});
    }
    for (index_t row = 0; row < tile.rows; ++row) {
      fold_row(tile, sums + row * pitch_, problem_.rotation(tile.first_row + row));
      transform(tile, results.values() + row * bank_.kept);
    }
    results.finish();
  }

 private:
  using Real = real_t<T>;
  using Value = Complex<Real>;
  static constexpr index_t parts = is_complex<T> ? 2 : 1;

  bool is_real() const { return parts == 1 && taps_.parts() == 1; }

  /// Points at the last `width_` samples of each row's window. What lies between windows is never read.
  void find_windows(const BankTile& tile, const Samples<T>& samples) const {
    const index_t first = problem_.newest(tile.first_row) + 1 - bank_.taps;
    const index_t together = advance_ == bank_.decimation ? tile.rows : 1;
    for (index_t row = 0; row < tile.rows; row += together) {
      T* const buffer = staged_.in(tile.memory) + width_ + row * advance_;
      const T* const start =
          stretch(samples, first + row * bank_.decimation, (together - 1) * advance_ + bank_.taps, buffer);
      for (index_t i = 0; i < together; ++i) {
        windows_.in(tile.memory)[row + i] = reinterpret_cast<const Real*>(start + (i * advance_ + bank_.taps - width_));
      }
    }
  }

  void fold_row(const BankTile& tile, T* sums, index_t rotation) const {
    const T* const imaginary = sums + tile_rows_ * pitch_;
    Value* const folded = folded_.in(tile.memory);
    if (taps_.parts() == 1) return fold(reinterpret_cast<T*>(folded), sums, rotation);
    if constexpr (is_complex<T>) {
      add_times_j(sums, imaginary, width_);
      fold(folded, sums, rotation);
    } else {
      Value* const joined = spectrum_.in(tile.memory);
      for (index_t j = 0; j < width_; ++j) joined[j] = {sums[j], imaginary[j]};
      fold(folded, joined, rotation);
    }
  }

  /// Sum j is input `rotation + 1 + j` of a forward DFT, modulo M.
  template <class Sum>
  void fold(Sum* to, Sum* sums, index_t rotation) const {
    const index_t channels = bank_.channels;
    for (index_t j = width_ - channels; j-- > 0;) sums[j] += sums[j + channels];
    std::rotate_copy(sums, sums + channels - 1 - rotation, sums + channels, to);
  }

  void transform(const BankTile& tile, Value* result) const {
    const bool aligned = reinterpret_cast<std::uintptr_t>(result) % FftwPlan::alignment == 0;
    Value* const spectrum = aligned ? result : spectrum_.in(tile.memory);
    dft_->run(spectrum, folded_.in(tile.memory));
    const index_t computed = is_real() ? bank_.channels / 2 + 1 : bank_.channels;
    if (!aligned) std::copy_n(spectrum, computed, result);
    for (index_t k = computed; k < bank_.kept; ++k) {
      result[k] = {spectrum[bank_.channels - k].re, -spectrum[bank_.channels - k].im};
    }
  }

  const ChannelizeProblem& problem_;
  const FilterRows<T>& signals_;
  Taps<Real> taps_;
  index_t width_;
  index_t pitch_;
  index_t advance_;  ///< From one staged window to the next.
  index_t weight_count_;
  WorkspaceLayout::Array<Real> weights_;
  WorkspaceLayout::Array<T> staged_;
  WorkspaceLayout::Array<const Real*> windows_;
  WorkspaceLayout::Array<T> sums_;
  WorkspaceLayout::Array<Value> folded_;
  WorkspaceLayout::Array<Value> spectrum_;
  WorkspaceLayout::Array<Value> results_;
  std::shared_ptr<const RowFft> dft_;
};

}  // namespace

template <class T>
void channelize(const HostEvaluation& evaluation, const ChannelizeProblem& problem, const HostConsumer* consumer) {
  const FilterRows<T> signals(problem.signal, {&problem.out.layout, 2});
  const auto run = [&](const auto& method) {
    run_tiles(evaluation, method, signals.count(), problem.rows(), problem.out, 2, consumer);
  };
  if (suits_planes<real_t<T>>(problem.bank, problem.rows())) return run(AnalysisByPlanes<T>(problem, signals));
  run(AnalysisByRows<T>(problem, signals));
}

template void channelize<float>(const HostEvaluation&, const ChannelizeProblem&, const HostConsumer*);
template void channelize<double>(const HostEvaluation&, const ChannelizeProblem&, const HostConsumer*);
template void channelize<cf32>(const HostEvaluation&, const ChannelizeProblem&, const HostConsumer*);
template void channelize<cf64>(const HostEvaluation&, const ChannelizeProblem&, const HostConsumer*);

}  // namespace weft::detail
