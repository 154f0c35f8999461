// Writes version 5 of MATLAB's format. matio would need a path, go back in its output, and overlook failed writes.
#include <algorithm>

#include "core/copy.hpp"
#include "core/dense.hpp"
#include "io/archive.hpp"
#include "io/common.hpp"
#include "io/deflate.hpp"
#include "io/mat_signature.hpp"
#include "io/matio.hpp"
#include "io/npy_header.hpp"

namespace weft {
namespace detail {
namespace {

/// The class of the array's real values, or null.
const MatClass* class_for(NpyType type) {
  const NpyType part = type.kind == 'b' ? NpyType{'u', 1} : type.kind == 'c' ? NpyType{'f', type.size / 2} : type;
  const auto* const found =
      std::ranges::find(numeric_classes, code_of(part), [](const MatClass& entry) { return code_of(entry.type); });
  return found != std::end(numeric_classes) ? found : nullptr;
}

void check_array(const OutputFile& file, const NamedArray& array) {
  constexpr std::size_t longest_name = 63;
  constexpr index_t most_bytes = (index_t{1} << 31) - (1 << 20);  // with room for headers, and for deflate to grow
  const std::string& name = array.name();
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_allowed = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || name.size() > longest_name || !is_letter(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    file.fail({in_quotes(name), " is no name for MATLAB: a letter, and up to 62 letters, digits and underscores"});
  }
  if (class_for(array.type()) == nullptr) file.fail({in_quotes(name), " is float16, which MAT-files do not hold"});
  const Dims& shape = array.dense().layout.shape;
  if (shape.product() * array.type().size > most_bytes ||
      std::ranges::any_of(shape, [](index_t extent) { return extent > INT32_MAX; })) {
    file.fail({in_quotes(name), " of shape ", shape, " passes the limit of 2047 MiB for a variable; use save_npz"});
  }
}

index_t padded(index_t bytes) { return ceil_div(bytes, mat_tag_bytes) * mat_tag_bytes; }

std::string word(index_t value) { return {reinterpret_cast<const char*>(&value), sizeof(std::uint32_t)}; }
std::string tag(matio_types type, index_t bytes) { return word(type) + word(bytes); }

std::string field(matio_types type, std::string bytes) {
  const index_t length = std::ssize(bytes);
  bytes.resize(padded(length));
  return tag(type, length) + bytes;
}

std::string file_header() {
  constexpr std::size_t text_bytes = 116;
  std::string header = "MATLAB 5.0 MAT-file, written by Weft";
  header.resize(text_bytes, ' ');
  header.resize(mat_header_bytes - 4);  // there are no objects to point to
  return header + std::string{'\0', '\1', 'I', 'M'};
}

/// The fields ahead of an array's values: its class, dimensions and name.
std::string description_of(const NamedArray& array) {
  const char kind = array.type().kind;
  const int flags = (kind == 'c' ? MAT_F_COMPLEX : 0) | (kind == 'b' ? MAT_F_LOGICAL : 0);
  const Dims& shape = array.dense().layout.shape;
  std::string extents;
  for (int axis = shape.rank(); axis < 2; ++axis) extents += word(1);
  for (const index_t extent : shape) extents += word(extent);
  return field(MAT_T_UINT32, word(flags | class_for(array.type())->array_class) + word(0)) +
         field(MAT_T_INT32, extents) + field(MAT_T_INT8, array.name());
}

void write_compressed(OutputFile& file, std::string_view element) {
  const std::vector<std::string> pieces = zlib_stream_of(element);
  index_t bytes = 0;
  for (const std::string& piece : pieces) bytes += std::ssize(piece);
  file.write(tag(MAT_T_COMPRESSED, bytes).data(), mat_tag_bytes);
  for (const std::string& piece : pieces) file.write(piece.data(), std::ssize(piece));
}

/// The real parts and then the imaginary ones follow the description, each column by column.
void write_variable(const Host& cpu, OutputFile& file, const NamedArray& array, Compression compression) {
  const MatClass& numeric = *class_for(array.type());
  const int parts = array.type().size / numeric.type.size;
  const Layout layout = column_major_layout("save_mat", array.dense().layout.shape);
  const index_t part_bytes = layout.size() * numeric.type.size;
  const std::string description = description_of(array);
  const index_t bytes = std::ssize(description) + parts * (mat_tag_bytes + padded(part_bytes));

  const Handle<Buffer> buffer = allocate_on_host("save_mat", mat_tag_bytes + bytes);
  char* const element = static_cast<char*>(buffer->data());
  char* end = std::ranges::copy(tag(MAT_T_MATRIX, bytes) + description, element).out;
  for (int part = 0; part < parts; ++part) {
    end = std::ranges::copy(tag(numeric.data_type, part_bytes), end).out;
    const RawTensor values{end, numeric.type.size, layout};
    if (part_bytes > 0) copy_on_host(cpu.start("save_mat"), values, component(array.dense(), numeric.type.size, part));
    end = std::fill_n(end + part_bytes, padded(part_bytes) - part_bytes, '\0');
  }
  if (compression == Compression::deflated) return write_compressed(file, {element, end});
  file.write(element, end - element);
}

}  // namespace
}  // namespace detail

void save_mat(OutputFile& file, std::span<const NamedArray> arrays, Compression compression) {
  using namespace detail;
  on_behalf_of("save_mat", [&] {
    check_distinct_names(file, arrays);
    for (const NamedArray& array : arrays) check_array(file, array);
    file.write(file_header().data(), mat_header_bytes);
    const Host cpu;
    for (const NamedArray& array : arrays) write_variable(cpu, file, array, compression);
  });
}

void save_mat(const std::string& path, std::span<const NamedArray> arrays, Compression compression) {
  detail::replace_file("save_mat", path, [&](OutputFile& file) { save_mat(file, arrays, compression); });
}

}  // namespace weft
