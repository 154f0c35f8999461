#include "host/block_copy.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "host/transpose.hpp"
#include "kernels/host/isa.hpp"
#include "kernels/host/parted.hpp"

namespace weft::detail {
namespace {

template <class Word>
struct Words {
  /// Elements may be aligned less strictly than a word of their size.
  using Loose __attribute__((may_alias, aligned(1))) = Word;

  /// With the step a constant, the compiler replaces the gather by whole vectors and shuffles.
  template <index_t Step>
  static void gather(Loose* to, const Loose* from, index_t count) {
    WEFT_SIMD
    for (index_t i = 0; i < count; ++i) to[i] = from[i * Step];
  }

  /// For a step from 2 to 4.
  static void forward_line(Loose* to, const Loose* from, index_t step, index_t count) {
    if (step == 2) return gather<2>(to, from, count);
    if (step == 3) return gather<3>(to, from, count);
    gather<4>(to, from, count);
  }

  /// The compiler does that only forwards if there are gaps, so this gathers pieces forwards and then reverses them.
  static void gather_backwards(Loose* to, const Loose* from, index_t step, index_t count) {
    constexpr index_t longest = 4096 / sizeof(Word);
    alignas(64) Word piece[longest];
    for (index_t end = count; end > 0; end -= longest) {
      const index_t length = std::min(end, longest);
      forward_line(piece, from - (end - 1) * step, step, length);
      gather<-1>(to + end - length, piece + length - 1, length);
    }
  }

  static void line(Loose* to, index_t to_step, const Loose* from, index_t from_step, index_t count) {
    // The compiler has no vectors of the widest words.
    if (sizeof(Word) == 16 && to_step == 1 && from_step == 1) return void(std::memmove(to, from, count * sizeof(Word)));
    if (to_step == 1 && from_step == 1) return gather<1>(to, from, count);
    if (to_step == 1 && from_step == 0) return gather<0>(to, from, count);
    if (to_step == 1 && from_step == -1) return gather<-1>(to, from, count);
    if (to_step == 1 && std::abs(from_step) <= 4) {
      return from_step > 0 ? forward_line(to, from, from_step, count) : gather_backwards(to, from, -from_step, count);
    }
#pragma GCC unroll 4
    for (index_t i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
  }

  /// The opposite of `Lines` gathers.
  template <index_t Lines>
  static void interleave(Loose* to, const Loose* from, index_t pitch, index_t count) {
    WEFT_SIMD
    for (index_t i = 0; i < count; ++i) {
      for (index_t line = 0; line < Lines; ++line) to[i * Lines + line] = from[i + line * pitch];
    }
  }

  static void block(char* to, BlockSteps to_steps, const char* from, BlockSteps from_steps, BlockSize size) {
    if (to_steps.row == 1 && to_steps.column == size.rows && from_steps.column == 1) {
      auto* const out = reinterpret_cast<Loose*>(to);
      const auto* const in = reinterpret_cast<const Loose*>(from);
      if (size.rows == 2) return interleave<2>(out, in, from_steps.row, size.columns);
      if (size.rows == 3) return interleave<3>(out, in, from_steps.row, size.columns);
      if (size.rows == 4) return interleave<4>(out, in, from_steps.row, size.columns);
    }
    for (index_t row = 0; row < size.rows; ++row) {
      line(reinterpret_cast<Loose*>(to) + row * to_steps.row, to_steps.column,
           reinterpret_cast<const Loose*>(from) + row * from_steps.row, from_steps.column, size.columns);
    }
  }
};

#if WEFT_AVX2_BLOCKS
/// Copies every other 4-byte word of each row, with better shuffles than GCC's for AVX2. Rows are longer than 8.
void copy_evens(char* to_rows, index_t to_pitch, const char* from_rows, index_t from_pitch, BlockSize size) {
  constexpr index_t bytes = sizeof(float);
  for (index_t row = 0; row < size.rows; ++row) {
    char* const to = to_rows + row * to_pitch * bytes;
    const char* const from = from_rows + row * from_pitch * bytes;
    // The last word has no neighbour to read. The eight before it may overlap the others, in place of a ragged end.
    const index_t last = size.columns - 1;
    for (index_t i = 0; i < last - 8; i += 8) copy_eight_parts<0>(to + i * bytes, from + 2 * i * bytes);
    copy_eight_parts<0>(to + (last - 8) * bytes, from + 2 * (last - 8) * bytes);
    std::memcpy(to + last * bytes, from + 2 * last * bytes, bytes);
  }
}
#endif

/// Turns round a block whose source has gaps along its rows too, by closing them a piece at a time.
template <class Word>
void close_and_turn(char* to, index_t to_pitch, const char* from, BlockSteps from_steps, BlockSize size) {
  constexpr index_t side = Transposer<Word>::side;
  constexpr index_t bytes = sizeof(Word);
  constexpr index_t longest = 4 * side;
  alignas(64) char piece[longest * side * bytes];
  const index_t length = std::min(longest, size.columns);
  // As in the transposer, the last piece along each axis overlaps the one before.
  for (index_t top = 0; top < size.rows; top += side) {
    for (index_t left = 0; left < size.columns; left += length) {
      const index_t row = std::min(top, size.rows - side);
      const index_t column = std::min(left, size.columns - length);
      const char* const first = from + (row * from_steps.row + column * from_steps.column) * bytes;
      Multiversioned<Words<Word>::block>::best()(piece, {1, length}, first, from_steps, {length, side});
      Multiversioned<Transposer<Word>::run>::best()(to + (column * to_pitch + row) * bytes, to_pitch, piece, length,
                                                    {side, length});
    }
  }
}

template <class Word>
void copy_words(char* to, BlockSteps to_steps, const char* from, BlockSteps from_steps, BlockSize size) {
  if constexpr (sizeof(Word) < 16) {
    if (lesser(size.columns, size.rows) >= Transposer<Word>::side) {
      const auto transpose = Multiversioned<Transposer<Word>::run>::best();
      if (to_steps.column == 1 && from_steps.row == 1)
        return transpose(to, to_steps.row, from, from_steps.column, size);
      if (to_steps.row == 1 && from_steps.column == 1) {
        return transpose(to, to_steps.column, from, from_steps.row, {size.rows, size.columns});
      }
      if (to_steps.row == 1) return close_and_turn<Word>(to, to_steps.column, from, from_steps, size);
    }
  }
#if WEFT_AVX2_BLOCKS
  if (sizeof(Word) == 4 && to_steps.column == 1 && from_steps.column == 2 && size.columns > 8 &&
      host_isa() == Isa::avx2) {
    return Multiversioned<copy_evens>::avx2(to, to_steps.row, from, from_steps.row, size);
  }
#endif
  Multiversioned<Words<Word>::block>::best()(to, to_steps, from, from_steps, size);
}

/// One flat loop over a table of places, since loops over such short lines would spend their time starting.
template <class Word>
void copy_tiny(char* to, BlockRun to_run, const char* from, BlockRun from_run, BlockSize size, index_t count) {
  using Loose = typename Words<Word>::Loose;
  struct {
    index_t to;
    index_t from;
  } places[max_tiny_block];
  index_t length = 0;
  for (index_t row = 0; row < size.rows; ++row) {
    for (index_t column = 0; column < size.columns; ++column) {
      places[length++] = {row * to_run.steps.row + column * to_run.steps.column,
                          row * from_run.steps.row + column * from_run.steps.column};
    }
  }
  for (index_t block = 0; block < count; ++block) {
    Loose* const target = reinterpret_cast<Loose*>(to) + block * to_run.distance;
    const Loose* const source = reinterpret_cast<const Loose*>(from) + block * from_run.distance;
#pragma GCC unroll 4
    for (index_t i = 0; i < length; ++i) target[places[i].to] = source[places[i].from];
  }
}

}  // namespace

void copy_tiny_blocks(char* to, BlockRun to_run, const char* from, BlockRun from_run, BlockSize size, index_t count,
                      index_t element_size) {
  constexpr decltype(&copy_tiny<std::uint8_t>) copies[] = {copy_tiny<std::uint8_t>, copy_tiny<std::uint16_t>,
                                                           copy_tiny<std::uint32_t>, copy_tiny<std::uint64_t>,
                                                           copy_tiny<__uint128_t>};
  copies[std::countr_zero(static_cast<std::size_t>(element_size))](to, to_run, from, from_run, size, count);
}

void copy_block(char* to, BlockSteps to_steps, const char* from, BlockSteps from_steps, BlockSize size,
                index_t element_size) {
  if (to_steps.row == size.columns * to_steps.column && from_steps.row == size.columns * from_steps.column) {
    size = {size.columns * size.rows, 1};
  }
  // The inner loop should be long, and should follow the source through memory.
  constexpr index_t short_line = 8;
  const bool source_runs_down = from_steps.row != 0 && std::abs(from_steps.row) < std::abs(from_steps.column);
  if (size.rows >= short_line && (size.columns < short_line || source_runs_down)) {
    std::swap(size.columns, size.rows);
    std::swap(to_steps.column, to_steps.row);
    std::swap(from_steps.column, from_steps.row);
  }
  if (element_size == 1) return copy_words<std::uint8_t>(to, to_steps, from, from_steps, size);
  if (element_size == 2) return copy_words<std::uint16_t>(to, to_steps, from, from_steps, size);
  if (element_size == 4) return copy_words<std::uint32_t>(to, to_steps, from, from_steps, size);
  if (element_size == 8) return copy_words<std::uint64_t>(to, to_steps, from, from_steps, size);
  if (element_size == 16) return copy_words<__uint128_t>(to, to_steps, from, from_steps, size);
  const index_t together = to_steps.column == 1 && from_steps.column == 1 ? size.columns : 1;
  for (index_t row = 0; row < size.rows; ++row) {
    for (index_t column = 0; column < size.columns; column += together) {
      std::memcpy(to + (row * to_steps.row + column * to_steps.column) * element_size,
                  from + (row * from_steps.row + column * from_steps.column) * element_size, together * element_size);
    }
  }
}

}  // namespace weft::detail
