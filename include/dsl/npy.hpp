/// @file
/// NumPy's `.npy` files.
#pragma once

#include <string>
#include <type_traits>

#include "dsl/executors.hpp"
#include "dsl/files.hpp"

namespace weft {

/// What a `.npy` file says of its array.
/// @ingroup files
struct NpyHeader {
  std::string descriptor;      ///< NumPy's string for the element type, such as `<f4`.
  bool fortran_order = false;  ///< Whether the first axis varies fastest.
  detail::Dims shape;          ///< It has `rank()`, and an extent at each index.
  index_t data_offset = 0;     ///< The bytes ahead of the first element.
};

namespace detail {

/// An element type as NumPy's descriptors give it: a letter for its kind, and its bytes.
struct NpyType {
  char kind;
  int size;
};

template <class T>
constexpr NpyType npy_type() {
  constexpr char kind = std::is_same_v<T, bool> ? 'b'
                        : std::is_integral_v<T> ? (std::is_signed_v<T> ? 'i' : 'u')
                        : std::is_same_v<T, f16> || std::is_same_v<T, float> || std::is_same_v<T, double> ? 'f'
                        : std::is_same_v<T, cf32> || std::is_same_v<T, cf64>                              ? 'c'
                                                                                                          : '\0';
  static_assert(kind != '\0', "weft: .npy files hold bool, integers, f16, float, double, cf32 or cf64; use astype()");
  return {kind, sizeof(T)};
}

/// A file's elements in their stored order.
struct NpyArray {
  Handle<Buffer> buffer;
  Layout layout;

  template <class T, int Rank>
  Tensor<T, Rank> tensor() const {
    return make_tensor<T, Rank>(static_cast<T*>(buffer->data()), layout, buffer);
  }
};

NpyArray read_npy(const std::string& path, NpyType type, int rank);
void write_npy(OutputFile& file, NpyType type, const RawTensor& dense);
void write_npy(const std::string& path, NpyType type, const RawTensor& dense);

/// `x` as a row-major tensor in host memory, which is `x` itself if it can be.
template <class E>
auto dense_on_host(const E& x) {
  static_assert(is_stored<E>, "weft: save_npy writes tensors; run an expression with eval() first");
  if constexpr (is_tensor<E>) {
    const bool ready = x.data() != nullptr && x.memory() == Memory::host && is_dense(layout_of(x));
    return ready ? x : E(Host{}.copy(x));
  } else if constexpr (is_stored<E>) {
    return Host{}.copy(x);
  }
}

}  // namespace detail

/// Reads a `.npy` file of any version, byte order and memory order into a row-major tensor in host memory.
///
/// Throws unless the file holds `Rank` axes of exactly the type `T`, and all the data that its header claims.
/// @ingroup files
template <class T, int Rank>
Tensor<T, Rank> load_npy(const std::string& path) {
  const detail::NpyArray array = detail::read_npy(path, detail::npy_type<std::remove_const_t<T>>(), Rank);
  return detail::dense_on_host(array.tensor<T, Rank>());
}

/// Writes a tensor of any strides, in any memory, as a `.npy` file. After a failure, the path is as it was.
/// @ingroup files
template <Expression E>
void save_npy(const std::string& path, const E& x) {
  detail::write_npy(path, detail::npy_type<typename E::value_type>(), detail::raw(detail::dense_on_host(x)));
}

/// The same, into a file that the caller commits.
/// @ingroup files
template <Expression E>
void save_npy(OutputFile& file, const E& x) {
  detail::write_npy(file, detail::npy_type<typename E::value_type>(), detail::raw(detail::dense_on_host(x)));
}

}  // namespace weft
