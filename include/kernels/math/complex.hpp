/// @file
/// Complex numbers that work in kernels and compile quickly.
#pragma once

#include <type_traits>

#include "kernels/math/half.hpp"

namespace weft {

template <class T>
struct Complex;

namespace detail {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

/// A copy of x. GCC does not vectorise a loop that copies a complex number whole from a struct to an array.
template <class T>
WEFT_INLINE T by_parts(const T& x) {
  if constexpr (is_complex<T>) {
    return {x.re, x.im};
  } else {
    return x;
  }
}

/// `std::complex` and its relatives, recognised without their slow headers.
template <class C>
concept ForeignComplex = !is_complex<std::remove_cv_t<C>> && requires(const C& z) {
  requires std::is_floating_point_v<typename C::value_type>;
  requires sizeof(C) == 2 * sizeof(typename C::value_type);
  z.real() + z.imag();
};

}  // namespace detail

/// A complex number with the layout of `std::complex<T>`, to and from which it converts.
///
/// Products use the plain formula, as NumPy does: an infinite operand may give NaN.
/// @ingroup numbers
template <class T>
struct Complex {
  using value_type = T;  ///< The type of each part.

  T re;  ///< The real part.
  T im;  ///< The imaginary part.

  Complex() = default;

  /// From its parts.
  WEFT_INLINE constexpr Complex(T real, T imaginary = T{}) : re(real), im(imaginary) {}

  /// From another precision. Only widening is implicit.
  template <class U>
  WEFT_INLINE constexpr explicit(sizeof(U) >= sizeof(T)) Complex(Complex<U> z)
      : re(static_cast<T>(z.re)), im(static_cast<T>(z.im)) {}

  /// From `std::complex`.
  template <detail::ForeignComplex C>
  constexpr explicit(sizeof(C) > 2 * sizeof(T)) Complex(const C& z)
      : re(static_cast<T>(z.real())), im(static_cast<T>(z.imag())) {}

  /// To `std::complex`.
  template <detail::ForeignComplex C>
  constexpr operator C() const {
    return C(static_cast<typename C::value_type>(re), static_cast<typename C::value_type>(im));
  }

  /// The real part.
  WEFT_INLINE constexpr T real() const { return re; }
  /// The imaginary part.
  WEFT_INLINE constexpr T imag() const { return im; }

  /// @name Arithmetic, with complex or real operands
  /// @{
  friend WEFT_INLINE constexpr Complex operator+(Complex z) { return z; }
  friend WEFT_INLINE constexpr Complex operator-(Complex z) { return {-z.re, -z.im}; }
  friend WEFT_INLINE constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend WEFT_INLINE constexpr Complex operator+(Complex a, T b) { return {a.re + b, a.im}; }
  friend WEFT_INLINE constexpr Complex operator+(T a, Complex b) { return {a + b.re, b.im}; }
  friend WEFT_INLINE constexpr Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend WEFT_INLINE constexpr Complex operator-(Complex a, T b) { return {a.re - b, a.im}; }
  friend WEFT_INLINE constexpr Complex operator-(T a, Complex b) { return {a - b.re, T{0} - b.im}; }
  friend WEFT_INLINE constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend WEFT_INLINE constexpr Complex operator*(Complex a, T b) { return {a.re * b, a.im * b}; }
  friend WEFT_INLINE constexpr Complex operator*(T a, Complex b) { return {a * b.re, a * b.im}; }
  friend WEFT_INLINE constexpr Complex operator/(Complex a, T b) { return {a.re / b, a.im / b}; }
  friend WEFT_INLINE constexpr Complex operator/(T a, Complex b) { return Complex(a) / b; }

  /// Smith's method, which does not square the divisor and so does not overflow early.
  friend WEFT_INLINE constexpr Complex operator/(Complex a, Complex b) {
    const bool swap = (b.re < 0 ? -b.re : b.re) < (b.im < 0 ? -b.im : b.im);
    const T large = swap ? b.im : b.re;
    const T small = swap ? b.re : b.im;
    const T along = swap ? a.im : a.re;
    const T across = swap ? a.re : a.im;
    const T ratio = small / (large == 0 ? T{1} : large);
    const T scale = large + small * ratio;
    const T imaginary = swap ? along * ratio - across : across - along * ratio;
    return {(along + across * ratio) / scale, imaginary / scale};
  }

  template <class U>
  WEFT_INLINE constexpr Complex& operator+=(U other) {
    return *this = *this + other;
  }
  template <class U>
  WEFT_INLINE constexpr Complex& operator-=(U other) {
    return *this = *this - other;
  }
  template <class U>
  WEFT_INLINE constexpr Complex& operator*=(U other) {
    return *this = *this * other;
  }
  template <class U>
  WEFT_INLINE constexpr Complex& operator/=(U other) {
    return *this = *this / other;
  }

  friend WEFT_INLINE constexpr bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  /// @}
};

/// @addtogroup numbers
/// @{
using cf32 = Complex<float>;         ///< NumPy's `complex64`.
using cf64 = Complex<double>;        ///< NumPy's `complex128`.
using cf16 = Complex<f16>;           ///< Half-precision pairs, for storage: expressions compute in `cf32`.
using ci16 = Complex<std::int16_t>;  ///< 16-bit IQ samples, for storage: expressions compute in `cf32`.
using ci8 = Complex<std::int8_t>;    ///< 8-bit IQ samples, likewise.
/// @}

}  // namespace weft
