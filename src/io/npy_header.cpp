#include "io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>
#include <string_view>

#include "dsl/file_streams.hpp"

namespace weft::detail {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
constexpr index_t length_offset = 8;         // after the signature and two bytes of version
constexpr index_t longest_header = 1 << 20;  // NumPy itself stops at 10,000 bytes

/// Parses the subset of Python that writers use: `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class DictionaryParser {
 public:
  DictionaryParser(const char* path, std::string_view text) : path_(path), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string> keys;
    expect("{");
    parse_items("}", [&] {
      const std::string key = parse_string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail(path_, {"holds a structured type (records with named fields), which is not supported"});
        header.descriptor = parse_string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order && !accept("False")) fail_expecting("True or False");
      } else if (key == "shape") {
        header.shape = parse_shape();
      } else {
        fail_expecting("only the keys descr, fortran_order and shape");
      }
      keys.insert(key);
    });
    if (keys.size() != 3) fail_expecting("the keys descr, fortran_order and shape");
    return header;
  }

 private:
  [[noreturn]] void fail_expecting(const char* what) const { fail(path_, {"has a malformed header: expected ", what}); }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(const char* token) {
    if (!accept(token)) fail_expecting(token);
  }

  template <class ParseItem>
  void parse_items(const char* closing, ParseItem parse_item) {
    while (!accept(closing)) {
      parse_item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string parse_string() {
    accept("u");  // Python 2's mark for Unicode
    const bool single = accept("'");
    if (!single && !accept("\"")) fail_expecting("a string");
    const std::size_t length = rest_.find(single ? '\'' : '"');
    if (length == std::string_view::npos) fail_expecting("a closing quote");
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length + 1);
    if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~'; })) fail_expecting("printable text");
    return text;
  }

  Dims parse_shape() {
    Dims shape;
    expect("(");
    parse_items(")", [&] {
      index_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{} || extent < 0) fail_expecting("an extent from 0 to 2^63 - 1");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's mark for a long integer
      if (shape.rank() == max_rank) fail(path_, {"has more than ", max_rank, " axes"});
      shape.push_back(extent);
    });
    return shape;
  }

  const char* path_;
  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(const std::string& name, const Peek& peek) {
  const char* const path = name.c_str();
  const auto exactly = [&](index_t offset, index_t bytes) {
    std::string found = peek(offset, bytes);
    if (std::ssize(found) < bytes) fail(path, {"is truncated: it ends within its header"});
    return found;
  };
  const std::string start = peek(0, signature.size());
  if (start.starts_with("PK")) fail(path, {"is a zip archive (.npz), not a .npy file; use load_npz"});
  if (!signature.starts_with(start)) fail(path, {"is not a .npy file: it lacks the signature"});

  unsigned char version[2] = {};
  std::memcpy(version, exactly(signature.size(), 2).data(), 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail(path, {"has format version ", int{version[0]}, ".", int{version[1]}, "; 1.0, 2.0 and 3.0 are supported"});
  }

  const index_t length_bytes = version[0] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, exactly(length_offset, length_bytes).data(), length_bytes);
  const index_t text_offset = length_offset + length_bytes;
  const std::string text = exactly(text_offset, std::min<index_t>(length, longest_header));
  if (length > longest_header) fail(path, {"has a header of ", length, " bytes; the limit is ", longest_header});

  NpyHeader header = DictionaryParser(path, text).parse();
  header.data_offset = text_offset + length;
  return header;
}

std::string format_npy_header(NpyType type, const Dims& shape, std::size_t length) {
  const std::string descriptor = (type.size == 1 ? '|' : '<') + code_of(type);
  std::string text = "{'descr': '" + descriptor + "', 'fortran_order': False, 'shape': (";
  for (int axis = 0; axis < shape.rank(); ++axis) text += (axis > 0 ? ", " : "") + std::to_string(shape[axis]);
  text += shape.rank() == 1 ? ",), }" : "), }";

  // Spaces and a newline pad it, so that a reader that maps the file finds the data aligned.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t text_offset = length_offset + 2;
  text.resize(ceil_div(std::max(text_offset + text.size() + 1, length), alignment) * alignment - text_offset, ' ');
  text.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8U)};
  return std::string(signature) + version_and_length + text;
}

}  // namespace weft::detail

weft::NpyHeader weft::read_npy_header(InputStream& stream) {
  NpyHeader header = detail::read_npy_header(stream.name(), std::bind_front(&InputStream::peek, &stream));
  stream.skip(header.data_offset);
  return header;
}
