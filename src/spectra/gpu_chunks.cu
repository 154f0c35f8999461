/// @file
/// The GPU's ways through memory: segments that fit no block FFT, and the inverse transform.
#include "fft/steps.hpp"
#include "spectra/sums.hpp"

namespace weft::detail::spectra {
namespace {

/// Enough to hide the launches, and the bound on memory unless one segment is longer.
constexpr index_t chunk_points = 1 << 24;

/// Some segments of some signals, numbered as rows.
template <class Real>
struct Chunk {
  Job<Real> job;
  index_t first_signal;
  index_t first_segment;
  index_t segments;

  WEFT_INLINE Frame<Real> frame(index_t row) const {
    return job.frame(job.signal_at(first_signal + row / segments), first_segment + row % segments);
  }
};

template <class Real>
struct SumMoments {
  Chunk<Real> chunk;
  PartialSums sums;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t row = index / sums.groups;
    const auto group = static_cast<int>(index - row * sums.groups);
    const auto moments = chunk.job.moments(chunk.frame(row), group, static_cast<int>(sums.groups));
    double* const to = sums.at(row, group);
    to[0] = moments.sum.re, to[1] = moments.sum.im, to[2] = moments.tilt.re, to[3] = moments.tilt.im;
  }
};

/// A thread takes every `groups`th point of a row, so that it finds the row once.
template <class Real>
struct WeighSegments {
  static constexpr int together = 8;
  Chunk<Real> chunk;
  PartialSums sums;  ///< Folded into their first group.
  index_t groups;
  Real* rows;

  WEFT_INLINE void operator()(index_t index) const {
    const Job<Real>& job = chunk.job;
    const index_t row = index / groups;
    const Frame<Real> frame = chunk.frame(row);
    Trend<Complex<Real>> trend{};
    if (job.detrend != Detrend::none) {
      const auto* const totals = reinterpret_cast<const cf64*>(sums.at(row, 0));
      const Moments<Complex<Real>> moments{Complex<Real>(totals[0]), Complex<Real>(totals[1])};
      trend = job.trend(moments);
    }
    const MemorySource<Complex<Real>> pairs{reinterpret_cast<Complex<Real>*>(rows)};
    const auto place = [&](int k) { return static_cast<int>(index - row * groups + k * groups); };
    Complex<Real> values[together];
    WEFT_UNROLL
    for (int k = 0; k < together; ++k) {
      const int n = lesser(place(k), static_cast<int>(job.points) - 1);
      values[k] = (frame[n] - trend.at(job.place(n))) * job.window[n];
    }
    WEFT_UNROLL
    for (int k = 0; k < together; ++k) {
      if (place(k) >= job.points) continue;
      if (job.complex) {
        pairs.store(row * job.points + place(k), values[k]);
      } else {
        rows[row * job.points + place(k)] = values[k].re;
      }
    }
  }
};

template <class Real>
struct AddPowers {
  Chunk<Real> chunk;
  MemorySource<Complex<Real>> bins;
  PartialSums sums;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t line = index / sums.width;
    const index_t k = index - line * sums.width;
    const index_t signal = line / sums.groups;
    double total = chunk.first_segment > 0 ? sums.data[index] : 0;
    for (index_t segment = line - signal * sums.groups; segment < chunk.segments; segment += sums.groups) {
      total += power_of(bins.load((signal * chunk.segments + segment) * sums.width + k));
    }
    sums.data[index] = total;
  }
};

/// Neighbouring threads take `1 << row_bits` rows of a few bins, so that reads and writes both fill their transactions.
template <class Real>
struct StoreBins {
  Chunk<Real> chunk;
  MemorySource<Complex<Real>> bins;
  index_t rows;
  int row_bits;

  index_t count() const { return ceil_div(rows, index_t{1} << row_bits) * chunk.job.bins << row_bits; }

  WEFT_INLINE void operator()(index_t index) const {
    const Job<Real>& job = chunk.job;
    const index_t band = (index >> row_bits) / job.bins;
    const index_t k = (index >> row_bits) - band * job.bins;
    const index_t row = (band << row_bits) + (index & ((1 << row_bits) - 1));
    if (row >= rows) return;
    const index_t signal = row / chunk.segments;
    job.store(job.column(chunk.first_signal + signal, chunk.first_segment + row - signal * chunk.segments),
              static_cast<unsigned>(k), bins.load(row * job.bins + k));
  }
};

/// A thread takes the same place in several hops, which share their weights.
template <class T>
struct OverlapAdd {
  using Real = real_t<T>;
  static constexpr int together = 8;
  Job<Real> job;
  MemorySource<T> segments;
  Divider<std::uint64_t> per_hop;
  Divider<std::uint64_t> runs;  ///< Of hops in one signal.

  WEFT_INLINE void operator()(index_t index) const {
    const auto run = static_cast<index_t>(per_hop.quotient(index));
    const index_t place = index - run * job.hop;
    const auto signal = static_cast<index_t>(runs.quotient(run));
    const index_t first_hop = (run - signal * static_cast<index_t>(runs.divisor)) * together;
    T sums[together] = {};
    Real weights[together] = {};
    const index_t skipped = greater<index_t>(first_hop - job.segments + 1, 0);
    index_t segment = first_hop - skipped;
    for (index_t n = place + skipped * job.hop; n < job.length && segment > -together; n += job.hop, --segment) {
      const Real weight = job.window[n];
      const index_t offset = (signal * job.segments + segment) * job.points + n;
      const auto from = static_cast<int>(greater<index_t>(-segment, 0));
      const auto to = static_cast<int>(lesser<index_t>(job.segments - segment, together));
      WEFT_UNROLL
      for (int k = 0; k < together; ++k) {
        const bool exists = k >= from && k < to;
        sums[k] += (exists ? segments.load(offset + k * job.points) : T{}) * weight;
        weights[k] += exists ? weight * weight : 0;
      }
    }
    Real* const row = job.signal_at(signal);
    WEFT_UNROLL
    for (int k = 0; k < together; ++k) {
      const index_t sample = (first_hop + k) * job.hop + place - job.lead;
      if (sample < 0 || sample >= job.samples) continue;
      const MemorySource<T> out{reinterpret_cast<T*>(row + sample * job.sample_stride)};
      out.store(0, job.restored(sums[k], weights[k]));
    }
  }
};

template <class T>
void overlap_add(const Evaluation& evaluation, const Job<real_t<T>>& job, void* segments) {
  const index_t runs = ceil_div(job.lead + job.samples, OverlapAdd<T>::together * job.hop);
  const OverlapAdd<T> add{
      job, {static_cast<T*>(segments)}, Divider<std::uint64_t>(job.hop), Divider<std::uint64_t>(runs)};
  for_each_index(evaluation, "overlap-add", job.signals() * runs * job.hop, add);
}

}  // namespace

template <class Real>
void analyse_in_chunks(const Evaluation& evaluation, const Job<Real>& job) {
  const index_t most_rows = greater<index_t>(chunk_points / job.points, 1);
  const index_t segments = lesser(job.segments, most_rows);
  const index_t signals = lesser(job.signals(), most_rows / segments);
  const bool averages = job.function == Function::welch;
  const bool detrends = job.detrend != Detrend::none;
  FftSteps memory(evaluation);
  const RawTensor weighted =
      memory.temporary(Shape<2>{signals * segments, job.points}, job.parts() * sizeof(Real), "segments");
  const RawTensor spectra = memory.temporary(Shape<2>{signals * segments, job.bins}, 2 * sizeof(Real), "their spectra");
  const MemorySource<Complex<Real>> bins{static_cast<Complex<Real>*>(spectra.data)};
  HeldSums moments(evaluation, {detrends ? signals * segments : 0, ceil_div(job.length, fan_in), 4});
  HeldSums powers(evaluation, {averages ? signals : 0, ceil_div(segments, fan_in), job.bins});

  // `explain` shows one chunk.
  for (index_t signal = 0; signal < (evaluation.dry() ? 1 : job.signals()); signal += signals) {
    powers.rows = lesser(signals, job.signals() - signal);
    for (index_t segment = 0; segment < (evaluation.dry() ? 1 : job.segments); segment += segments) {
      const Chunk<Real> chunk{job, signal, segment, lesser(segments, job.segments - segment)};
      const index_t rows = moments.rows = powers.rows * chunk.segments;
      if (detrends) {
        const SumMoments<Real> sum{chunk, moments};
        for_each_index(evaluation, "summing each segment", rows * moments.groups, sum);
        fold_groups(evaluation, moments, 1);
      }
      const WeighSegments<Real> weigh{chunk, moments, ceil_div<index_t>(job.points, WeighSegments<Real>::together),
                                      static_cast<Real*>(weighted.data)};
      for_each_index(evaluation, "windowing each segment", rows * weigh.groups, weigh);
      run_fft(evaluation, job.fft(2), part_of(spectra, 0, 0, rows), part_of(weighted, 0, 0, rows));
      if (averages) {
        const AddPowers<Real> add{chunk, bins, powers};
        for_each_index(evaluation, "adding powers", powers.rows * powers.groups * job.bins, add);
      } else {
        const StoreBins<Real> store{chunk, bins, rows, job.across() ? 4 : 0};
        for_each_index(evaluation, "storing bins", store.count(), store);
      }
    }
    if (averages) store_means(evaluation, job, powers, signal);
  }
}

template <class Real>
void synthesise_on_gpu(const Evaluation& evaluation, const Job<Real>& job, const RawTensor& spectra) {
  FftSpec inverse = job.fft(spectra.layout.rank());
  inverse.scale = 1 / static_cast<double>(job.points);
  FftSteps memory(evaluation);
  const RawTensor segments =
      memory.temporary(fft_output_shape(inverse, spectra.layout.shape), job.parts() * sizeof(Real), "segments");
  run_fft(evaluation, inverse, segments, spectra);
  job.complex ? overlap_add<Complex<Real>>(evaluation, job, segments.data)
              : overlap_add<Real>(evaluation, job, segments.data);
}

template void analyse_in_chunks(const Evaluation&, const Job<float>&);
template void analyse_in_chunks(const Evaluation&, const Job<double>&);
template void synthesise_on_gpu(const Evaluation&, const Job<float>&, const RawTensor&);
template void synthesise_on_gpu(const Evaluation&, const Job<double>&, const RawTensor&);

}  // namespace weft::detail::spectra
