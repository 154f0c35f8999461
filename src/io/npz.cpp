// A .npz file is a zip archive of .npy files.
#include <algorithm>
#include <bit>

#include "io/archive.hpp"
#include "io/common.hpp"
#include "io/npy_header.hpp"
#include "io/zip.hpp"

namespace weft {
namespace detail {
namespace {

constexpr std::string_view extension = ".npy";

class NpzArchive : public Archive {
 public:
  explicit NpzArchive(const std::string& path) : Archive("load_npz", path), entries_(read_zip_directory(file())) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const std::string& name = entries_[i].name;
      if (name.ends_with(extension)) add(name.substr(0, name.size() - extension.size()), i);
    }
  }

  ArrayInfo info(const std::string& name) const override {
    ZipEntryReader reader(file(), entries_[number_of(name)], label(name));
    const NpyHeader header = read_npy_header(label(name), std::bind_front(&ZipEntryReader::peek, &reader));
    return {type_name(header.descriptor), header.shape};
  }

  NpyArray read(const std::string& name, NpyType type, int rank) const override {
    const ZipEntry& entry = entries_[number_of(name)];
    const std::string where = label(name);
    ZipEntryReader reader(file(), entry, where);
    const NpyHeader header = read_npy_header(where, std::bind_front(&ZipEntryReader::peek, &reader));
    const index_t bytes = npy_data_bytes(where, header, type, rank);
    if (const index_t held = entry.bytes - header.data_offset; held != bytes) {
      fail(where.c_str(), {"is damaged: its shape ", header.shape, " needs ", bytes, " bytes, but it holds ", held});
    }
    return load_npy_data(where, header, type, [&](char* to) { reader.read_rest(to); });
  }

 private:
  std::string label(const std::string& name) const { return join({file().path(), ": ", in_quotes(name)}); }

  std::vector<ZipEntry> entries_;
};

/// Whether each lead byte has the right number of continuations, and there are no control characters.
bool is_utf8_text(std::string_view text) {
  int expected = 0;
  for (const unsigned char byte : text) {
    const int ones = std::countl_one(byte);
    if (byte < ' ' || ones > 4 || (ones == 1) != (expected > 0)) return false;
    expected = ones == 1 ? expected - 1 : std::max(ones - 1, 0);
  }
  return expected == 0;
}

/// A name must not lead whoever unzips the archive out of their folder.
void check_name(const OutputFile& file, const std::string& name) {
  constexpr std::size_t longest = 0xFFFF - extension.size();
  if (name.empty() || name.size() > longest || !is_utf8_text(name)) {
    file.fail({"the name ", in_quotes(name), " is not 1 to ", longest, " bytes of printable UTF-8"});
  }
  if (name.starts_with('/') || name.starts_with("../") || name.find("/../") != std::string::npos ||
      name.find('\\') != std::string::npos) {
    file.fail({"the name ", in_quotes(name), " starts with '/', or holds '../' or a backslash"});
  }
}

}  // namespace
}  // namespace detail

ArrayFile open_npz(const std::string& path) {
  using namespace detail;
  return on_behalf_of("open_npz", [&] { return ArrayFile(Handle<Counted>(new NpzArchive(path))); });
}

void save_npz(OutputFile& file, std::span<const NamedArray> arrays, Compression compression) {
  using namespace detail;
  on_behalf_of("save_npz", [&] {
    check_distinct_names(file, arrays);
    for (const NamedArray& array : arrays) check_name(file, array.name());
    ZipWriter writer(file);
    for (const NamedArray& array : arrays) {
      const RawTensor& dense = array.dense();
      writer.add(array.name() + std::string(extension), format_npy_header(array.type(), dense.layout.shape),
                 std::string_view(dense.first(), dense.layout.size() * dense.element_size),
                 compression == Compression::deflated ? zip::deflated : zip::stored);
    }
    writer.finish();
  });
}

void save_npz(const std::string& path, std::span<const NamedArray> arrays, Compression compression) {
  detail::replace_file("save_npz", path, [&](OutputFile& file) { save_npz(file, arrays, compression); });
}

}  // namespace weft
