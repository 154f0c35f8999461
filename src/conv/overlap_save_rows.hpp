/// @file
/// What overlap-save's kernels read and write, and how they keep a NaN or an infinity to the outputs that it belongs
/// in.
///
/// A transform would spread such a sample over its whole block, as it would one so large that sums overflow. So these
/// wild values are read as zero, and `repair` then adds their terms directly.
#pragma once

#include "conv/overlap_save.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/math/real.hpp"

namespace weft::detail::convolution {

/// The limit leaves room for a transform of 2^32 points.
template <class Real>
WEFT_INLINE bool is_wild(Real x) {
  constexpr auto limit = static_cast<Real>(sizeof(Real) == sizeof(float) ? 0x1p90 : 0x1p986);
  return !(math::abs(x) < limit);
}

template <class Real>
WEFT_INLINE bool is_wild(Complex<Real> z) {
  return (int{is_wild(z.re)} | int{is_wild(z.im)}) != 0;
}

template <class Real>
WEFT_INLINE Real tamed(Real x) {
  return is_wild(x) ? 0 : x;
}

template <class Real>
WEFT_INLINE Complex<Real> tamed(Complex<Real> z) {
  return {tamed(z.re), tamed(z.im)};
}

/// Whether no further term could change a sum.
template <class Real>
WEFT_INLINE bool is_settled(Real sum) {
  return math::isnan(sum);
}

template <class Real>
WEFT_INLINE bool is_settled(Complex<Real> sum) {
  return math::isnan(sum.re) && math::isnan(sum.im);
}

/// The rows of a problem, for transforming them. The taps are seen only through their spectrum.
template <class Sample, class Out>
struct BlockRows {
  using Real = real_t<Out>;
  using Value = AlignedComplex<Real>;
  static constexpr bool paired = !is_complex<Out>;

  /// One transform's place in its row.
  struct Transform {
    Samples<Sample> samples;
    const Value* spectrum;
    Out* out;  ///< Its first output.
    index_t first_sample;
    index_t outputs;

    /// Whether a tap is wild, which spoils every output.
    WEFT_INLINE bool has_wild_taps() const { return is_wild(spectrum->value); }
  };

  Blocks blocks;
  Divider<std::uint64_t> transforms;
  FilterRows<Sample> rows;
  const Value* spectra;
  Out* out;
  index_t out_stride;

  BlockRows(const Problem& problem, const Blocks& cut, const RawTensor& spectra_of_taps)
      : blocks(cut),
        transforms(cut.transforms),
        rows(problem.signal, {&problem.out.layout}, {&spectra_of_taps.layout}),
        spectra(reinterpret_cast<const Value*>(spectra_of_taps.first())),
        out(reinterpret_cast<Out*>(problem.out.first())),
        out_stride(problem.out.layout.strides[problem.last_axis()]) {}

  WEFT_INLINE index_t count() const { return rows.count() * blocks.transforms; }
  WEFT_INLINE index_t row_of(index_t number) const { return static_cast<index_t>(transforms.quotient(number)); }

  WEFT_INLINE Transform operator[](index_t number) const {
    const index_t row_number = row_of(number);
    const index_t transform = number - row_number * blocks.transforms;
    const auto row = rows[row_number];
    const index_t first = blocks.first_output(transform);
    return {row.samples, spectra + row.taps, out + (row.out + first * out_stride), blocks.first_sample(transform),
            blocks.end_output(transform) - first};
  }
};

/// Corrects the outputs of the transforms that met a wild value.
template <class Sample, class Tap>
class Repair {
 public:
  using Out = product_t<Sample, Tap>;
  using Rows = BlockRows<Sample, Out>;

  Repair(const Problem& problem, const Rows& rows)
      : rows_(rows),
        tap_rows_(problem.signal, {&problem.out.layout}, {&problem.taps.layout}),
        taps_(reinterpret_cast<const Tap*>(problem.taps.first())),
        tap_stride_(problem.taps.layout.strides[problem.last_axis()]),
        tap_count_(problem.tap_count()) {}

  /// The outputs `[from, to)` of one transform, as far as it has them.
  WEFT_FN void operator()(index_t number, index_t from, index_t to) const {
    const typename Rows::Transform transform = rows_[number];
    const Tap* const taps = taps_ + tap_rows_[rows_.row_of(number)].taps;
    const index_t start = transform.first_sample + rows_.blocks.overlap;
    const Run run{transform.samples, taps, transform.out + from * rows_.out_stride, start + from,
                  lesser(to, transform.outputs) - from};
    if (run.count > 0) transform.has_wild_taps() ? sum_directly(run) : add_wild_terms(run);
  }

 private:
  struct Run {
    Samples<Sample> samples;
    const Tap* taps;
    Out* out;
    index_t first;  ///< The sample that meets tap 0 in the first output.
    index_t count;
  };

  WEFT_INLINE index_t oldest_sample(const Run& run, index_t i) const {
    return greater(run.first + i - tap_count_ + 1, -run.samples.history_length);
  }

  WEFT_INLINE index_t newest_sample(const Run& run, index_t i) const {
    return lesser(run.first + i, run.samples.length - 1);
  }

  WEFT_INLINE Tap tap_for(const Run& run, index_t i, index_t sample) const {
    return run.taps[(run.first + i - sample) * tap_stride_];
  }

  /// Follows the oldest and the newest wild sample in the window, so that a lone one, or a stretch of NaNs, costs one
  /// term an output.
  WEFT_INLINE void add_wild_terms(const Run& run) const {
    index_t oldest = oldest_sample(run, 0);
    index_t newest = oldest - 1;
    for (index_t i = 0, next = oldest; i < run.count; ++i) {
      for (; next <= newest_sample(run, i); ++next) newest = is_wild(run.samples[next]) ? next : newest;
      oldest = greater(oldest, oldest_sample(run, i));
      if (newest < oldest) continue;
      while (!is_wild(run.samples[oldest])) ++oldest;
      Out sum = run.out[i * rows_.out_stride];
      for (index_t n = oldest; n <= newest && !is_settled(sum); ++n) {
        const Sample sample = run.samples[n];
        sum += tap_for(run, i, n) * (sample - tamed(sample));
      }
      run.out[i * rows_.out_stride] = sum;
    }
  }

  /// A NaN among the taps settles each output that it is a term of.
  WEFT_INLINE void sum_directly(const Run& run) const {
    index_t wild = 0;
    while (wild + 1 < tap_count_ && !is_settled(run.taps[wild * tap_stride_] * Sample(1))) ++wild;
    for (index_t i = 0; i < run.count; ++i) {
      const index_t oldest = oldest_sample(run, i);
      const index_t newest = newest_sample(run, i);
      const index_t met = run.first + i - wild;
      const Out term = met >= oldest && met <= newest ? tap_for(run, i, met) * run.samples[met] : Out(0);
      Out sum = is_settled(term) ? term : Out(0);
      for (index_t n = oldest; n <= newest && !is_settled(sum); ++n) sum += tap_for(run, i, n) * run.samples[n];
      run.out[i * rows_.out_stride] = sum;
    }
  }

  Rows rows_;
  FilterRows<Sample> tap_rows_;
  const Tap* taps_;
  index_t tap_stride_;
  index_t tap_count_;
};

}  // namespace weft::detail::convolution
