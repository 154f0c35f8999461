#include "dsl/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "io/npy_header.hpp"

namespace weft::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

/// NumPy's name for the type, such as `float32`.
std::string name_of(const std::string& code) {
  const std::string bits = code.empty() ? "" : std::to_string(std::strtoul(code.c_str() + 1, nullptr, 10) * 8);
  switch (code[0]) {
    case 'b':
      return code == "b1" ? "bool" : "'" + code + "'";
    case 'i':
      return "int" + bits;
    case 'u':
      return "uint" + bits;
    case 'f':
      return "float" + bits;
    case 'c':
      return "complex" + bits;
    case 'O':
      return "pickled Python objects";
    case 'S':
    case 'U':
      return "strings";
    case 'M':
    case 'm':
      return "dates or times";
    default:
      return "'" + code + "'";
  }
}

void check_type(const InputFile& file, const std::string& descriptor, NpyType wanted) {
  const std::string code = descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
  if (code != code_of(wanted)) file.fail({"holds ", name_of(code), ", not ", name_of(code_of(wanted))});
}

template <class Word>
void swap_bytes(unsigned char* data, index_t bytes) {
  for (unsigned char* word = data; word != data + bytes; word += sizeof(Word)) std::reverse(word, word + sizeof(Word));
}

/// Makes stored bytes into valid C++ values.
void to_native(unsigned char* data, index_t bytes, NpyType type, bool big_endian) {
  if (type.kind == 'b') std::transform(data, data + bytes, data, [](unsigned char byte) { return byte != 0; });
  if (!big_endian) return;
  const int word = type.kind == 'c' ? type.size / 2 : type.size;
  if (word == 2) swap_bytes<std::uint16_t>(data, bytes);
  if (word == 4) swap_bytes<std::uint32_t>(data, bytes);
  if (word == 8) swap_bytes<std::uint64_t>(data, bytes);
}

Dims reversed(const Dims& values) {
  Dims result;
  for (int axis = values.rank() - 1; axis >= 0; --axis) result.push_back(values[axis]);
  return result;
}

/// Runs `work`, and puts the function's name ahead of any error.
template <class Work>
auto on_behalf_of(const char* function, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(function, {error.what()});
  }
}

}  // namespace

NpyArray read_npy(const std::string& path, NpyType type, int rank) {
  return on_behalf_of("load_npy", [&] {
    const InputFile file(path);
    const NpyHeader header = read_npy_header(file);
    const Dims& shape = header.shape;
    check_type(file, header.descriptor, type);
    if (shape.rank() != rank) file.fail({"has rank ", shape.rank(), " (shape ", shape, "), not rank ", rank});

    const auto bytes = static_cast<index_t>(checked_bytes(path.c_str(), shape, type.size));
    file.require(header.data_offset, bytes);
    NpyArray array{allocate_on_host(path.c_str(), bytes), dense_layout(path.c_str(), shape)};
    if (header.fortran_order) array.layout.strides = reversed(dense_layout(path.c_str(), reversed(shape)).strides);

    auto* data = static_cast<unsigned char*>(array.buffer->data());
    file.read(header.data_offset, data, bytes);
    to_native(data, bytes, type, header.descriptor.starts_with('>'));
    return array;
  });
}

void write_npy(OutputFile& file, NpyType type, const RawTensor& dense) {
  const std::string header = format_npy_header(type, dense.layout.shape);
  file.write(header.data(), std::ssize(header));
  file.write(dense.first(), dense.layout.size() * type.size);
}

void write_npy(const std::string& path, NpyType type, const RawTensor& dense) {
  on_behalf_of("save_npy", [&] {
    OutputFile file(path);
    write_npy(file, type, dense);
    file.commit();
  });
}

}  // namespace weft::detail
