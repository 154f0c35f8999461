/// @file
/// Files of several named arrays: NumPy's `.npz` and MATLAB's `.mat`.
#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "dsl/npy.hpp"

namespace weft {

/// @addtogroup files
/// @{

/// What a file says of one of its arrays.
struct ArrayInfo {
  std::string type;    ///< NumPy's name, such as `float32`, or else what it is, such as `a cell array`.
  detail::Dims shape;  ///< It has `rank()`, and an extent at each index.
};

/// An open `.npz` or MAT-file, which is also the range of its arrays' names. Threads may share one.
class ArrayFile {
 public:
  /// @cond
  explicit ArrayFile(detail::Handle<detail::Counted> archive) : archive_(std::move(archive)) {}
  // No move operations, so that no file is ever left without its state.
  ArrayFile(const ArrayFile&) = default;
  ArrayFile& operator=(const ArrayFile&) = default;
  ~ArrayFile() = default;
  /// @endcond

  /// The first name, in the file's order.
  const std::string* begin() const;

  /// The end of the names.
  const std::string* end() const;

  /// Whether an array has this name.
  bool contains(const std::string& name) const;

  /// An array's type and shape, without loading it.
  ArrayInfo info(const std::string& name) const;

  /// A row-major tensor in host memory. `open_npz` and `open_mat` say which types and ranks are accepted.
  template <class T, int Rank>
  Tensor<T, Rank> load(const std::string& name) const {
    return detail::dense_on_host(load_strided<T, Rank>(name));
  }

  /// The same with the file's order of memory, which spares a column-major array a copy.
  template <class T, int Rank>
  Tensor<T, Rank> load_strided(const std::string& name) const {
    return read(name, detail::npy_type<std::remove_const_t<T>>(), Rank).template tensor<T, Rank>();
  }

 private:
  detail::NpyArray read(const std::string& name, detail::NpyType type, int rank) const;

  detail::Handle<detail::Counted> archive_;
};

/// A name, and a tensor of any strides in any memory, to be saved.
class NamedArray {
 public:
  /// Shares a dense tensor on the host, and copies any other.
  template <Expression E>
  NamedArray(std::string name, const E& x) : name_(std::move(name)), type_(detail::npy_type<typename E::value_type>()) {
    const auto dense = detail::dense_on_host(x);
    dense_ = detail::raw(dense);
    owner_ = dense.buffer();
  }

  /// @cond
  const std::string& name() const { return name_; }
  detail::NpyType type() const { return type_; }
  const detail::RawTensor& dense() const { return dense_; }
  /// @endcond

 private:
  std::string name_;
  detail::NpyType type_;
  detail::RawTensor dense_;
  detail::Handle<detail::Buffer> owner_;
};

/// How arrays are saved. Deflating is far slower, and pays only where values repeat.
enum class Compression : std::uint8_t { stored, deflated };

/// Opens an archive of `numpy.savez` or `numpy.savez_compressed`. Its arrays load as `load_npy` loads them.
ArrayFile open_npz(const std::string& path);

/// Opens a MAT-file of any version. A struct's fields have names like `data.x`.
///
/// Numeric and logical arrays load as any type that holds their values, and may be rounded to `float`. MATLAB has no
/// ranks below 2, so axes of extent 1 are dropped, or added at the end, to reach the rank that is asked for.
ArrayFile open_mat(const std::string& path);

/// Whether the file starts as a MAT-file of version 5 to 7.3 does. Version 4 has no signature.
bool is_mat_file(const InputFile& file);

/// One array of a `.npz` file.
template <class T, int Rank>
Tensor<T, Rank> load_npz(const std::string& path, const std::string& name) {
  return open_npz(path).load<T, Rank>(name);
}

/// One array of a MAT-file.
template <class T, int Rank>
Tensor<T, Rank> load_mat(const std::string& path, const std::string& name) {
  return open_mat(path).load<T, Rank>(name);
}

/// Writes a `.npz` file into `file`, which must be empty, and which the caller commits.
void save_npz(OutputFile& file, std::span<const NamedArray> arrays, Compression compression = Compression::stored);

/// The same to a path. After a failure, the path is as it was.
void save_npz(const std::string& path, std::span<const NamedArray> arrays,
              Compression compression = Compression::stored);

/// The same, from a braced list: `save_npz("out.npz", {{"x", x}, {"y", y}})`.
inline void save_npz(const std::string& path, std::initializer_list<NamedArray> arrays,
                     Compression compression = Compression::stored) {
  save_npz(path, std::span(arrays), compression);
}

/// Writes a MAT-file of version 5 into `file`, which must be empty, and which the caller commits. Vectors become rows.
void save_mat(OutputFile& file, std::span<const NamedArray> arrays, Compression compression = Compression::stored);

/// The same to a path. After a failure, the path is as it was.
void save_mat(const std::string& path, std::span<const NamedArray> arrays,
              Compression compression = Compression::stored);

/// The same, from a braced list.
inline void save_mat(const std::string& path, std::initializer_list<NamedArray> arrays,
                     Compression compression = Compression::stored) {
  save_mat(path, std::span(arrays), compression);
}

/// @}

}  // namespace weft
