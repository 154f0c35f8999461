#include "channelize/tar.hpp"

#include <algorithm>
#include <cstdlib>

namespace app {
namespace {

using weft::index_t;

constexpr index_t block = 512;

std::string up_to(char end, const std::string& text) { return text.substr(0, text.find(end)); }

/// In octal, or from 8 GiB on in GNU's base 256.
index_t size_in(const std::string& header) {
  const std::string field = header.substr(124, 12);
  if (field[0] != '\x80') return std::strtoll(field.c_str(), nullptr, 8);
  index_t size = 0;
  for (const char byte : field.substr(5)) size = size * 256 + static_cast<unsigned char>(byte);
  return size;
}

/// The value in a pax header's line "LENGTH key=value", or nothing.
std::string pax_value(const std::string& records, const std::string& key) {
  const std::size_t at = records.find(' ' + key + '=');
  return at == std::string::npos ? "" : up_to('\n', records.substr(at + key.size() + 2));
}

}  // namespace

bool is_tar(const std::string& start) { return start.size() >= block && start.compare(257, 5, "ustar") == 0; }

std::vector<TarMember> tar_members(weft::InputStream& stream) {
  constexpr index_t longest_extension = 1 << 20;
  constexpr index_t largest_member = index_t{1} << 56;
  std::vector<TarMember> members;
  std::string long_name;  // these two come from an entry ahead of the member's own
  std::string long_size;
  index_t offset = 0;
  for (std::string header; is_tar(header = stream.peek(offset, block));) {
    offset += block;
    const char type = header[156];
    const index_t bytes = long_size.empty() ? size_in(header) : std::strtoll(long_size.c_str(), nullptr, 10);
    if (bytes < 0 || bytes > largest_member) stream.fail({"is a damaged tar archive: a member has ", bytes, " bytes"});
    if (type == '0' || type == '\0')
      members.push_back({long_name.empty() ? up_to('\0', header.substr(0, 100)) : long_name, offset, bytes});
    const std::string extension =
        type == 'x' || type == 'L' ? stream.peek(offset, std::min(bytes, longest_extension)) : "";
    long_name = type == 'L' ? up_to('\0', extension) : pax_value(extension, "path");
    long_size = type == 'L' ? "" : pax_value(extension, "size");
    offset += weft::detail::ceil_div(bytes, block) * block;
  }
  return members;
}

}  // namespace app
