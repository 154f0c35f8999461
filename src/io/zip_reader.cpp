#include <algorithm>
#include <cstring>

#include "io/common.hpp"
#include "io/zip.hpp"

namespace weft::detail {
namespace {

constexpr index_t local_header_bytes = 30;

/// The little-endian fields of a record, in order.
class Fields {
 public:
  Fields(const InputFile& file, std::string_view record) : file_(file), rest_(record) {}

  bool empty() const { return rest_.empty(); }
  index_t size() const { return std::ssize(rest_); }

  std::string_view text(index_t bytes) {
    require(bytes <= size());
    const std::string_view field = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return field;
  }

  index_t number(int bytes) {
    index_t value = 0;
    std::memcpy(&value, text(bytes).data(), bytes);
    require(value >= 0);
    return value;
  }

  void skip(index_t bytes) { text(bytes); }
  void expect(std::string_view signature) { require(text(std::ssize(signature)) == signature); }

 private:
  void require(bool condition) const {
    if (!condition) file_.fail({"is damaged: a zip header is malformed"});
  }

  const InputFile& file_;
  std::string_view rest_;
};

/// The end record follows the directory, and may itself be followed by a comment.
index_t find_directory_end(const InputFile& file) {
  constexpr index_t record_bytes = 22;
  constexpr index_t longest_comment = 0xFFFF;
  const index_t start = std::max<index_t>(file.size() - record_bytes - longest_comment, 0);
  const std::string tail = file.peek(start, file.size() - start);
  const std::size_t found = tail.rfind(zip::directory_end, tail.size() - record_bytes);
  if (found != std::string::npos && file.size() >= record_bytes) return start + static_cast<index_t>(found);
  if (file.peek(0, 2) == "PK") file.fail({"is truncated: it lacks the directory that ends a zip archive"});
  if (file.peek(1, 5) == "NUMPY") file.fail({"is a .npy file, not an archive; use load_npy"});
  file.fail({"is not a .npz file: it is no zip archive"});
}

std::string read_directory_bytes(const InputFile& file) {
  constexpr index_t locator_bytes = 20;
  const index_t end = find_directory_end(file);
  const std::string locator = end >= locator_bytes ? file.peek(end - locator_bytes, locator_bytes) : "";
  const bool wide = locator.starts_with(zip::wide_directory_locator);
  const std::string record = wide ? file.peek(Fields(file, locator.substr(8)).number(8), 56) : file.peek(end, 22);
  Fields fields(file, record);
  fields.expect(wide ? zip::wide_directory_end : zip::directory_end);
  fields.skip(wide ? 12 : 0);
  if (fields.number(wide ? 4 : 2) != 0) file.fail({"is one part of a split archive, which is not supported"});
  fields.skip(wide ? 20 : 6);
  const index_t bytes = fields.number(wide ? 8 : 4);
  const index_t offset = fields.number(wide ? 8 : 4);
  file.require(offset, bytes);
  return file.peek(offset, bytes);
}

ZipEntry read_central_header(const InputFile& file, Fields& fields) {
  ZipEntry entry;
  fields.expect(zip::central_header);
  fields.skip(4);  // versions
  entry.encrypted = fields.number(2) % 2 != 0;
  entry.method = static_cast<int>(fields.number(2));
  fields.skip(4);  // the time
  entry.crc = static_cast<std::uint32_t>(fields.number(4));
  entry.packed_bytes = fields.number(4);
  entry.bytes = fields.number(4);
  const index_t name_bytes = fields.number(2);
  const index_t extension_bytes = fields.number(2);
  const index_t comment_bytes = fields.number(2);
  fields.skip(8);  // the disk and attributes
  entry.offset = fields.number(4);
  entry.name = fields.text(name_bytes);
  for (Fields extensions(file, fields.text(extension_bytes)); extensions.size() >= 4;) {
    const index_t kind = extensions.number(2);
    Fields extension(file, extensions.text(extensions.number(2)));
    if (kind != zip::zip64_extension) continue;
    for (index_t* value : {&entry.bytes, &entry.packed_bytes, &entry.offset}) {
      if (*value == zip::widened) *value = extension.number(8);
    }
  }
  fields.skip(comment_bytes);
  return entry;
}

/// Entries that share their data are how a small archive outgrows what deflate allows.
void check_apart(const InputFile& file, const std::vector<ZipEntry>& entries) {
  std::vector<std::pair<index_t, index_t>> spans;
  for (const ZipEntry& entry : entries) {
    file.require(entry.offset, entry.packed_bytes);
    spans.emplace_back(entry.offset, entry.offset + local_header_bytes + entry.packed_bytes);
  }
  std::ranges::sort(spans);
  const auto overlap = [](const auto& earlier, const auto& later) { return earlier.second > later.first; };
  if (std::ranges::adjacent_find(spans, overlap) != spans.end()) file.fail({"is damaged: its entries overlap"});
}

}  // namespace

std::vector<ZipEntry> read_zip_directory(const InputFile& file) {
  const std::string directory = read_directory_bytes(file);
  std::vector<ZipEntry> entries;
  for (Fields fields(file, directory); !fields.empty();) entries.push_back(read_central_header(file, fields));
  check_apart(file, entries);
  return entries;
}

ZipEntryReader::ZipEntryReader(const InputFile& file, const ZipEntry& entry, std::string name)
    : file_(file), entry_(entry), name_(std::move(name)) {
  if (entry.encrypted) fail(name_.c_str(), {"is encrypted, which is not supported"});
  if (entry.method != zip::stored && entry.method != zip::deflated) {
    fail(name_.c_str(), {"is compressed by zip's method ", entry.method, "; only deflate is supported"});
  }
  if (entry.bytes / (entry.method == zip::stored ? 1 : highest_deflate_ratio) > entry.packed_bytes) {
    fail(name_.c_str(), {"claims ", entry.bytes, " bytes, more than its ", entry.packed_bytes, " can hold"});
  }
  const std::string header = file.peek(entry.offset, local_header_bytes);
  Fields fields(file, header);
  fields.expect(zip::local_header);
  fields.skip(22);  // what the directory also holds
  const index_t name_bytes = fields.number(2);
  data_offset_ = entry.offset + local_header_bytes + name_bytes + fields.number(2);
  file.require(data_offset_, entry.packed_bytes);
  if (entry.method == zip::deflated) inflater_.emplace(file, data_offset_, entry.packed_bytes, Inflater::Wrapper::none);
}

void ZipEntryReader::read(char* to, index_t bytes) {
  if (!inflater_) {
    read_in_parallel(file_, std::exchange(data_offset_, data_offset_ + bytes), to, bytes);
  } else if (inflater_->read(to, bytes) < bytes) {
    fail(name_.c_str(), {"is damaged: it does not inflate to the ", entry_.bytes, " bytes that it claims"});
  }
}

std::string ZipEntryReader::peek(index_t offset, index_t bytes) {
  const index_t held = std::ssize(consumed_);
  if (const index_t end = std::min(offset + bytes, entry_.bytes); end > held) {
    consumed_.resize(end);
    read(consumed_.data() + held, end - held);
  }
  return consumed_.substr(std::min(offset, std::ssize(consumed_)), bytes);
}

void ZipEntryReader::read_rest(char* to) {
  const index_t bytes = entry_.bytes - std::ssize(consumed_);
  read(to, bytes);
  if ((inflater_ && !inflater_->ends_here()) ||
      extend_crc(extend_crc(0, consumed_), std::string_view(to, bytes)) != entry_.crc) {
    fail(name_.c_str(), {"is damaged: it fails its checksum"});
  }
}

}  // namespace weft::detail
