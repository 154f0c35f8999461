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
    stream->fail({"has shape ", header.shape, ", with all of I stored ahead of Q; save i + 1j * q instead"});
  } else if (extents.size() > 1) {
    stream->fail({"has shape ", header.shape, ", but a signal has one axis, or two real columns for I and Q"});
  }
  Source source = raw_source(stream, encoding);
  source.claimed_frames = extents.empty() ? 1 : extents[0];
  return source;
}

}  // namespace app
