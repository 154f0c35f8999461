/// @file
/// A block FFT's accessors for the common case: whole rows that are evenly spaced.
#pragma once

#include "fft/rows.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {

enum class RowForm : std::uint8_t {
  complex,
  real,
  half,  ///< A real signal's spectrum, of which only the first bins are stored.
};

/// A signal with one batch axis. Strides are in bytes.
struct DirectRows {
  char* data;
  index_t row_stride;
  index_t stride;
  unsigned count;

  explicit DirectRows(const FftSignal& signal)
      : data(signal.data),
        row_stride(signal.row_strides[0]),
        stride(signal.stride),
        count(static_cast<unsigned>(signal.count)) {}

  WEFT_INLINE DirectRows from_row(index_t row) const {
    DirectRows rest = *this;
    rest.data += row * row_stride;
    return rest;
  }

  template <class T>
  WEFT_INLINE T& at(unsigned n) const {
    return *reinterpret_cast<T*>(data + n * stride);
  }

  /// A value of the first row, which is padded with zeros.
  template <class T>
  WEFT_INLINE T padded(unsigned n) const {
    T value{};
    if (n < count) value = at<const T>(n);
    return value;
  }
};

template <class Real, RowForm Form>
struct DirectReader {
  DirectRows rows;
  unsigned length;

  WEFT_INLINE DirectReader row(index_t number) const { return {rows.from_row(number), length}; }

  WEFT_INLINE Complex<Real> operator()(unsigned n) const {
    if constexpr (Form == RowForm::real) {
      return rows.padded<Real>(n);
    } else if constexpr (Form == RowForm::complex) {
      return rows.padded<AlignedComplex<Real>>(n).value;
    } else {
      const Complex<Real> bin = rows.padded<AlignedComplex<Real>>(lesser(n, length - n)).value;
      return {bin.re, n == 0 || 2 * n == length ? Real{0} : 2 * n < length ? bin.im : -bin.im};
    }
  }
};

template <class Real, RowForm Form>
struct DirectWriter {
  DirectRows rows;
  Real scale;

  WEFT_INLINE DirectWriter row(index_t number) const { return {rows.from_row(number), scale}; }

  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const {
    if constexpr (Form == RowForm::real) {
      rows.at<Real>(k) = value.re * scale;
    } else if (Form == RowForm::complex || k < rows.count) {
      rows.at<AlignedComplex<Real>>(k) = {value * scale};
    }
  }
};

}  // namespace weft::detail
