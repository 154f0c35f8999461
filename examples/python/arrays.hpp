/// @file
/// From the arrays that nanobind receives, whose type and rank are run-time values, to Weft's tensors.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

#include <complex>

#include "dsl/tensor.hpp"

namespace weft::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

/// The name under which nanobind knows an element type.
template <class T>
struct Standard {
  using type = T;
};
template <class T>
struct Standard<Complex<T>> {
  using type = std::complex<T>;
};

template <class T, class Array>
bool holds(const Array& array) {
  return array.dtype() == nb::dtype<typename Standard<T>::type>();
}

/// A view of `array` with axes of extent 1 added, `trailing` of them behind and the rest in front. Weft's planner drops
/// them again, so one instantiation serves every lower rank at the same speed.
template <class T, int Rank, class Array>
Tensor<T, Rank> tensor_of(const Array& array, int trailing = 0) {
  const int leading = Rank - static_cast<int>(array.ndim()) - trailing;
  if (leading < 0 || trailing < 0) throw Error("an array has too many axes");
  if (!holds<std::remove_const_t<T>>(array)) throw nb::type_error("an array has the wrong element type");
  Shape<Rank> shape;
  Shape<Rank> strides{};
  shape.fill(1);
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    shape[leading + axis] = static_cast<index_t>(array.shape(axis));
    // CuPy divides a negative stride in bytes as if it were unsigned. Multiplying again, modulo 2^64, restores it.
    strides[leading + axis] = static_cast<index_t>(array.stride(axis) * sizeof(T)) / index_t{sizeof(T)};
  }
  return view(static_cast<T*>(array.data()), shape, strides);
}

template <class X, class H>
struct Pair {};

/// Calls `body.operator()<X, H>()` for the one of these pairs that a signal and its taps hold.
template <class... X, class... H, class Body>
void with_types(const Input& x, const Input& h, const Body& body, Pair<X, H>... /*pairs*/) {
  const bool found = ((holds<X>(x) && holds<H>(h) && (body.template operator()<X, H>(), true)) || ...);
  if (!found) throw nb::type_error("the signal and the taps have no supported pair of element types");
}

/// The same for every pair that the filters read in place, and `more`.
template <class Body, class... More>
void with_filter_types(const Input& x, const Input& h, const Body& body, More... more) {
  with_types(x, h, body, Pair<float, float>{}, Pair<float, cf32>{}, Pair<cf32, float>{}, Pair<cf32, cf32>{},
             Pair<double, double>{}, Pair<double, cf64>{}, Pair<cf64, double>{}, Pair<cf64, cf64>{},
             Pair<std::int8_t, float>{}, Pair<std::int16_t, float>{}, more...);
}

}  // namespace weft::python
