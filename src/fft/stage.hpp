/// @file
/// One kernel of a composed transform, and the accessors through which its block FFTs reach the signals.
#pragma once

#include <cmath>

#include "fft/rows.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {

/// `exp(j pi half_turns)`.
template <class Real>
WEFT_INLINE Complex<Real> phasor(Real half_turns) {
#if WEFT_DEVICE_PASS
  Complex<Real> z;
  if constexpr (sizeof(Real) == sizeof(float)) {
    sincospif(half_turns, &z.im, &z.re);
  } else {
    sincospi(half_turns, &z.im, &z.re);
  }
  return z;
#else
  const double angle = 3.141592653589793 * half_turns;
  return {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
#endif
}

/// The values of a signal's row that one block FFT reads or writes: `first + k * step`, of which `count` exist.
struct Comb {
  char* data;  ///< At `first`.
  index_t stride;
  index_t first;
  index_t step;
  unsigned count;

  WEFT_INLINE Comb(const FftSignal& signal, char* row, index_t first_index, index_t index_step)
      : data(row), stride(signal.stride * index_step), first(first_index), step(index_step) {
    const index_t remaining = greater<index_t>(signal.count - first, 0);
    if (remaining > 0) data += first * signal.stride;
    count =
        static_cast<unsigned>(step == 1 ? lesser<index_t>(remaining, max_block_fft_length) : ceil_div(remaining, step));
  }

  WEFT_INLINE index_t index(unsigned k) const { return first + k * step; }

  template <class T>
  WEFT_INLINE T& at(unsigned k) const {
    return *reinterpret_cast<T*>(data + k * stride);
  }
};

/// A transform of length `length * parts` takes one stage for each of its factors, in Stockham's order, which needs
/// no transposition. With `done` the product of the earlier factors, part `i = q + done * r` computes
///
///     y[q + done * (length * r + k)] = exp(-2 pi j r k / (length * parts / done)) * DFT_k(x[i + parts * n])
///
/// A transform that fits in a block has one stage of one part.
struct StageShape {
  FftBatch batch;
  index_t length = 1;
  index_t parts = 1;
  index_t done = 1;
  bool batch_is_fastest = false;  ///< Whether neighbouring block FFTs differ in their row, rather than their part.

  struct Place {
    index_t row;
    index_t part;
  };

  index_t count() const { return batch.rows * parts; }

  WEFT_INLINE Place place(index_t number) const {
    if (parts == 1) return {number, 0};
    const index_t inner = batch_is_fastest ? batch.rows : parts;
    const index_t slow = number / inner;
    const index_t fast = number - slow * inner;
    return batch_is_fastest ? Place{fast, slow} : Place{slow, fast};
  }
};

template <class Real>
struct StageInput {
  FftSignal signal;
  index_t hermitian_length = 0;  ///< If set, the signal is the first half of a real signal's spectrum of this length.
  const AlignedComplex<Real>* weights = nullptr;  ///< If set, they multiply the values.

  bool is_plain() const { return !signal.real && hermitian_length == 0 && weights == nullptr; }
};

template <class Real>
struct StageOutput {
  FftSignal signal;  ///< A real one takes the real parts.
  Real scale = 1;
  const AlignedComplex<Real>* weights = nullptr;
  double half_turns_per_step = 0;  ///< The stage's twiddle for `r k = 1`, or zero in the last stage.

  bool is_plain() const { return !signal.real && weights == nullptr && half_turns_per_step == 0; }
};

/// Reads a plain input.
template <class Real>
struct PlainRead {
  const StageInput<Real>& input;
  const char* row;
  Comb comb;

  WEFT_INLINE Complex<Real> operator()(unsigned n) const {
    AlignedComplex<Real> element{};
    if (n < comb.count) element = comb.at<const AlignedComplex<Real>>(n);
    return element.value;
  }
};

/// Reads any input. Each load is a choice of values rather than a branch, so that all can be under way together.
template <class Real>
struct GeneralRead {
  const StageInput<Real>& input;
  const char* row;
  Comb comb;

  WEFT_INLINE Complex<Real> operator()(unsigned n) const {
    const index_t index = comb.index(n);
    const index_t whole = input.hermitian_length;
    const bool mirrored = whole != 0 && 2 * index > whole;
    const auto source = static_cast<std::uint64_t>(mirrored ? whole - index : index);  // huge if past the end
    const bool present = source < static_cast<std::uint64_t>(input.signal.count) && (whole == 0 || index != whole);
    const bool real = input.signal.real || (whole != 0 && (index == 0 || 2 * index == whole));
    const index_t offset = static_cast<index_t>(source) * input.signal.stride;
    const Real re = present ? reinterpret_cast<const Real*>(row + offset)[0] : Real{0};
    const Real im = present && !real ? reinterpret_cast<const Real*>(row + offset)[1] : Real{0};
    const Complex<Real> value(re, mirrored ? -im : im);
    const bool weighted = present && input.weights != nullptr;
    AlignedComplex<Real> weight{};
    if (weighted) weight = input.weights[index];
    return weighted ? value * weight.value : value;
  }
};

/// Writes a plain output.
template <class Real>
struct PlainWrite {
  const StageOutput<Real>& output;
  Comb comb;
  index_t twiddle_row;

  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const {
    if (k < comb.count) comb.at<AlignedComplex<Real>>(k) = {value * output.scale};
  }
};

template <class Real>
struct GeneralWrite {
  const StageOutput<Real>& output;
  Comb comb;
  index_t twiddle_row;  ///< The r of the stage's formula.

  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const {
    if (k >= comb.count) return;
    if (output.half_turns_per_step != 0) {
      // Less a whole turn where that is nearer to zero, since the angle's rounding error grows with it.
      const double angle = static_cast<double>(twiddle_row * k) * output.half_turns_per_step;
      value *= phasor(static_cast<Real>(angle > 1 ? angle - 2 : angle < -1 ? angle + 2 : angle));
    }
    if (output.weights != nullptr) value *= AlignedComplex<Real>(output.weights[comb.index(k)]).value;
    value *= output.scale;
    if (output.signal.real) {
      comb.at<Real>(k) = value.re;
    } else {
      comb.at<AlignedComplex<Real>>(k) = {value};
    }
  }
};

template <class Real, class Read>
struct StageReader {
  StageShape shape;
  StageInput<Real> input;

  WEFT_INLINE Read row(index_t number) const {
    const StageShape::Place place = shape.place(number);
    char* const start = input.signal.row(shape.batch, place.row);
    return {input, start, Comb(input.signal, start, place.part, shape.parts)};
  }
};

template <class Real, class Write>
struct StageWriter {
  StageShape shape;
  StageOutput<Real> output;

  WEFT_INLINE Write row(index_t number) const {
    const StageShape::Place place = shape.place(number);
    const index_t r = shape.done == 1 ? place.part : place.part / shape.done;
    const index_t first = place.part + shape.done * r * (shape.length - 1);
    return {output, Comb(output.signal, output.signal.row(shape.batch, place.row), first, shape.done), r};
  }
};

/// Bluestein's `chirp[n] = exp(sign pi j n^2 / length)`, and its conjugate wrapped around a longer circle.
template <class Real>
struct ChirpTables {
  AlignedComplex<Real>* chirp;
  AlignedComplex<Real>* filter;
  index_t length;
  index_t padded_length;
  double sign;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t distance = lesser(index, padded_length - index);
    Complex<Real> value{};
    if (distance < length) {
      const auto n = static_cast<std::uint64_t>(distance);
      const auto steps = static_cast<index_t>(n * n % static_cast<std::uint64_t>(2 * length));
      const auto centred = static_cast<double>(steps > length ? steps - 2 * length : steps);
      value = Complex<Real>(phasor(sign * centred / static_cast<double>(length)));
    }
    if (index < length) chirp[index] = {value};
    filter[index] = {{value.re, -value.im}};
  }
};

}  // namespace weft::detail
