#include "io/common.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "host/parallel.hpp"

namespace weft::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Word>
void swap_bytes(unsigned char* data, index_t bytes) {
  for (unsigned char* word = data; word != data + bytes; word += sizeof(Word)) std::reverse(word, word + sizeof(Word));
}

}  // namespace

void to_native(void* values, index_t bytes, NpyType type, bool big_endian) {
  auto* const data = static_cast<unsigned char*>(values);
  if (type.kind == 'b') std::transform(data, data + bytes, data, [](unsigned char byte) { return byte != 0; });
  if (!big_endian) return;
  const int word = type.kind == 'c' ? type.size / 2 : type.size;
  if (word == 2) swap_bytes<std::uint16_t>(data, bytes);
  if (word == 4) swap_bytes<std::uint32_t>(data, bytes);
  if (word == 8) swap_bytes<std::uint64_t>(data, bytes);
}

void replace_file(const char* function, const std::string& path, const std::function<void(OutputFile&)>& write) {
  on_behalf_of(function, [&] {
    OutputFile file(path);
    write(file);
    file.commit();
  });
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 64;
  std::string result = "'";
  for (const unsigned char byte : text.substr(0, longest)) {
    if (byte >= ' ' && byte <= '~') {
      result += static_cast<char>(byte);
    } else {
      result += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
  }
  return result + (text.size() > longest ? "...'" : "'");
}

Layout column_major_layout(const char* function, const Dims& shape) {
  const auto reversed = [](const Dims& values) {
    Dims result;
    for (int axis = values.rank() - 1; axis >= 0; --axis) result.push_back(values[axis]);
    return result;
  };
  return {shape, reversed(dense_layout(function, reversed(shape)).strides)};
}

int threads_for(index_t bytes, index_t share) {
  return static_cast<int>(std::clamp<index_t>(bytes / share, 1, omp_get_max_threads()));
}

void read_in_parallel(const InputFile& file, index_t offset, char* to, index_t bytes) {
  parallel_ranges(threads_for(bytes, copying_share), bytes,
                  [&](index_t first, index_t last) { file.read(offset + first, to + first, last - first); });
}

index_t write_pieces(OutputFile& file, index_t count, const std::function<void(index_t, std::string&)>& make) {
  const int threads = omp_get_max_threads();
  std::vector<std::string> pieces(std::min<index_t>(count, index_t{4} * threads));
  index_t written = 0;
  for (index_t done = 0; done < count; done += std::ssize(pieces)) {
    const index_t round = std::min(count - done, std::ssize(pieces));
    parallel_ranges(threads, round, [&](index_t first, index_t last) {
      for (index_t i = first; i < last; ++i) make(done + i, pieces[i]);
    });
    for (index_t i = 0; i < round; ++i) {
      file.write(pieces[i].data(), std::ssize(pieces[i]));
      written += std::ssize(pieces[i]);
    }
  }
  return written;
}

}  // namespace weft::detail
