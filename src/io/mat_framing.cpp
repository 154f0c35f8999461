#include "io/mat_framing.hpp"

#include <algorithm>
#include <cstring>

#include "dsl/archives.hpp"
#include "io/deflate.hpp"
#include "io/mat_signature.hpp"

namespace weft::detail {
namespace {

constexpr index_t tag_bytes = 8;
constexpr index_t compressed_type = 15;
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

  /// The length of the data under the tag at `offset`. Up to 4 bytes lie within their tag.
  index_t length(index_t offset) const { return is_short(offset) ? at(offset) >> 16 : at(offset + 4); }
  index_t end(index_t offset) const { return offset + tag_bytes + (is_short(offset) ? 0 : length(offset)); }
  index_t next(index_t offset) const { return ceil_div(end(offset), tag_bytes) * tag_bytes; }

  std::string text(index_t offset) const {
    return bytes_.substr(std::min(offset + (is_short(offset) ? 4 : tag_bytes), std::ssize(bytes_)), length(offset));
  }

 private:
  bool is_short(index_t offset) const { return at(offset) > 0xFFFF; }

  std::string bytes_;
  bool big_endian_;
};

/// Enough for an array's flags, dimensions and name, and the tag of its values.
Words head_of(const InputFile& file, const MatElement& element) {
  constexpr index_t head_bytes = 8192;
  if (!element.compressed)
    return {file, file.peek(element.offset - tag_bytes, std::min(head_bytes, element.bytes + 8))};
  std::string head(head_bytes, '\0');
  head.resize(Inflater(file, element.offset, element.bytes, Inflater::Wrapper::zlib).read(head.data(), head_bytes));
  return {file, std::move(head)};
}

index_t class_of(const Words& head) { return head.at(2 * tag_bytes) % 256; }

bool is_numeric_array(const Words& head) {
  constexpr index_t first_numeric_class = 6;
  constexpr index_t last_numeric_class = 15;
  return class_of(head) >= first_numeric_class && class_of(head) <= last_numeric_class;
}

/// matio reads as many values as the dimensions say, even past the end of their variable.
void check_dimensions(const InputFile& file, const MatElement& element, const Words& head) {
  constexpr int bytes_of_type[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
  const index_t dimensions = head.next(tag_bytes);
  const index_t values = head.next(head.next(dimensions));
  const index_t type = head.at(values) % 0x10000;
  double bytes = type < std::ssize(bytes_of_type) ? bytes_of_type[type] : 0;
  for (index_t axis = 0; axis < std::min<index_t>(head.length(dimensions) / 4, 64); ++axis) {
    bytes *= static_cast<double>(head.at(dimensions + tag_bytes + 4 * axis));
  }
  if (bytes != static_cast<double>(head.length(values)) || head.end(values) > head.end(0)) {
    file.fail({"is damaged: the dimensions of the variable at offset ", element.offset, " disagree with its length"});
  }
}

}  // namespace

void check_mat_element(const InputFile& file, const MatElement& element) {
  Inflater inflater(file, element.offset, element.bytes, Inflater::Wrapper::zlib);
  std::string scratch(1 << 16, '\0');
  index_t left = head_of(file, element).end(0);
  while (const index_t count = inflater.read(scratch.data(), std::min(left, std::ssize(scratch)))) left -= count;
  if (left > 0 || !inflater.ends_here()) {
    file.fail({"is damaged: the compressed variable at offset ", element.offset, " fails its check"});
  }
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
    if (is_numeric_array(head)) check_dimensions(file, element, head);
    if (class_of(head) == opaque_class) element.object_name = head.text(head.next(tag_bytes));
    element.checked = !element.compressed || !is_numeric_array(head);
    if (element.compressed && element.checked) check_mat_element(file, element);
    elements.push_back(element);
  }
  return elements;
}

}  // namespace weft::detail
