#include "io/zip.hpp"

namespace weft::detail {
namespace {

constexpr int zip64_version = 45;
constexpr int made_on_unix = 3 << 8;
constexpr int sizes_follow_flag = 1 << 3;
constexpr int utf8_flag = 1 << 11;
constexpr int first_day = 1 << 5 | 1;  // of 1980, so that the same arrays give the same file
constexpr index_t regular_file_mode = index_t{0100644} << 16;

/// Builds a record of little-endian fields.
struct Record {
  std::string bytes;

  Record& text(std::string_view field) {
    bytes += field;
    return *this;
  }

  Record& number(int length, index_t value) {
    return text({reinterpret_cast<const char*>(&value), std::size_t(length)});
  }

  /// What the local and the central header share, from the version that is needed to the length of the name.
  Record& description(const ZipEntry& entry) {
    const int flags = utf8_flag | (entry.method == zip::deflated ? sizes_follow_flag : 0);
    number(2, zip64_version).number(2, flags).number(2, entry.method).number(2, 0).number(2, first_day);
    return number(4, entry.crc).number(4, zip::widened).number(4, zip::widened).number(2, std::ssize(entry.name));
  }
};

}  // namespace

void ZipWriter::write(std::string_view bytes) {
  file_.write(bytes.data(), std::ssize(bytes));
  position_ += std::ssize(bytes);
}

void ZipWriter::add(const std::string& name, std::string_view head, std::string_view body, int method) {
  const index_t bytes = std::ssize(head) + std::ssize(body);
  ZipEntry entry{name, false, method, extend_crc(extend_crc(0, head), body), bytes, bytes, position_};
  const ZipEntry announced = method == zip::stored ? entry : ZipEntry{name, false, method};
  Record local;
  local.text(zip::local_header).description(announced).number(2, 20).text(name);
  local.number(2, zip::zip64_extension).number(2, 16).number(8, announced.bytes).number(8, announced.packed_bytes);
  write(local.bytes);
  if (method == zip::stored) {
    write(head);
    write(body);
  } else {
    entry.packed_bytes = write_deflated(file_, head, body);
    position_ += entry.packed_bytes;
    write(
        Record{}.text(zip::data_descriptor).number(4, entry.crc).number(8, entry.packed_bytes).number(8, bytes).bytes);
  }

  Record central;
  central.text(zip::central_header).number(2, made_on_unix | zip64_version).description(entry).number(2, 28);
  central.number(6, 0).number(4, regular_file_mode).number(4, zip::widened).text(name);
  central.number(2, zip::zip64_extension).number(2, 24);
  central.number(8, entry.bytes).number(8, entry.packed_bytes).number(8, entry.offset);
  directory_ += central.bytes;
  ++entries_;
}

void ZipWriter::finish() {
  const index_t start = position_;
  const index_t bytes = std::ssize(directory_);
  write(directory_);
  Record end;
  // NumPy recognises an empty archive by the short record alone.
  if (entries_ > 0) {
    end.text(zip::wide_directory_end).number(8, 44).number(2, zip64_version).number(2, zip64_version).number(8, 0);
    end.number(8, entries_).number(8, entries_).number(8, bytes).number(8, start);
    end.text(zip::wide_directory_locator).number(4, 0).number(8, position_).number(4, 1);
  }
  const index_t entries = lesser<index_t>(entries_, 0xFFFF);
  end.text(zip::directory_end).number(4, 0).number(2, entries).number(2, entries);
  write(end.number(4, lesser(bytes, zip::widened)).number(4, lesser(start, zip::widened)).number(2, 0).bytes);
}

}  // namespace weft::detail
