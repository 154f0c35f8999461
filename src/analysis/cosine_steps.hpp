/// @file
/// What comes before and after the Fourier transform inside a cosine transform. All steps but the last are for
/// `run_in_rows`.
#pragma once

#include "dsl/generators.hpp"
#include "kernels/core/divider.hpp"
#include "kernels/host/isa.hpp"
#include "kernels/math/phasor.hpp"

namespace weft::detail::analysis {

/// The rows on the two sides of a step.
template <class Real, class To, class From>
struct CosineRows {
  static constexpr Real root_two = static_cast<Real>(1.41421356237309504880);
  To* to;
  index_t to_pitch;
  const From* from;
  index_t from_pitch;
  index_t n;       ///< The cosine transform's length.
  Real radians;    ///< pi / 2n
  Real scale;      ///< For the steps that have twiddles, and for `RealParts`.
  Real end_scale;  ///< A further factor for the elements that an orthonormal transform weights.

  WEFT_INLINE To* out(index_t row) const { return to + row * to_pitch; }
  WEFT_INLINE const From* in(index_t row) const { return from + row * from_pitch; }

  /// Part by part, since GCC does not vectorise the copy of a struct.
  WEFT_INLINE Complex<Real> bin(index_t row, index_t k) const { return {in(row)[k].re, in(row)[k].im}; }

  /// exp(j pi (k + offset) / 2n), for k from 0 to n / 2.
  WEFT_INLINE Complex<Real> twiddle(index_t k, Real offset = 0) const {
    return phasor_near_zero(
               ((sizeof(Real) == 4 ? static_cast<Real>(static_cast<std::int32_t>(k)) : index_as<Real>(k)) + offset) *
               radians) *
           scale;
  }

  WEFT_INLINE Complex<Real> inverse_twiddle(index_t k, Real offset = 0) const {
    const Complex<Real> w = twiddle(k, offset);
    return {w.re, -w.im};
  }
};

/// Type 1 is the real part of the transform of `a b c d c b`.
template <class Real>
struct Mirror : CosineRows<Real, Real, Real> {
  static constexpr const char* name = "mirror rows";

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    this->out(row)[i + 1] = this->out(row)[2 * this->n - 3 - i] = this->in(row)[i + 1];
  }

  WEFT_INLINE void ends(index_t row) const {
    this->out(row)[0] = this->in(row)[0] * this->end_scale;
    this->out(row)[this->n - 1] = this->in(row)[this->n - 1] * this->end_scale;
  }
};

template <class Real>
struct RealParts : CosineRows<Real, Real, Complex<Real>> {
  static constexpr const char* name = "real parts of spectra";

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    this->out(row)[i + 1] = this->in(row)[i + 1].re * this->scale;
  }

  WEFT_INLINE void ends(index_t row) const {
    this->out(row)[0] = this->in(row)[0].re * (this->scale / this->end_scale);
    this->out(row)[this->n - 1] = this->in(row)[this->n - 1].re * (this->scale / this->end_scale);
  }
};

/// Makhoul's order, `a b c d e` to `a c e d b`. For type 4 of odd length, it also shifts the spectrum by half the rate.
template <class Real>
struct Fold : CosineRows<Real, Real, Real> {
  static constexpr const char* name = "fold even and odd samples";
  int alternates;  ///< 1 for type 4, and otherwise 0.

  WEFT_INLINE Real sign(index_t i) const {
    using Word = WordOf<Real>;
    return bit_cast<Real>(bit_cast<Word>(Real{1}) | static_cast<Word>(i & alternates) << (8 * sizeof(Real) - 1));
  }

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    const Real even = this->in(row)[2 * i];
    const Real odd = this->in(row)[2 * i + 1];
    this->out(row)[i] = even * sign(i);
    this->out(row)[this->n - 1 - i] = odd * sign(i + 1);
  }

  WEFT_INLINE void ends(index_t row) const {
    if (this->n % 2 == 1) this->out(row)[this->n / 2] = this->in(row)[this->n - 1] * sign(this->n / 2);
  }
};

template <class Real>
struct Unfold : CosineRows<Real, Real, Real> {
  static constexpr const char* name = "unfold even and odd samples";

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    const Real even = this->in(row)[i];
    const Real odd = this->in(row)[this->n - 1 - i];
    this->out(row)[2 * i] = even;
    this->out(row)[2 * i + 1] = odd;
  }

  WEFT_INLINE void ends(index_t row) const {
    if (this->n % 2 == 1) this->out(row)[this->n - 1] = this->in(row)[this->n / 2];
  }
};

/// Each bin of a folded row holds two coefficients of type 2.
template <class Real>
struct FinishType2 : CosineRows<Real, Real, Complex<Real>> {
  static constexpr const char* name = "bins to cosine coefficients";

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    const Complex<Real> w = this->twiddle(i + 1) * 2;
    const Complex<Real> z = this->bin(row, i + 1);
    this->out(row)[i + 1] = z.re * w.re + z.im * w.im;
    this->out(row)[this->n - 1 - i] = z.re * w.im - z.im * w.re;
  }

  WEFT_INLINE void ends(index_t row) const {
    const index_t half = this->n / 2;
    this->out(row)[0] = this->in(row)[0].re * (2 * this->scale / this->end_scale);
    if (this->n % 2 == 0) this->out(row)[half] = this->in(row)[half].re * (this->root_two * this->scale);
  }
};

template <class Real>
struct StartType3 : CosineRows<Real, Complex<Real>, Real> {
  static constexpr const char* name = "cosine coefficients to bins";

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    const Complex<Real> z(this->in(row)[i + 1], -this->in(row)[this->n - 1 - i]);
    const Complex<Real> bin = z * this->twiddle(i + 1);
    this->out(row)[i + 1].re = bin.re;
    this->out(row)[i + 1].im = bin.im;
  }

  WEFT_INLINE void ends(index_t row) const {
    const index_t half = this->n / 2;
    this->out(row)[0] = this->in(row)[0] * (this->scale * this->end_scale);
    if (this->n % 2 == 0) this->out(row)[half] = this->in(row)[half] * (this->root_two * this->scale);
  }
};

template <class Real>
struct FinishOddType4 : CosineRows<Real, Real, Complex<Real>> {
  static constexpr const char* name = "bins to cosine coefficients";

  WEFT_INLINE void operator()(index_t row, index_t i) const {
    const Complex<Real> z = this->bin(row, i + 1) * this->inverse_twiddle(i + 1) * this->root_two;
    this->out(row)[this->n / 2 + 1 + i] = z.re + z.im;
    this->out(row)[this->n / 2 - 1 - i] = z.re - z.im;
  }

  WEFT_INLINE void ends(index_t row) const {
    this->out(row)[this->n / 2] = this->in(row)[0].re * (this->root_two * this->scale);
  }
};

inline constexpr int type4_run_on_host = 256;

/// Type 4 of even length is a complex transform of half the length, between two passes of this step:
///
///     before:  z[m] = (x[2m] + j x[n-1-2m]) exp(-j pi (2m + 1/4) / 2n)
///     after:   y[2m] - j y[n-1-2m] = 2 Z[m] exp(-j pi (2m + 1/4) / 2n)
///
/// It takes m with its mirror image, so that it reads and writes neighbours. Complex rows are seen as reals. An index
/// is a run of such pairs, whose images turn round in an array since GCC cannot vectorise pairs that go backwards.
template <class Real, bool After>
struct RotateType4 : CosineRows<Real, Real, Real> {
  static constexpr const char* name = "rotate pairs";
  Complex<Real> mirror;         ///< The product of the twiddles of m and its image, `-j exp(j pi 1.5 / 2n)`.
  Divider<std::uint64_t> runs;  ///< In a row.

  WEFT_INLINE void operator()(index_t index) const {
    const auto row = static_cast<index_t>(runs.quotient(index));
    (*this)(row, index - row * static_cast<index_t>(runs.divisor));
  }

  WEFT_INLINE void operator()(index_t row, index_t run) const {
    constexpr int most = WEFT_DEVICE_PASS ? 1 : type4_run_on_host;
    const index_t first = run * most;
    const index_t count = most == 1 ? 1 : lesser<index_t>(most, this->n / 4 - first);
    const Real* const x = this->in(row) + 2 * first;
    Real* const y = this->out(row) + 2 * first;
    const index_t last = this->n - 1 - 4 * first;
    Real images[2 * most];
    WEFT_SIMD
    for (index_t i = 0; i < 2 * count; ++i) images[i] = x[last - i];
    WEFT_SIMD
    for (index_t m = 0; m < count; ++m) {
      const index_t even = 2 * m;
      const index_t odd = even + 1;
      const Complex<Real> w = this->inverse_twiddle(2 * first + even, Real{0.25});
      const Complex<Real> a = Complex<Real>(x[even], After ? x[odd] : images[even]) * w;
      const Complex<Real> b =
          Complex<Real>(images[odd], After ? images[even] : x[odd]) * (Complex<Real>(w.re, -w.im) * mirror);
      y[even] = a.re;
      y[odd] = After ? -b.im : a.im;
      images[even] = After ? -a.im : b.im;
      images[odd] = b.re;
    }
    WEFT_SIMD
    for (index_t i = 0; i < 2 * count; ++i) y[last - i] = images[i];
    if (first == 0) rotate_middle(row);
  }

  WEFT_INLINE void rotate_middle(index_t row) const {
    const index_t middle = this->n / 2 - 1;
    if (middle % 2 != 0) return;
    const Complex<Real> z =
        Complex<Real>(this->in(row)[middle], this->in(row)[middle + 1]) * this->inverse_twiddle(middle, Real{0.25});
    this->out(row)[middle] = z.re;
    this->out(row)[middle + 1] = After ? -z.im : z.im;
  }
};

}  // namespace weft::detail::analysis
