// Sorting on the host's threads.
#include <bit>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"
#include "host/wide_transpose.hpp"
#include "kernels/host/isa.hpp"
#include "sort/back_ends.hpp"
#include "sort/bitonic.hpp"
#include "sort/host_radix.hpp"
#include "sort/host_words.hpp"

#ifdef WEFT_HAS_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>
#endif

namespace weft::detail::sorting {
namespace {

constexpr index_t elements_per_thread = index_t{1} << 14;

/// A bitonic network beats quicksort while its words stay in the first-level cache.
constexpr index_t bitonic_bytes = index_t{32} << 10;
/// Rows up to this long are sorted side by side, if there are enough of them.
constexpr index_t longest_in_lanes = 512;

/// A cache line's worth.
template <class Word>
constexpr int rows_in_lanes = 64 / sizeof(Word);

#ifdef WEFT_HAS_HIGHWAY
using WideWord = hwy::uint128_t;
#else
using WideWord = void;
#endif

index_t padded_for_network(index_t vectors) {
  return static_cast<index_t>(std::bit_ceil<std::uint64_t>(std::max<index_t>(vectors, bitonic_held)));
}

template <class Word>
auto widest_column_sort() {
  constexpr int pitch = rows_in_lanes<Word>;
#ifdef __x86_64__
  if (host_isa() == Isa::avx512) return Multiversioned<Bitonic<Word, 64, pitch>::sort_columns>::avx512;
  if (host_isa() == Isa::avx2) return Multiversioned<Bitonic<Word, 32, pitch>::sort_columns>::avx2;
#endif
  return Multiversioned<Bitonic<Word, 16, pitch>::sort_columns>::baseline;
}

/// A transpose only moves bits, so that of floating-point numbers serves.
template <class Word>
void transpose_words(Word* to, index_t to_pitch, const Word* from, index_t from_pitch, BlockSize size) {
  using Real = Either<sizeof(Word) == 4, float, double>;
  transpose_into(reinterpret_cast<Real*>(to), to_pitch, reinterpret_cast<const Real*>(from), from_pitch, size);
}

/// Turns a group of rows round, so that each has a vector lane and the network needs no shuffle.
template <class Packing>
void sort_in_lanes(const Evaluation& evaluation, const Rows& rows, int team) {
  using Word = typename Packing::Word;
  constexpr index_t lanes = rows_in_lanes<Word>;
  evaluation.note({"kernel: sorting network on ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  const index_t padded = padded_for_network(rows.length);
  const auto network = widest_column_sort<Word>();
  parallel_ranges(team, ceil_div(rows.count, lanes), [&](index_t first, index_t last) {
    Scratch scratch;
    Word* const words = scratch.take<Word>(rows.length * lanes);
    Word* const turned = scratch.take<Word>(padded * lanes);
    std::fill_n(turned, padded * lanes, ~Word{0});  // The padding sorts last, and so stays where it is.
    std::fill_n(words, rows.length * lanes, 0);     // for the lanes that a last, short group leaves idle
    const auto sort = [&](Word* group) {
      transpose_words(turned, lanes, group, rows.length, {rows.length, lanes});
      network(turned, padded);
      transpose_words(group, rows.length, turned, lanes, {lanes, rows.length});
      return group;
    };
    for (index_t row = first * lanes; row < last * lanes; row += lanes) {
      sort_group<Packing>(rows, RowGroup(rows, row, std::min(lanes, rows.count - row)), words, sort);
    }
  });
}

/// The network with the widest vectors that this processor has and a row needs, and their lanes.
template <class Word>
std::pair<Word* (*)(Word*, Word*, index_t), index_t> widest_bitonic([[maybe_unused]] index_t length) {
#ifdef __x86_64__
  if (host_isa() == Isa::avx512 && length > bitonic_held * Bitonic<Word, 32>::lanes)
    return {Multiversioned<Bitonic<Word, 64>::sort>::avx512, Bitonic<Word, 64>::lanes};
  if (host_isa() >= Isa::avx2) return {Multiversioned<Bitonic<Word, 32>::sort>::avx2, Bitonic<Word, 32>::lanes};
#endif
  return {Multiversioned<Bitonic<Word, 16>::sort>::baseline, Bitonic<Word, 16>::lanes};
}

template <class Packing>
void bitonic_sort(const Evaluation& evaluation, const Rows& rows, int team) {
  using Word = typename Packing::Word;
  evaluation.note({"kernel: bitonic sort of ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  const auto network = widest_bitonic<Word>(rows.length);
  const index_t lanes = network.second;
  const index_t vectors = padded_for_network(ceil_div(rows.length, lanes));
  parallel_ranges(team, rows.count, [&](index_t first, index_t last) {
    Scratch scratch;
    Word* const words = scratch.take<Word>(vectors * lanes);
    Word* const spare = scratch.take<Word>(vectors * lanes);
    const auto sort = [&](Word* row) {
      std::fill(row + rows.length, row + vectors * lanes, ~Word{0});
      return network.first(row, row == words ? spare : words, vectors);
    };
    for (index_t row = first; row < last; ++row) sort_group<Packing>(rows, RowGroup(rows, row, 1), words, sort);
  });
}

#ifdef WEFT_HAS_HIGHWAY
/// Highway's vectorised quicksort. It works in the result's memory if words are as wide as its elements.
template <class Packing>
void quicksort(const Evaluation& evaluation, const Rows& rows, int team) {
  using Word = typename Packing::Word;
  const bool in_place = sizeof(Word) == (rows.indices ? sizeof(index_t) : rows.format.bytes);
  const Work<Word> work(evaluation, in_place ? 0 : rows.length * team, "sort keys");
  evaluation.note({"kernel: quicksort of ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  parallel_ranges(team, rows.count, [&](index_t first, index_t last, int member) {
    const hwy::Sorter sorter;
    const auto sort = [&](Word* row) {
      sorter(row, rows.length, hwy::SortAscending());
      return row;
    };
    for (index_t row = first; row < last; ++row) {
      Word* const words =
          in_place ? static_cast<Word*>(rows.out) + rows.length * row : work.data() + rows.length * member;
      sort_group<Packing>(rows, RowGroup(rows, row, 1), words, sort);
    }
  });
}
#endif

template <class Key, bool Indices>
void sort_keys(const Evaluation& evaluation, const Rows& rows) {
  using Full = WholeKeys<Key, Indices, Either<Indices, Either<sizeof(Key) == 4, std::uint64_t, WideWord>, Key>>;
  using Narrow = Either<Indices && sizeof(Key) == 8, CutKeys, Full>;
  using Word = typename Narrow::Word;
  const auto team = static_cast<int>(std::min<index_t>(team_for(evaluation, rows.size()), rows.count));
  const bool fills_lanes = 4 * rows.count >= 3 * rows_in_lanes<Word> || rows.length <= bitonic_held;
  if (rows.length <= longest_in_lanes && fills_lanes) return sort_in_lanes<Narrow>(evaluation, rows, team);
  if (rows.length <= bitonic_bytes / index_t{sizeof(Word)}) return bitonic_sort<Narrow>(evaluation, rows, team);
#ifdef WEFT_HAS_HIGHWAY
  // The radix sort takes a pass for each byte, and is otherwise as fast only when several threads share a row.
  constexpr int threads_to_match = 4;
  if (rows.format.bytes > 1 && team_for(evaluation, rows.length) < threads_to_match * team) {
    return quicksort<Full>(evaluation, rows, team);
  }
#endif
  radix_sort<Either<Indices, Indexed<Key>, Bare<Key>>>(evaluation, rows, team);
}

template <class Key>
void sort_keys(const Evaluation& evaluation, const Rows& rows) {
  rows.indices ? sort_keys<Key, true>(evaluation, rows) : sort_keys<Key, false>(evaluation, rows);
}

}  // namespace

int team_for(const Evaluation& evaluation, index_t size) {
  return static_cast<int>(std::clamp<index_t>(size / elements_per_thread, 1, evaluation.context().threads()));
}

void sort_on_host(const Evaluation& evaluation, const Rows& rows) {
  if (rows.format.bytes == 8) return sort_keys<std::uint64_t>(evaluation, rows);
  sort_keys<std::uint32_t>(evaluation, rows);
}

}  // namespace weft::detail::sorting
