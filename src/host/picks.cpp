// Copies the rows and columns that a gather picks.
#include <algorithm>
#include <bit>
#include <cstring>

#include "host/tile_reader.hpp"
#include "kernels/host/gathered_runs.hpp"

namespace weft::detail {
namespace {

constexpr index_t cache_line = 64;

/// Pieces of `bytes` each. Piece i goes from `from + offsets[i] * unit` to `to + i * pitch`.
struct Pieces {
  char* to;
  index_t pitch;
  const char* from;
  const index_t* offsets;
  index_t unit;
  index_t bytes;
  index_t count;
};

/// Long pieces fill the processor's queues before it sees the next ones, so it is told of those.
template <bool Long, class Move>
inline void for_each_piece(const Pieces& pieces, const Move& move) {
  constexpr index_t fetched_ahead = 16;
  const auto [to, pitch, from, offsets, unit, bytes, count] = pieces;
#pragma GCC unroll 4
  for (index_t i = 0; i < count; ++i) {
    if constexpr (Long) {
      const char* const later = from + offsets[std::min(i + fetched_ahead, count - 1)] * unit;
      __builtin_prefetch(later);
      __builtin_prefetch(later + bytes - 1);
    }
    move(to + i * pitch, from + offsets[i] * unit);
  }
}

/// For pieces of at least `Size` bytes and less than twice that, which two moves of a fixed size cover.
template <index_t Size>
void copy_short(const Pieces& pieces) {
  constexpr bool is_long = Size >= cache_line;
  const auto whole = [](char* to, const char* from) { std::memcpy(to, from, Size); };
  const index_t rest = pieces.bytes - Size;
  if (rest > 0) {
    return for_each_piece<is_long>(pieces, [&](char* to, const char* from) {
      whole(to, from);
      whole(to + rest, from + rest);
    });
  }
  if (pieces.pitch != Size || pieces.unit != Size) return for_each_piece<is_long>(pieces, whole);
  // As constants, these fold into the addresses.
  for_each_piece<is_long>({pieces.to, Size, pieces.from, pieces.offsets, Size, Size, pieces.count}, whole);
}

void copy(const Pieces& pieces) {
  const auto bytes = static_cast<std::size_t>(pieces.bytes);
  switch (std::bit_floor(bytes)) {
    case 1:
      return copy_short<1>(pieces);
    case 2:
      return copy_short<2>(pieces);
    case 4:
      return copy_short<4>(pieces);
    case 8:
      return copy_short<8>(pieces);
    case 16:
      return copy_short<16>(pieces);
    case 32:
      return Multiversioned<copy_short<32>>::best()(pieces);
    case 64:
      return Multiversioned<copy_short<64>>::best()(pieces);
    default:
      for_each_piece<true>(pieces, [bytes](char* to, const char* from) { std::memcpy(to, from, bytes); });
  }
}

void gather_rows(const HostSource& source, const index_t* offsets, index_t step, BlockSize size, char* to) {
  const index_t bytes = source.element_size;
  const index_t pitch = size.columns * bytes;
  const auto* const from = static_cast<const char*>(source.object);
  if (!source.is_memory()) {
    for (index_t row = 0; row < size.rows; ++row) {
      source.read(source.object, offsets[row], step, size.columns, to + row * pitch);
    }
  } else if (step == 1) {
    copy({to, pitch, from, offsets, bytes, pitch, size.rows});
  } else if (size.columns < short_row) {
    for (index_t column = 0; column < size.columns; ++column) {
      copy({to + column * bytes, pitch, from + column * step * bytes, offsets, bytes, bytes, size.rows});
    }
  } else {
    for (index_t row = 0; row < size.rows; ++row) {
      copy_block(to + row * pitch, {}, from + offsets[row] * bytes, {step}, {size.columns}, bytes);
    }
  }
}

}  // namespace

void copy_picked_columns(const PickedLines& lines, const void* from, const index_t* offsets, index_t line_step,
                         index_t element_size) {
  // The processor cannot foresee picks. If they touch most of a line, the next is fetched a part at a time meanwhile.
  constexpr index_t part_elements = 128;
  const auto [lowest, highest] = std::ranges::minmax(std::span(offsets, lines.width));
  const index_t span = (highest - lowest + 1) * element_size;
  const bool fetches = span <= lines.width * cache_line / 2;
  const index_t part_bytes = ceil_div(span, ceil_div(lines.width, part_elements));
  for (index_t line = 0; line < lines.count; ++line) {
    const char* const in = static_cast<const char*>(from) + line * line_step * element_size;
    char* const out = static_cast<char*>(lines.to) + line * lines.pitch * element_size;
    // After the last line this points past the block, which a prefetch may.
    const char* ahead = in + (line_step + lowest) * element_size;
    for (index_t done = 0; done < lines.width; done += part_elements, ahead += part_bytes) {
      for (index_t byte = 0; fetches && byte < part_bytes; byte += cache_line) __builtin_prefetch(ahead + byte);
      copy({out + done * element_size, element_size, in, offsets + done, element_size, element_size,
            std::min(part_elements, lines.width - done)});
    }
  }
}

void evaluate_picked_rows(const PickedLines& lines, const HostProgram& program, const index_t* offsets,
                          const index_t* steps) {
  auto* const to = static_cast<char*>(lines.to);
  if (program.loop == nullptr)
    return gather_rows(program.sources[0], offsets, steps[0], {lines.width, lines.count}, to);
  const index_t group = std::clamp<index_t>(staged_tile_elements(program) / lines.width, 1, lines.count);
  const index_t sources = std::ssize(program.sources);
  Scratch scratch;
  char** const stages = scratch.take<char*>(sources);
  const void** const in = scratch.take<const void*>(sources);
  for (index_t k = 0; k < sources; ++k) {
    in[k] = stages[k] = scratch.take<char>(group * lines.width * program.sources[k].element_size);
  }
  for (index_t first = 0; first < lines.count; first += group) {
    const BlockSize size{lines.width, std::min(group, lines.count - first)};
    for (index_t k = 0; k < sources; ++k) {
      gather_rows(program.sources[k], offsets + k * lines.count + first, steps[k], size, stages[k]);
    }
    program.loop(program.formula, to + first * lines.width * program.element_size, in, size.columns * size.rows);
  }
}

}  // namespace weft::detail
