/// @file
/// The accessors of overlap-save on a GPU, where a thread holds the values of one radix-16 butterfly.
#pragma once

#include "conv/overlap_save_rows.hpp"
#include "kernels/fft/power_of_two.hpp"
#include "signal/gpu_samples.hpp"

namespace weft::detail::convolution {

inline constexpr int butterfly_values = max_fft_radix;

/// Multiplies by the spectrum of the taps.
template <class Real>
struct SpectrumRow {
  const AlignedComplex<Real>* spectrum;

  WEFT_INLINE Complex<Real> operator()(unsigned k, Complex<Real> bin) const {
    const AlignedComplex<Real> factor = spectrum[k];
    return bin * factor.value;
  }
};

/// The accessors of every transform. `marks` has a flag for the whole problem, and then one for each transform, that
/// it needs repair.
template <class Sample, class Out>
struct Job {
  using Rows = BlockRows<Sample, Out>;
  using Real = typename Rows::Real;
  using Value = typename Rows::Value;

  Rows rows;
  bool* marks;

  struct Read {
    const Job& job;
    index_t number;

    template <class Index>
    WEFT_DEVICE void read_all(Complex<Real> (&values)[butterfly_values], index_t first, Index spacing) const {
      const auto step = static_cast<std::make_signed_t<Index>>(spacing);
      const typename Rows::Transform transform = job.rows[number];
      Sample block[butterfly_values];
      Sample next[butterfly_values] = {};
      load_samples<butterfly_values>(block, transform.samples, transform.first_sample + first, step);
      if constexpr (Rows::paired)
        load_samples<butterfly_values>(next, transform.samples, transform.first_sample + first + job.rows.blocks.hop(),
                                       step);
      bool wild = first == 0 && transform.has_wild_taps();
      WEFT_UNROLL
      for (int k = 0; k < butterfly_values; ++k) {
        values[k] = block[k];
        if constexpr (Rows::paired) values[k].im = next[k];
        wild |= is_wild(values[k]);
      }
      if (!wild) return;
      job.marks[0] = job.marks[1 + number] = true;
      WEFT_UNROLL
      for (Complex<Real>& value : values) value = tamed(value);
    }
  };

  struct Multiply : SpectrumRow<Real> {
    WEFT_INLINE Multiply(const Job& job, index_t number) : SpectrumRow<Real>{hoisted(job.rows[number].spectrum)} {}
  };

  /// `Index` holds any offset within a block.
  template <class Index>
  struct Write {
    using Position = std::make_unsigned_t<Index>;

    Out* out[2];
    Index stride;
    Position overlap;
    Position counts[2];

    WEFT_INLINE Write(const Job& job, index_t number)
        : stride(static_cast<Index>(job.rows.out_stride)), overlap(static_cast<Position>(job.rows.blocks.overlap)) {
      const typename Rows::Transform transform = job.rows[number];
      const index_t hop = job.rows.blocks.hop();
      out[0] = hoisted(transform.out);
      out[1] = hoisted(transform.out + hop * job.rows.out_stride);
      counts[0] = static_cast<Position>(lesser(transform.outputs, hop));
      counts[1] = static_cast<Position>(transform.outputs - counts[0]);
    }

    WEFT_INLINE void operator()(Position n, Complex<Real> value) const {
      const Position index = n - overlap;
      const Index offset = static_cast<Index>(index) * stride;
      if constexpr (Rows::paired) {
        if (index < counts[0]) out[0][offset] = value.re;
        if (index < counts[1]) out[1][offset] = value.im;
      } else if (index < counts[0]) {
        MemorySource<Out>{out[0]}.store(offset, value);
      }
    }
  };

  template <class Accessor>
  struct Each {
    const Job& job;

    WEFT_INLINE Accessor row(index_t number) const { return {job, number}; }
  };
};

}  // namespace weft::detail::convolution
