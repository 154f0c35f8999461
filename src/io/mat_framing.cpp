#include "io/mat_framing.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "dsl/archives.hpp"
#include "io/common.hpp"
#include "io/deflate.hpp"
#include "io/mat_signature.hpp"

namespace weft::detail {
namespace {

constexpr index_t tag_bytes = mat_tag_bytes;
constexpr index_t compressed_type = 15;
constexpr index_t first_numeric_class = 6;
constexpr index_t last_numeric_class = 15;
constexpr index_t opaque_class = 17;

/// The 32-bit words at the start of an element, which past their end are 0.
class Words {
 public:
  Words(const InputFile& file, std::string bytes)
      : bytes_(std::move(bytes)), big_endian_(mat_signature(file).big_endian) {}

  index_t at(index_t offset) const {
    std::uint32_t word = 0;
    if (offset + 4 <= std::ssize(bytes_)) std::memcpy(&word, bytes_.data() + offset, 4);
    return big_endian_ ? __builtin_bswap32(word) : word;
  }

  /// Up to 4 bytes of data lie within their tag.
  bool is_short(index_t offset) const { return at(offset) > 0xFFFF; }

  // Of the data under the tag at `offset`.
  index_t length(index_t offset) const { return is_short(offset) ? at(offset) >> 16 : at(offset + 4); }
  index_t end(index_t offset) const { return offset + tag_bytes + (is_short(offset) ? 0 : length(offset)); }
  index_t next(index_t offset) const { return ceil_div(end(offset), tag_bytes) * tag_bytes; }

  /// Its size is 0 unless they are numbers.
  NpyType type(index_t offset) const {
    constexpr NpyType types[] = {{},       {'i', 1}, {'u', 1}, {'i', 2}, {'u', 2}, {'i', 4}, {'u', 4},
                                 {'f', 4}, {},       {'f', 8}, {},       {},       {'i', 8}, {'u', 8}};
    const index_t number = at(offset) % 0x10000;
    return number < std::ssize(types) ? types[number] : NpyType{};
  }

  std::string text(index_t offset) const {
    return bytes_.substr(std::min(offset + (is_short(offset) ? 4 : tag_bytes), std::ssize(bytes_)), length(offset));
  }

 private:
  std::string bytes_;
  bool big_endian_;
};

[[noreturn]] void fail_dimensions(const InputFile& file, const MatElement& element) {
  file.fail({"is damaged: the dimensions of the variable at offset ", element.offset, " disagree with its length"});
}

/// Reads an array from its own tag on, whether it is compressed or not.
class ElementReader {
 public:
  ElementReader(const InputFile& file, const MatElement& element) : file_(file), element_(element) {
    if (element.compressed) inflater_.emplace(file, element.offset, element.bytes, Inflater::Wrapper::zlib);
  }

  /// As many of the next bytes as exist.
  std::string up_to(index_t bytes) {
    std::string found(bytes, '\0');
    found.resize(fetch(found.data(), bytes));
    return found;
  }

  /// The numbers under the tag at `offset`.
  MatPart part_at(index_t offset) {
    skip_to(offset);
    const Words tag(file_, up_to(tag_bytes));
    const NpyType type = tag.type(0);
    const index_t bytes = tag.length(0);
    if (type.size == 0 || bytes != element_.count * type.size || offset + tag.end(0) > element_.end ||
        (tag.is_short(0) && bytes > 4) || bytes / highest_deflate_ratio > element_.bytes) {
      fail_dimensions(file_, element_);
    }
    const Handle<Buffer> buffer = allocate_on_host(file_.path().c_str(), bytes);
    char* const to = static_cast<char*>(buffer->data());
    if ((tag.is_short(0) ? static_cast<index_t>(tag.text(0).copy(to, bytes)) : fetch(to, bytes)) < bytes) fail_check();
    to_native(to, bytes, type, mat_signature(file_).big_endian);
    return {to, type, buffer};
  }

  index_t next_tag() const { return ceil_div(position_, tag_bytes) * tag_bytes; }

  /// Throws unless a compressed array inflates to its length with the right checksum.
  void finish() {
    if (inflater_) skip_to(element_.end);
    if (inflater_ && !inflater_->ends_here()) fail_check();
  }

 private:
  index_t fetch(char* to, index_t bytes) {
    if (inflater_) {
      bytes = inflater_->read(to, bytes);
    } else {
      bytes = std::min(bytes, tag_bytes + element_.bytes - position_);
      read_in_parallel(file_, element_.offset - tag_bytes + position_, to, bytes);
    }
    position_ += bytes;
    return bytes;
  }

  void skip_to(index_t offset) {
    while (position_ < offset) {
      if (up_to(std::min<index_t>(offset - position_, 1 << 16)).empty()) fail_check();
    }
  }

  [[noreturn]] void fail_check() const {
    file_.fail({"is damaged: the variable at offset ", element_.offset, " fails its check"});
  }

  const InputFile& file_;
  const MatElement& element_;
  std::optional<Inflater> inflater_;
  index_t position_ = 0;
};

// An array's fields are its flags, its dimensions, its name and its values.
index_t dimensions_of(const Words& head) { return head.next(tag_bytes); }
index_t values_of(const Words& head) { return head.next(head.next(dimensions_of(head))); }
index_t flags_of(const Words& head) { return head.at(2 * tag_bytes); }

/// All up to the tag of the values. Few arrays need the second length.
Words head_of(const InputFile& file, const MatElement& element) {
  constexpr index_t usual_bytes = 256;
  constexpr index_t most_bytes = 8192;
  Words head(file, ElementReader(file, element).up_to(usual_bytes));
  if (values_of(head) + tag_bytes <= usual_bytes) return head;
  return {file, ElementReader(file, element).up_to(most_bytes)};
}

void find_values(const InputFile& file, MatElement& element, const Words& head) {
  constexpr index_t complex_flag = 0x800;
  const index_t dimensions = dimensions_of(head);
  element.values = values_of(head);
  element.is_complex = (flags_of(head) & complex_flag) != 0;
  double count = 1;
  for (index_t axis = 0; axis < std::min<index_t>(head.length(dimensions) / 4, 64); ++axis) {
    count *= static_cast<double>(head.at(dimensions + tag_bytes + 4 * axis));
  }
  const int size = head.type(element.values).size;
  if (count * size != static_cast<double>(head.length(element.values)) || head.end(element.values) > element.end) {
    fail_dimensions(file, element);
  }
  element.count = size > 0 ? static_cast<index_t>(count) : 0;
}

}  // namespace

MatValues read_mat_values(const InputFile& file, const MatElement& element) {
  ElementReader reader(file, element);
  MatValues values{reader.part_at(element.values)};
  if (element.is_complex) values.imaginary = reader.part_at(reader.next_tag());
  reader.finish();
  return values;
}

std::vector<MatElement> read_mat_elements(const InputFile& file) {
  if (!is_mat_file(file)) return {};
  file.require(0, mat_header_bytes);
  if (mat_signature(file).version != 1) {
    constexpr index_t hdf5_offset = 512;
    constexpr index_t hdf5_superblock_bytes = 96;
    file.require(hdf5_offset, hdf5_superblock_bytes);  // which gives the length that HDF5 then checks
    return {};
  }
  std::vector<MatElement> elements;
  for (index_t offset = mat_header_bytes; offset < file.size(); offset += tag_bytes + elements.back().bytes) {
    file.require(offset, tag_bytes);
    const Words tag(file, file.peek(offset, tag_bytes));
    MatElement element{offset + tag_bytes, tag.at(4), tag.at(0) == compressed_type};
    file.require(element.offset, element.bytes);
    const Words head = head_of(file, element);
    element.end = head.end(0);
    const index_t array_class = flags_of(head) % 256;
    if (array_class == opaque_class) element.object_name = head.text(head.next(tag_bytes));
    if (array_class >= first_numeric_class && array_class <= last_numeric_class) {
      find_values(file, element, head);
    } else {
      ElementReader(file, element).finish();
    }
    elements.push_back(element);
  }
  return elements;
}

}  // namespace weft::detail
