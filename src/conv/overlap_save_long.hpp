/// @file
/// Overlap-save on a GPU for transforms that do not fit on chip, in three passes over memory.
///
/// The first kernel reads the samples and does a radix-16 pass, which leaves 16 independent parts. Part p holds the
/// bins `p + 16 k`. The second takes each part on a round trip, and the third undoes the first and writes the outputs.
#pragma once

#include "conv/overlap_save_job.hpp"
#include "kernels/fft/problem.hpp"
#include "kernels/math/phasor.hpp"

namespace weft::detail::convolution {

static_assert(butterfly_values == 1 << part_bits);

inline constexpr int long_block_threads = 256;

/// The most memory that transforms take at a time. Groups that fit the cache lose as much to launches as they gain.
inline constexpr index_t long_group_bytes = index_t{1} << 28;

/// A group of transforms in memory, as rows that are their parts.
template <class Real>
struct Parts {
  using Value = AlignedComplex<Real>;

  Value* values;
  const Value** spectra;  ///< One for each transform, which the first kernel fills in.
  index_t transforms;
  int bits;  ///< Of a part's length.

  struct Row {
    Value* values;

    WEFT_INLINE Complex<Real> operator()(unsigned n) const { return Value(values[n]).value; }
    WEFT_INLINE void operator()(unsigned n, Complex<Real> value) const { values[n] = {value}; }
  };

  struct Spectra {
    const Parts& parts;

    WEFT_INLINE SpectrumRow<Real> row(index_t part) const {
      return {hoisted(parts.spectra[part >> part_bits] + ((part & (butterfly_values - 1)) << parts.bits))};
    }
  };

  WEFT_INLINE index_t count() const { return transforms << part_bits; }
  WEFT_INLINE index_t length() const { return index_t{1} << bits; }
  WEFT_INLINE Row row(index_t part) const { return {hoisted(values + (part << bits))}; }

  /// A thread takes one column: the same place in each part of a transform.
  Grid columns() const { return {ceil_div<index_t>(transforms << bits, long_block_threads), long_block_threads}; }
};

template <class Real>
struct Column {
  Parts<Real> parts;
  index_t transform;
  index_t place;

  explicit WEFT_DEVICE Column(const Parts<Real>& group) : parts(group) {
    const index_t thread = index_t{blockIdx.x} * long_block_threads + threadIdx.x;
    transform = thread >> parts.bits;
    place = thread & (parts.length() - 1);
  }

  WEFT_DEVICE bool exists() const { return transform < parts.transforms; }
  WEFT_DEVICE index_t part(int p) const { return (transform << part_bits) + p; }
  WEFT_DEVICE AlignedComplex<Real>& operator[](int p) const { return parts.values[(part(p) << parts.bits) + place]; }

  WEFT_DEVICE Complex<Real> twiddle(int p) const {
    const Real turns =
        static_cast<Real>(place) * (-1 / static_cast<Real>(parts.length() << part_bits)) * static_cast<Real>(p);
    return phasor_of_turns(turns - math::nearest_whole(turns));
  }
};

template <class Job>
struct LongGroup {
  Job job;
  index_t first_transform;
  Parts<typename Job::Real> parts;
};

template <class Job>
WEFT_KERNEL(long_block_threads)
split_kernel(const LongGroup<Job> a) {
  const Column<typename Job::Real> column(a.parts);
  if (!column.exists()) return;
  const typename Job::Read read{a.job, a.first_transform + column.transform};
  if (column.place == 0) a.parts.spectra[column.transform] = a.job.rows[read.number].spectrum;
  Complex<typename Job::Real> values[butterfly_values];
  read.read_all(values, column.place, a.parts.length());
  butterfly<butterfly_values>(values);
  WEFT_UNROLL
  for (int p = 0; p < butterfly_values; ++p) column[p] = {values[p] * column.twiddle(p)};
}

/// The inverse is the forward transform between two conjugations.
template <class Job>
WEFT_KERNEL(long_block_threads)
join_kernel(const LongGroup<Job> a) {
  using Pair = Complex<typename Job::Real>;
  const Column<typename Job::Real> column(a.parts);
  if (!column.exists()) return;
  Pair values[butterfly_values];
  WEFT_UNROLL
  for (int p = 0; p < butterfly_values; ++p) {
    const typename Job::Value stored = column[p];
    values[p] = Pair(stored.value.re, -stored.value.im) * column.twiddle(p);
  }
  butterfly<butterfly_values>(values);
  const typename Job::template Write<index_t> write(a.job, a.first_transform + column.transform);
  WEFT_UNROLL
  for (int n = 0; n < butterfly_values; ++n)
    write(column.place + n * a.parts.length(), Pair(values[n].re, -values[n].im));
}

template <class Real>
struct PartTrips {
  Parts<Real> parts;
  PowerOfTwoFft plan;
};

template <class Real>
WEFT_KERNEL(max_block_fft_threads(sizeof(Real)))
part_trip_kernel(const PartTrips<Real> a) {
  const typename Parts<Real>::Spectra spectra{a.parts};
  power_of_two_passes<Real>(a.plan, {0, a.parts.count()}).round_trip(1, a.parts, spectra, a.parts);
}

template <class Real>
WEFT_KERNEL(long_block_threads)
part_product_kernel(const Parts<Real> parts) {
  const Column<Real> column(parts);
  if (!column.exists()) return;
  const AlignedComplex<Real>* const spectrum = parts.spectra[column.transform] + column.place;
  Complex<Real> products[butterfly_values];
  WEFT_UNROLL
  for (int p = 0; p < butterfly_values; ++p) {
    products[p] = SpectrumRow<Real>{spectrum + p * parts.length()}(0, AlignedComplex<Real>(column[p]).value);
  }
  WEFT_UNROLL
  for (int p = 0; p < butterfly_values; ++p) column[p] = {products[p]};
}

/// Parts that are still too long for the chip take a pass for each step.
template <class Real>
void run_part_trips(const Evaluation& evaluation, const Parts<Real>& parts, Buffer* buffer, bool on_chip) {
  if (on_chip) {
    const PreparedPowerOfTwoFft prepared = prepare_power_of_two_fft(evaluation, parts.length(), sizeof(Real));
    evaluation.note(Message{"kernel: block FFT of the parts, there and back"});
    const PartTrips<Real> arguments{parts, prepared.plan};
    return launch(evaluation, part_trip_kernel<Real>, prepared.plan.grid(parts.count(), sizeof(Real)), arguments);
  }
  const Shape<2> shape{parts.count(), parts.length()};
  const RawTensor rows{parts.values, 2 * sizeof(Real), dense_layout(evaluation.function(), shape), buffer};
  FftSpec spec{FftKind::forward, sizeof(Real), Shape<1>{1}, Shape<1>{parts.length()}};
  run_fft(evaluation, spec, rows, rows);
  evaluation.note(Message{"kernel: the parts times the spectrum of the taps"});
  launch(evaluation, part_product_kernel<Real>, parts.columns(), parts);
  spec.kind = FftKind::inverse;
  run_fft(evaluation, spec, rows, rows);
}

template <class Job>
void run_off_chip(const Evaluation& evaluation, const Job& job, bool parts_on_chip) {
  using Value = typename Job::Value;
  const index_t length = job.rows.blocks.length;
  const index_t group = lesser(greater<index_t>(long_group_bytes / sizeof(Value) / length, 1), job.rows.count());
  const Handle<Buffer> values = evaluation.temporary(Shape<2>{group, length}, sizeof(Value), "overlap-save's blocks");
  const Handle<Buffer> spectra = evaluation.temporary(Shape<1>{group}, sizeof(Value*), "the blocks' taps");
  // An explanation shows one group.
  for (index_t first = 0; first < (evaluation.dry() ? 1 : job.rows.count()); first += group) {
    const Parts<typename Job::Real> parts{static_cast<Value*>(values->data()),
                                          static_cast<const Value**>(spectra->data()),
                                          lesser(group, job.rows.count() - first), __builtin_ctzll(length) - part_bits};
    const LongGroup<Job> arguments{job, first, parts};
    evaluation.note(Message{"kernel: overlap-save, splitting blocks of ", length, " into parts"});
    launch(evaluation, split_kernel<Job>, parts.columns(), arguments);
    run_part_trips(evaluation, parts, values.get(), parts_on_chip);
    evaluation.note(Message{"kernel: overlap-save, joining the parts"});
    launch(evaluation, join_kernel<Job>, parts.columns(), arguments);
  }
}

}  // namespace weft::detail::convolution
