/// @file
/// Making and damaging the contents of files, without the library.
#pragma once

#include <cstring>
#include <string>

namespace weft::test {

/// `bytes` with a number stored at `offset`.
template <class T>
std::string patched(std::string bytes, std::size_t offset, T value) {
  if (bytes.size() < offset + sizeof(T)) bytes.resize(offset + sizeof(T));
  std::memcpy(&bytes.at(offset), &value, sizeof(T));
  return bytes;
}

/// The text of a `.npy` header, from the Python for its parts.
inline std::string npy_dictionary(const std::string& descriptor, const std::string& shape, bool fortran = false) {
  return "{'descr': " + descriptor + ", 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape +
         ", }";
}

inline std::string npy_bytes(const std::string& dictionary, const std::string& data, char version = 1) {
  const std::string length{static_cast<char>(dictionary.size()), static_cast<char>(dictionary.size() >> 8U), 0, 0};
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + dictionary + data;
}

}  // namespace weft::test
