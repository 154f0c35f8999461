/// @file
/// A DFT of any length by one block of threads, in shared memory, by Bluestein's method.
///
/// With `n k = (n^2 + k^2 - (k - n)^2) / 2`, a transform is a convolution with a chirp. Padded to a power of two, that
/// is one round trip. The reader and the writer are as for `block_fft`, except that the writer has no `finish`.
#pragma once

#include "kernels/fft/chirp_plan.hpp"
#include "kernels/fft/power_of_two.hpp"

namespace weft::detail {

/// One row's input times the chirp, and then zeros.
template <class Real, class Read>
struct ChirpRead {
  Read read;
  const AlignedComplex<Real>* chirp;
  unsigned length;

  WEFT_INLINE Complex<Real> operator()(unsigned n) const {
    // Padding is read too, and then dropped: a branch would make each load wait for the one before.
    const unsigned index = lesser(n, length - 1);
    const Complex<Real> value = read(index) * AlignedComplex<Real>(chirp[index]).value;
    return {n < length ? value.re : 0, n < length ? value.im : 0};
  }
};

template <class Real, class Write>
struct ChirpWrite {
  Write write;
  const AlignedComplex<Real>* chirp;
  unsigned length;

  WEFT_INLINE Complex<Real> finish(unsigned k, Complex<Real> value) const {
    return value * AlignedComplex<Real>(chirp[lesser(k, length - 1)]).value;
  }

  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const {
    if (k < length) write(k, value);
  }
};

/// A reader or a writer, each of whose rows is wrapped in a `Row`.
template <class Real, template <class, class> class Row, class Accessor>
struct ChirpRows {
  const ChirpFft& plan;
  const Accessor& accessor;

  WEFT_INLINE Row<Real, decltype(accessor.row(0))> row(index_t number) const {
    return {accessor.row(number), static_cast<const AlignedComplex<Real>*>(plan.chirp),
            static_cast<unsigned>(plan.length)};
  }
};

template <class Real>
struct ChirpSpectrum {
  const AlignedComplex<Real>* bins;

  WEFT_INLINE ChirpSpectrum row(index_t /*number*/) const { return *this; }

  WEFT_INLINE Complex<Real> operator()(unsigned k, Complex<Real> bin) const {
    return bin * AlignedComplex<Real>(bins[k]).value;
  }
};

/// Transforms the rows of `passes`, which are for `plan.inner`. A second call needs no barrier before it.
template <class Real, class Block, class Reader, class Writer>
WEFT_INLINE void chirp_fft(const ChirpFft& plan, const PowerOfTwoPasses<Real, Block>& passes, const Reader& reader,
                           const Writer& writer) {
  const ChirpRows<Real, ChirpRead, Reader> padded{plan, reader};
  const ChirpSpectrum<Real> spectrum{static_cast<const AlignedComplex<Real>*>(plan.spectrum)};
  const ChirpRows<Real, ChirpWrite, Writer> cropped{plan, writer};
  passes.template round_trip<max_fft_radix / 2>(1, padded, spectrum, cropped);
}

#if WEFT_GPU_COMPILER

template <class Real, class Reader, class Writer>
WEFT_KERNEL(max_block_fft_threads(sizeof(Real)))
chirp_kernel(const BlockFftArguments<ChirpFft, Reader, Writer> a) {
  chirp_fft(a.plan, power_of_two_passes<Real>(a.plan.inner, a.rows), a.reader, a.writer);
}

/// Queues the transform of `row_count` rows from `reader` to `writer`.
template <class Real, class Reader, class Writer>
void launch_chirp_fft(const Evaluation& evaluation, const ChirpFft& plan, index_t row_count, const Reader& reader,
                      const Writer& writer) {
  for_each_launch(row_count, [&](RowRange rows) {
    const BlockFftArguments<ChirpFft, Reader, Writer> arguments{plan, rows, reader, writer};
    launch(evaluation, chirp_kernel<Real, Reader, Writer>, plan.inner.grid(rows.count(), sizeof(Real)), arguments);
  });
}

#endif

}  // namespace weft::detail
