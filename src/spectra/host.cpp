/// @file
/// Short-time spectra on the host. A segment stays in cache from its samples to its bins, and the order of every sum
/// depends on the shapes alone.
#include <algorithm>
#include <cstring>

#include "core/context.hpp"
#include "fft/row_fft.hpp"
#include "host/block_copy.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"
#include "spectra/host_loops.hpp"

namespace weft::detail::spectra {
namespace {

constexpr index_t least_points_per_task = 1 << 15;
constexpr index_t enough_tasks = 256;

template <class Real>
int team_for(const Evaluation& evaluation, const Job<Real>& job) {
  const double points = static_cast<double>(job.signals() * job.segments) * static_cast<double>(job.points);
  return static_cast<int>(std::clamp<double>(points / least_points_per_task, 1, evaluation.context().threads()));
}

/// Rows of bins in cache, which turn round on their way to or from a tensor whose segments are its columns.
template <class T>
struct Tile {
  index_t pitch;
  T* data;

  Tile(Scratch& scratch, index_t rows, index_t length)
      : pitch(odd_pitch<T>(length)), data(scratch.take<T>(rows * pitch)) {}

  T* row(index_t number) const { return data + number * pitch; }

  template <class Real>
  void move(Access access, const Job<Real>& job, const Column<Real>& first, BlockSize size) const {
    constexpr index_t parts = is_complex<T> ? 2 : 1;
    const BlockSteps steps{job.bin_stride / parts, job.segment_stride / parts};
    auto* const tensor = reinterpret_cast<char*>(first.data);
    if (access == Access::write)
      return copy_block(tensor, steps, reinterpret_cast<char*>(data), {1, pitch}, size, sizeof(T));
    copy_block(reinterpret_cast<char*>(data), {1, pitch}, tensor, steps, size, sizeof(T));
  }
};

template <class Real>
index_t tile_rows(const Job<Real>& job) {
  constexpr index_t points_in_cache = 1 << 14;
  return std::min(job.segments, std::clamp<index_t>(points_in_cache / job.points, job.across() ? 16 : 1, 64));
}

/// One thread's way from a segment to its bins. `T` is the signal's type.
template <class T>
class Analyser {
 public:
  using Real = real_t<T>;

  Analyser(const Job<Real>& job, const RowFft& plan, Scratch& scratch)
      : job_(&job), plan_(&plan), samples_(scratch.take<T>(job.points)) {
    std::fill(samples_ + job.length, samples_ + job.points, T{});
  }

  void operator()(Complex<Real>* bins, const Real* signal, index_t segment) const {
    const Frame<Real> frame = job_->frame(signal, segment);
    const T* source = reinterpret_cast<const T*>(frame.real);
    if (frame.count < job_->length) {
      std::fill_n(samples_, job_->length, T{});
      if (frame.count > 0) std::copy_n(source, frame.count, samples_ + frame.from);
      source = samples_;
    }
    prepare_(samples_, source, job_);
    plan_->run(bins, samples_);
    if constexpr (!is_complex<T>) {
      for (index_t k = job_->points / 2 + 1; k < job_->bins; ++k)
        bins[k] = {bins[job_->points - k].re, -bins[job_->points - k].im};
    }
  }

 private:
  const Job<Real>* job_;
  const RowFft* plan_;
  T* samples_;
  void (*prepare_)(T*, const T*, const Job<Real>*) = Multiversioned<detrend_and_weigh<T>>::best();
};

template <class T, class Real>
void average(const Evaluation& evaluation, const Job<Real>& job, const RowFft& plan) {
  // The groups' sums take no more memory than segments without overlap would.
  const index_t worthwhile =
      std::min(job.segments / ceil_div(least_points_per_task, job.points), job.samples / job.length);
  const index_t groups = std::clamp<index_t>(worthwhile, 1, ceil_div(enough_tasks, job.signals()));
  const index_t share = ceil_div(job.segments, groups);
  const index_t tasks = job.signals() * groups;
  const Handle<Buffer> memory =
      evaluation.temporary(Shape<2>{groups > 1 ? tasks : 0, job.bins}, sizeof(double), "sums");
  auto* const partial = static_cast<double*>(memory->data());
  const auto add = Multiversioned<add_powers<Real>>::best();
  const auto store = [&](index_t signal, const double* totals) {
    const Column<Real> column = job.column(signal);
    for (unsigned k = 0; k < job.bins; ++k) job.store_mean(column, k, totals[k]);
  };

  parallel_ranges(team_for(evaluation, job), tasks, [&](index_t first, index_t last) {
    Scratch scratch;
    const Analyser<T> analyse(job, plan, scratch);
    auto* const bins = scratch.take<Complex<Real>>(job.bins);
    auto* const totals = scratch.take<double>(job.bins);
    for (index_t task = first; task < last; ++task) {
      const Real* const signal = job.signal_at(task / groups);
      const index_t start = task % groups * share;
      std::fill_n(totals, job.bins, 0.0);
      for (index_t segment = start; segment < std::min(start + share, job.segments); ++segment) {
        analyse(bins, signal, segment);
        add(totals, bins, job.bins);
      }
      groups > 1 ? static_cast<void>(std::copy_n(totals, job.bins, partial + task * job.bins)) : store(task, totals);
    }
  });
  for (index_t signal = 0; groups > 1 && signal < job.signals(); ++signal) {
    double* const totals = partial + signal * groups * job.bins;
    for (index_t group = 1; group < groups; ++group) {
      std::transform(totals, totals + job.bins, totals + group * job.bins, totals, std::plus<>());
    }
    store(signal, totals);
  }
}

template <class T, class Real>
void store_each(const Evaluation& evaluation, const Job<Real>& job, const RowFft& plan) {
  const index_t rows = tile_rows(job);
  const index_t tiles = ceil_div(job.segments, rows);
  const bool squares = job.function == Function::spectrogram;
  const auto square = Multiversioned<set_powers<Real>>::best();
  parallel_ranges(team_for(evaluation, job), job.signals() * tiles, [&](index_t first, index_t last) {
    Scratch scratch;
    const Analyser<T> analyse(job, plan, scratch);
    const Tile<Complex<Real>> bins(scratch, squares ? 1 : rows, job.bins);
    const Tile<Real> powers(scratch, squares ? rows : 0, job.bins);
    for (index_t task = first; task < last; ++task) {
      const Real* const signal = job.signal_at(task / tiles);
      const index_t start = task % tiles * rows;
      const BlockSize size{job.bins, std::min(rows, job.segments - start)};
      for (index_t row = 0; row < size.rows; ++row) {
        analyse(bins.row(squares ? 0 : row), signal, start + row);
        if (squares) square(powers.row(row), bins.data, &job);
      }
      const Column<Real> column = job.column(task / tiles, start);
      squares ? powers.move(Access::write, job, column, size) : bins.move(Access::write, job, column, size);
    }
  });
}

/// Restores the samples `[from, to)` of one signal, counted from the start of its first segment.
template <class T, class Real>
void restore(const Job<Real>& job, const RowFft& plan, index_t signal, index_t from, index_t to) {
  const index_t rows = tile_rows(job);
  const index_t needed = is_complex<T> ? job.points : job.points / 2 + 1;
  const index_t given = std::min(needed, job.bins);
  const index_t span = (rows - 1) * job.hop + std::max(job.length, job.hop);
  Scratch scratch;
  const Tile<Complex<Real>> bins(scratch, rows, needed);
  T* const samples = scratch.take<T>(job.points);
  T* const sums = scratch.take<T>(span);
  Real* const weights = scratch.take<Real>(span);
  const auto add = Multiversioned<add_weighted<T>>::best();
  const auto divide = Multiversioned<divide_by_weights<T>>::best();
  T* const out = reinterpret_cast<T*>(job.signal_at(signal));
  const index_t stride = job.sample_stride / job.parts();

  index_t carried = 0;
  const index_t end = std::min(job.segments, ceil_div(to, job.hop));
  for (index_t start = std::max<index_t>(from - std::max(job.length, job.hop) + job.hop, 0) / job.hop; start < end;
       start += rows) {
    const index_t count = std::min(rows, end - start);
    std::fill(sums + carried, sums + span, T{});
    std::fill(weights + carried, weights + span, Real{0});
    bins.move(Access::read, job, job.column(signal, start), {given, count});
    for (index_t row = 0; row < count; ++row) {
      Complex<Real>* const spectrum = bins.row(row);
      std::fill(spectrum + given, spectrum + needed, Complex<Real>{});
      if (!is_complex<T>) spectrum[0].im = spectrum[job.points % 2 == 0 ? needed - 1 : 0].im = 0;
      plan.run(samples, spectrum);
      add(sums + row * job.hop, weights + row * job.hop, samples, &job);
    }
    const index_t origin = start * job.hop;
    const index_t first = std::max(from, origin) - origin;
    const index_t settled = (start + count < end ? (start + count) * job.hop : to) - origin;
    if (first < settled) {
      divide(sums + first, weights + first, settled - first, &job);
      copy_block(reinterpret_cast<char*>(out + (origin + first - job.lead) * stride), {stride, 0},
                 reinterpret_cast<char*>(sums + first), {}, {settled - first}, sizeof(T));
    }
    carried = span - settled;
    std::memmove(sums, sums + settled, carried * sizeof(T));
    std::memmove(weights, weights + settled, carried * sizeof(Real));
  }
}

}  // namespace

template <class Real>
void analyse_on_host(const Evaluation& evaluation, const Job<Real>& job) {
  if (evaluation.dry()) return evaluation.note({"kernel: FFT of segments of ", job.points, " points in cache"});
  const auto plan =
      cached_row_fft(evaluation, {job.complex ? FftKind::forward : FftKind::real_forward, sizeof(Real), job.points, 1});
  if (job.function == Function::welch) {
    job.complex ? average<Complex<Real>>(evaluation, job, *plan) : average<Real>(evaluation, job, *plan);
  } else {
    job.complex ? store_each<Complex<Real>>(evaluation, job, *plan) : store_each<Real>(evaluation, job, *plan);
  }
}

template <class Real>
void synthesise_on_host(const Evaluation& evaluation, const Job<Real>& job) {
  if (evaluation.dry()) return evaluation.note({"kernel: FFT and overlap-add of ", job.points, " points in cache"});
  const auto plan = cached_row_fft(evaluation, {job.fft(1).kind, sizeof(Real), job.points, 1});
  parallel_ranges(team_for(evaluation, job), job.signals() * job.samples, [&](index_t first, index_t last) {
    for (index_t signal = first / job.samples; signal * job.samples < last; ++signal) {
      const index_t from = job.lead + std::max<index_t>(first - signal * job.samples, 0);
      const index_t to = job.lead + std::min(last - signal * job.samples, job.samples);
      job.complex ? restore<Complex<Real>>(job, *plan, signal, from, to) : restore<Real>(job, *plan, signal, from, to);
    }
  });
}

template void analyse_on_host(const Evaluation&, const Job<float>&);
template void analyse_on_host(const Evaluation&, const Job<double>&);
template void synthesise_on_host(const Evaluation&, const Job<float>&);
template void synthesise_on_host(const Evaluation&, const Job<double>&);

}  // namespace weft::detail::spectra
