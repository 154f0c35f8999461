/// @file
/// The GPU's ways through memory: segments that fit no block FFT, and the inverse transform.
#include "core/dense.hpp"
#include "fft/steps.hpp"
#include "spectra/parts.hpp"

namespace weft::detail::spectra {
namespace {

/// A thread takes every `groups`th point of a row, so that it finds the row once.
template <class Real>
struct WeighSegments {
  static constexpr int together = 8;
  WeightedChunk<Real> weighted;
  index_t groups;
  Real* rows;

  WEFT_INLINE void operator()(index_t index) const {
    const Job<Real>& job = weighted.chunk.job;
    const index_t row = index / groups;
    const MemorySource<Complex<Real>> pairs{reinterpret_cast<Complex<Real>*>(rows)};
    const auto place = [&](int k) { return static_cast<int>(index - row * groups + k * groups); };
    Complex<Real> values[together];
    weighted.load(values, row, place(0), static_cast<unsigned>(groups));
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
    double total = chunk.first_unit > 0 ? sums.data[index] : 0;
    for (index_t segment = line - signal * sums.groups; segment < chunk.units; segment += sums.groups) {
      total += power_of(bins.load((signal * chunk.units + segment) * sums.width + k));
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
    const index_t signal = row / chunk.units;
    job.store(job.column(chunk.first_signal + signal, chunk.first_unit + row - signal * chunk.units),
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
  const auto first = Chunk<Real>::first_of(job, false);
  const bool averages = job.function == Function::welch;
  const Temporary weighted(evaluation, Shape<2>{first.rows(), job.points}, job.parts() * sizeof(Real), "segments");
  const Temporary spectra(evaluation, Shape<2>{first.rows(), job.bins}, 2 * sizeof(Real), "their spectra");
  const MemorySource<Complex<Real>> bins{static_cast<Complex<Real>*>(spectra.data)};
  const HeldSums moments = WeightedChunk<Real>::room_for(evaluation, first);
  HeldSums powers(evaluation, {averages ? first.signals : 0, ceil_div(first.units, fan_in), job.bins});
  first.for_each(evaluation, [&](const Chunk<Real>& chunk, bool ends_signals) {
    const index_t rows = chunk.rows();
    const WeighSegments<Real> weigh{WeightedChunk<Real>(evaluation, chunk, moments),
                                    ceil_div<index_t>(job.points, WeighSegments<Real>::together),
                                    static_cast<Real*>(weighted.data)};
    for_each_index(evaluation, "windowing each segment", rows * weigh.groups, weigh);
    run_fft(evaluation, job.fft(2), part_of(spectra, 0, 0, rows), part_of(weighted, 0, 0, rows));
    if (!averages) {
      const StoreBins<Real> store{chunk, bins, rows, job.across() ? 4 : 0};
      return for_each_index(evaluation, "storing bins", store.count(), store);
    }
    powers.rows = chunk.signals;
    const AddPowers<Real> add{chunk, bins, powers};
    for_each_index(evaluation, "adding powers", powers.rows * powers.groups * job.bins, add);
    if (ends_signals) store_means(evaluation, job, powers, chunk.first_signal);
  });
}

template <class Real>
bool average_in_parts(const Evaluation& evaluation, const Job<Real>& job) {
  const std::size_t available = device_properties(evaluation).shared_per_block;
  index_t shortest = job.points;
  for (; !fits_block_fft(shortest, sizeof(Real), available / 2); shortest /= part_count) {
    if (shortest % part_count != 0) return false;
  }
  if (job.function != Function::welch || shortest == job.points) return false;
  const index_t length = job.points / part_count;
  const auto first = Chunk<Real>::first_of(job, !job.complex);
  const Temporary parts(evaluation, Shape<2>{first.rows(), job.points}, 2 * sizeof(Real), "the segments' parts");
  const Temporary means(evaluation, Shape<2>{first.signals, job.points}, sizeof(Real), "the parts' powers");
  const HeldSums moments = WeightedChunk<Real>::room_for(evaluation, first);
  HeldSums powers(evaluation, {first.signals, 1, job.bins});
  first.for_each(evaluation, [&](const Chunk<Real>& chunk, bool ends_signals) {
    const SplitSegments<Real> split{WeightedChunk<Real>(evaluation, chunk, moments), Divider<std::uint64_t>(length),
                                    static_cast<AlignedComplex<Real>*>(parts.data)};
    for_each_index(evaluation, "splitting each segment into parts", chunk.rows() * length, split);
    RawTensor from = parts;
    from.layout = dense_layout(evaluation.function(), Shape<3>{chunk.signals, part_count, chunk.units * length});
    RawTensor to = means;
    to.layout = {Shape<3>{chunk.signals, part_count, length}, Shape<3>{job.points, 1, part_count}};
    average_powers<Real>(evaluation, to, from);
    powers.rows = chunk.signals;
    const JoinParts<Real> join{chunk, static_cast<const Real*>(means.data), powers};
    for_each_index(evaluation, "joining the parts' powers", powers.rows * job.bins, join);
    if (ends_signals) store_means(evaluation, job, powers, chunk.first_signal);
  });
  return true;
}

template <class Real>
void synthesise_on_gpu(const Evaluation& evaluation, const Job<Real>& job, const RawTensor& spectra) {
  FftSpec inverse = job.fft(spectra.layout.rank());
  inverse.scale = 1 / static_cast<double>(job.points);
  const Temporary segments(evaluation, fft_output_shape(inverse, spectra.layout.shape), job.parts() * sizeof(Real),
                           "segments");
  run_fft(evaluation, inverse, segments, spectra);
  job.complex ? overlap_add<Complex<Real>>(evaluation, job, segments.data)
              : overlap_add<Real>(evaluation, job, segments.data);
}

template bool average_in_parts(const Evaluation&, const Job<float>&);
template bool average_in_parts(const Evaluation&, const Job<double>&);
template void analyse_in_chunks(const Evaluation&, const Job<float>&);
template void analyse_in_chunks(const Evaluation&, const Job<double>&);
template void synthesise_on_gpu(const Evaluation&, const Job<float>&, const RawTensor&);
template void synthesise_on_gpu(const Evaluation&, const Job<double>&, const RawTensor&);

}  // namespace weft::detail::spectra
