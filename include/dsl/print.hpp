/// @file
/// Printing tensors and expressions.
#pragma once

#include <iosfwd>

#include "dsl/executors.hpp"

namespace weft {
namespace detail {

void print_complex(std::ostream& out, double re, double im);

/// Prints a tensor in any memory, fetching only the elements that are shown.
void print_tensor(std::ostream& out, const RawTensor& tensor, void (*print)(std::ostream& out, const void* element));

template <class Stream, class T>
void print_element(Stream& out, const void* element) {
  const T& value = *static_cast<const T*>(element);
  if constexpr (std::is_same_v<T, bool>) {
    out << (value ? "true" : "false");
  } else if constexpr (Integer<T>) {
    out << +value;
  } else {
    out << value;
  }
}

}  // namespace detail

/// Prints a complex number as NumPy does, such as `1.5-2j`.
/// @ingroup tensors
template <class T>
std::ostream& operator<<(std::ostream& out, const Complex<T>& z) {
  detail::print_complex(out, static_cast<double>(z.re), static_cast<double>(z.im));
  return out;
}

/// Prints a shape or strides as NumPy does, such as `(2, 3)`.
/// @ingroup tensors
template <class Traits, std::size_t Rank>
  requires(Rank <= max_rank)
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Shape<Rank>& shape) {
  return out << detail::join({detail::Dims(shape)});
}

/// Prints in nested brackets with the stream's number format. Past 1,000 elements only the ends of each axis appear.
///
/// A tensor may be in any memory. Any other expression is evaluated on the host.
/// @ingroup tensors
template <class Traits, Expression E>
  requires requires(std::basic_ostream<char, Traits>& out, const typename E::value_type& value) { out << value; }
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const E& x) {
  const auto print = detail::print_element<std::basic_ostream<char, Traits>, typename E::value_type>;
  if constexpr (detail::is_stored<E>) {
    detail::print_tensor(out, detail::raw(detail::as_tensor(x, [](const auto& input) { return Host{}.copy(input); })),
                         print);
  } else {
    out << Host{}.eval(x);
  }
  return out;
}

}  // namespace weft
