#include <cstring>

#include "channelize/formats.hpp"

namespace app {
namespace {

Encoding encoding_of(const std::string& descriptor, const weft::InputStream& stream) {
  const std::string code = descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const char* known : {"c8", "c16", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}) {
    if (code != known) continue;
    const bool complex = code[0] == 'c';
    return {complex ? 'f' : code[0], std::stoi(code.substr(1)) / (complex ? 2 : 1), complex, descriptor[0] == '>'};
  }
  stream.fail({"holds the type '", descriptor, "'; save it as complex64, complex128, float32, float64 or integers"});
}

/// All of I and then all of Q, as NumPy saves `np.array([i, q])` and its transpose.
Source planar_source(const std::shared_ptr<weft::InputStream>& stream, Encoding encoding, index_t length) {
  const index_t part = encoding.part_bytes;
  if (stream->remaining().value_or(0) / (2 * part) < length)
    stream->fail({"has all of I stored ahead of Q, which can only be read from a whole, regular file"});
  encoding.complex = true;
  Source source = raw_source(stream, encoding);
  source.claimed_frames = length;
  source.read = [stream, part, length](char* to, index_t bytes) {
    const std::string planes[2]{stream->peek(0, bytes / 2), stream->peek(length * part, bytes / 2)};
    stream->skip(bytes / 2);
    for (index_t k = 0; k < bytes / part; ++k) std::memcpy(to + k * part, planes[k % 2].data() + k / 2 * part, part);
    return bytes;
  };
  return source;
}

}  // namespace

Source npy_source(const std::shared_ptr<weft::InputStream>& stream) {
  const weft::NpyHeader header = read_npy_header(*stream);
  Encoding encoding = encoding_of(header.descriptor, *stream);
  std::vector<index_t> extents;  // from the slowest in the file to the fastest
  for (int axis = 0; axis < header.shape.rank(); ++axis) {
    if (header.shape[axis] != 1)
      extents.insert(header.fortran_order ? extents.begin() : extents.end(), header.shape[axis]);
  }
  const bool pairs = extents.size() == 2 && !encoding.complex;
  if (pairs && extents[1] == 2) {
    encoding.complex = true;
  } else if (pairs && extents[0] == 2) {
    return planar_source(stream, encoding, extents[1]);
  } else if (extents.size() > 1) {
    stream->fail({"has shape ", header.shape, ", but a signal has one axis, or two real columns for I and Q"});
  }
  Source source = raw_source(stream, encoding);
  source.claimed_frames = extents.empty() ? 1 : extents[0];
  return source;
}

}  // namespace app
