#include "dsl/file_streams.hpp"
#include "dsl/npy.hpp"
#include "fuzz/input.hpp"

namespace weft::test {
namespace {

/// Loads the array as what it says it is, and touches the farthest byte that its layout reaches.
void load(const std::string& path) {
  InputStream stream(path);
  const NpyHeader header = read_npy_header(stream);
  detail::NpyType type{'f', 4};
  for (const detail::NpyType other : {detail::NpyType{'b', 1}, {'i', 2}, {'u', 8}, {'c', 8}, {'c', 16}}) {
    if (header.descriptor.ends_with(other.kind + std::to_string(other.size))) type = other;
  }
  const auto [buffer, layout] = detail::read_npy(path, type, header.shape.rank());
  if (layout.size() == 0) return;
  index_t last = 0;
  for (int axis = 0; axis < layout.shape.rank(); ++axis) last += (layout.shape[axis] - 1) * layout.strides[axis];
  const std::uint8_t byte = static_cast<const volatile std::uint8_t*>(buffer->data())[(last + 1) * type.size - 1];
  if (type.kind == 'b' && byte > 1) std::abort();
}

}  // namespace
}  // namespace weft::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft::test;
  allowing_refusal([&] { load(file_of(data, size)); });
  return 0;
}
