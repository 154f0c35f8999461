#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/copy.hpp"
#include "io/archive.hpp"
#include "io/common.hpp"
#include "io/mat_signature.hpp"
#include "io/matio.hpp"
#include "io/npy_header.hpp"

namespace weft {
namespace detail {
namespace {

/// matio writes only to a path, goes back in its output, and overlooks failed writes. So it gets a file in memory.
class MemoryFile {
 public:
  explicit MemoryFile(const OutputFile& file) : descriptor_(::memfd_create("weft-mat", MFD_CLOEXEC)) {
    if (descriptor_ < 0) file.fail({"cannot be written: ", std::generic_category().message(errno)});
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { ::close(descriptor_); }

  std::string path() const { return join({"/proc/self/fd/", descriptor_}); }

  void append_to(OutputFile& file, index_t from) const {
    const InputFile written(path());
    std::string piece(std::min<index_t>(written.size(), 1 << 18), '\0');
    for (index_t bytes = 0; from < written.size(); from += bytes) {
      bytes = std::min(written.size() - from, std::ssize(piece));
      written.read(from, piece.data(), bytes);
      file.write(piece.data(), bytes);
    }
  }

 private:
  int descriptor_;
};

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

/// The real or the imaginary parts, column by column.
Handle<Buffer> column_major_part(const NamedArray& array, int part) {
  const int parts = array.type().kind == 'c' ? 2 : 1;
  const index_t bytes = array.type().size / parts;
  RawTensor from{array.dense().first() + part * bytes, bytes, array.dense().layout};
  from.layout.offset = 0;
  for (int axis = 0; axis < from.layout.rank(); ++axis) from.layout.strides[axis] *= parts;
  Handle<Buffer> buffer = allocate_on_host("save_mat", from.layout.size() * bytes);
  const RawTensor to{buffer->data(), bytes, column_major_layout("save_mat", from.layout.shape)};
  const Host cpu;
  if (from.layout.size() > 0) copy_on_host(cpu.start("save_mat"), to, from);
  return buffer;
}

MatVariable variable_over(const NamedArray& array, void* values) {
  const Dims& shape = array.dense().layout.shape;
  std::vector<std::size_t> extents(shape.begin(), shape.end());
  while (extents.size() < 2) extents.insert(extents.begin(), 1);
  const MatClass& numeric = *class_for(array.type());
  const char kind = array.type().kind;
  return MatVariable(Mat_VarCreate(
      array.name().c_str(), numeric.array_class, numeric.data_type, static_cast<int>(extents.size()), extents.data(),
      values, MAT_F_DONT_COPY_DATA | (kind == 'c' ? MAT_F_COMPLEX : 0) | (kind == 'b' ? MAT_F_LOGICAL : 0)));
}

/// Writes a file with this array alone, or with none.
void write_alone(const OutputFile& file, const MemoryFile& to, const NamedArray* array, Compression compression) {
  const bool complex = array != nullptr && array->type().kind == 'c';
  const Handle<Buffer> real = array != nullptr ? column_major_part(*array, 0) : Handle<Buffer>();
  const Handle<Buffer> imaginary = complex ? column_major_part(*array, 1) : Handle<Buffer>();
  const MatioTurn turn;
  errno = 0;
  MatHandle mat(Mat_CreateVer(to.path().c_str(), "MATLAB 5.0 MAT-file, written by Weft", MAT_FT_MAT5));
  bool succeeded = mat != nullptr;
  if (succeeded && array != nullptr) {
    mat_complex_split_t parts{real->data(), complex ? imaginary->data() : nullptr};
    const MatVariable variable = variable_over(*array, complex ? &parts : parts.Re);
    const auto method = compression == Compression::deflated ? MAT_COMPRESSION_ZLIB : MAT_COMPRESSION_NONE;
    succeeded = variable != nullptr && Mat_VarWrite(mat.get(), variable.get(), method) == 0;
  }
  mat.reset();
  if (!succeeded || errno == EFBIG || errno == ENOSPC || errno == ENOMEM) {
    file.fail({"cannot be written: ", errno != 0 ? std::generic_category().message(errno) : "matio failed"});
  }
}

}  // namespace
}  // namespace detail

void save_mat(OutputFile& file, std::span<const NamedArray> arrays, Compression compression) {
  using namespace detail;
  on_behalf_of("save_mat", [&] {
    check_distinct_names(file, arrays);
    for (const NamedArray& array : arrays) check_array(file, array);
    // A file is a header and then each variable, so only one need be in memory at a time.
    const MemoryFile staged(file);
    write_alone(file, staged, nullptr, compression);
    staged.append_to(file, 0);
    for (const NamedArray& array : arrays) {
      write_alone(file, staged, &array, compression);
      staged.append_to(file, mat_header_bytes);
    }
  });
}

void save_mat(const std::string& path, std::span<const NamedArray> arrays, Compression compression) {
  detail::replace_file("save_mat", path, [&](OutputFile& file) { save_mat(file, arrays, compression); });
}

}  // namespace weft
