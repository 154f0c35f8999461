#include "dsl/npy.hpp"

#include <cstdlib>

#include "io/common.hpp"
#include "io/npy_header.hpp"

namespace weft::detail {
namespace {

std::string without_byte_order(const std::string& descriptor) {
  return descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
}

}  // namespace

std::string type_name(const std::string& descriptor) {
  const std::string code = without_byte_order(descriptor);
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

index_t npy_data_bytes(const std::string& name, const NpyHeader& header, NpyType type, int rank) {
  const Dims& shape = header.shape;
  if (without_byte_order(header.descriptor) != code_of(type)) {
    fail(name.c_str(), {"holds ", type_name(header.descriptor), ", not ", type_name(code_of(type))});
  }
  if (shape.rank() != rank) fail(name.c_str(), {"has rank ", shape.rank(), " (shape ", shape, "), not rank ", rank});
  return static_cast<index_t>(checked_bytes(name.c_str(), shape, type.size));
}

NpyArray load_npy_data(const std::string& name, const NpyHeader& header, NpyType type,
                       const std::function<void(char*)>& read) {
  const index_t bytes = header.shape.product() * type.size;
  NpyArray array{allocate_on_host(name.c_str(), bytes),
                 (header.fortran_order ? column_major_layout : dense_layout)(name.c_str(), header.shape)};
  read(static_cast<char*>(array.buffer->data()));
  to_native(array.buffer->data(), bytes, type, header.descriptor.starts_with('>'));
  return array;
}

NpyArray read_npy(const std::string& path, NpyType type, int rank) {
  return on_behalf_of("load_npy", [&] {
    const InputFile file(path);
    const NpyHeader header = read_npy_header(path, std::bind_front(&InputFile::peek, &file));
    const index_t bytes = npy_data_bytes(path, header, type, rank);
    file.require(header.data_offset, bytes);
    return load_npy_data(path, header, type, [&](char* to) { read_in_parallel(file, header.data_offset, to, bytes); });
  });
}

void write_npy(OutputFile& file, NpyType type, const RawTensor& dense) {
  const std::string header = format_npy_header(type, dense.layout.shape);
  file.write(header.data(), std::ssize(header));
  file.write(dense.first(), dense.layout.size() * type.size);
}

void write_npy(const std::string& path, NpyType type, const RawTensor& dense) {
  replace_file("save_npy", path, [&](OutputFile& file) { write_npy(file, type, dense); });
}

}  // namespace weft::detail
