// Sorting on the host's threads.
#include <bit>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"
#include "kernels/host/isa.hpp"
#include "sort/back_ends.hpp"
#include "sort/bitonic.hpp"
#include "sort/host_radix.hpp"

#ifdef WEFT_HAS_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>
#endif

namespace weft::detail::sorting {
namespace {

constexpr index_t elements_per_thread = index_t{1} << 14;

// Rows that are too short for a bitonic network of their own share one, if there are enough to fill its lanes.
constexpr index_t network_lanes = 8;
constexpr index_t longest_network = 128;
constexpr index_t network_length_per_row = 32;

/// A bitonic network beats quicksort while its words stay in the first-level cache.
constexpr index_t bitonic_bytes = index_t{32} << 10;
constexpr index_t shortest_bitonic = 24;

/// Sorts several short rows at once, one in each vector lane, with a network that no data makes branch.
template <class Key, bool Indices>
class NetworkSorter {
 public:
  explicit NetworkSorter(const Rows& rows) : rows_(rows), length_(static_cast<int>(rows.length)) {}

  void sort_rows(index_t first_row) {
    const Rows rows = rows_;
    const index_t count = std::min(network_lanes, rows.count - first_row);
    for (index_t lane = 0; lane < network_lanes; ++lane) {
      const index_t start = (first_row + std::min(lane, count - 1)) * length_;
      for (int i = 0; i < length_; ++i) {
        keys_[i][lane] = rows.key_of(rows.format.load<Key>(rows.in, start + i));
        if constexpr (Indices) columns_[i][lane] = i;
      }
    }
    merge_exchange();
    for (index_t lane = 0; lane < count; ++lane) {
      for (int i = 0; i < length_; ++i) {
        rows.store((first_row + lane) * length_ + i, keys_[i][lane], Indices ? columns_[i][lane] : 0);
      }
    }
  }

 private:
  /// Batcher's network for any length.
  void merge_exchange() {
    const auto top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(length_)) / 2);
    for (int bit = top; bit > 0; bit /= 2) {
      exchange_all(bit, 0, bit);
      for (int span = top; span > bit; span /= 2) exchange_all(bit, bit, span - bit);
    }
  }

  /// Orders each pair `(i, i + distance)` whose `i & bit` is `wanted`.
  void exchange_all(int bit, int wanted, int distance) {
    for (int i = wanted; i + distance < length_; i = (((i | bit) + 1) & ~bit) | wanted) {
      const int k = i + distance;
#pragma omp simd
      for (index_t lane = 0; lane < network_lanes; ++lane) {
        const Key a = keys_[i][lane];
        const Key b = keys_[k][lane];
        Key reversed = b < a;
        if constexpr (Indices) reversed |= Key{a == b} & Key{columns_[k][lane] < columns_[i][lane]};
        exchange_if(-reversed, keys_[i][lane], keys_[k][lane]);
        if constexpr (Indices) exchange_if(static_cast<int>(-reversed), columns_[i][lane], columns_[k][lane]);
      }
    }
  }

  template <class T>
  static void exchange_if(T mask, T& a, T& b) {
    const T difference = (a ^ b) & mask;
    a ^= difference;
    b ^= difference;
  }

  Rows rows_;
  int length_;
  Key keys_[longest_network][network_lanes];
  int columns_[Indices ? longest_network : 1][network_lanes];
};

template <class Key, bool Indices>
void network_sort(const Evaluation& evaluation, const Rows& rows) {
  evaluation.note({"kernel: sorting network on ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  const index_t groups = ceil_div(rows.count, network_lanes);
  parallel_ranges(team_for(evaluation, rows.size()), groups, [&](index_t first, index_t last) {
    NetworkSorter<Key, Indices> sorter(rows);
    for (index_t group = first; group < last; ++group) sorter.sort_rows(group * network_lanes);
  });
}

#ifdef WEFT_HAS_HIGHWAY
using WideWord = hwy::uint128_t;
#else
using WideWord = void;
#endif

/// A row as unsigned words. A column goes below its key in a word twice as wide, which makes any sort of them stable.
template <class Key, bool Indices>
struct Packed {
  using Word = Either<Indices, Either<sizeof(Key) == 4, std::uint64_t, WideWord>, Key>;

  static void pack(Rows rows, index_t start, Word* words) {
    rows.indices = Indices;  // as a constant, which takes its test out of the loop
    WEFT_SIMD
    for (index_t i = 0; i < rows.length; ++i) {
      const Key key = rows.key_of(rows.format.load<Key>(rows.in, start + i));
      if constexpr (!Indices) {
        words[i] = key;
      } else if constexpr (sizeof(Key) == 4) {
        words[i] = Word{key} << 32U | i;
      } else {
        words[i] = {static_cast<std::uint64_t>(i), key};
      }
    }
  }

  static void unpack(Rows rows, index_t start, const Word* words) {
    rows.indices = Indices;  // as a constant, which takes its test out of the loop
    WEFT_SIMD
    for (index_t i = 0; i < rows.length; ++i) {
      if constexpr (sizeof(Word) == 16) {
        rows.store(start + i, words[i].hi, static_cast<std::uint32_t>(words[i].lo));
      } else {
        rows.store(start + i, static_cast<Key>(words[i]), static_cast<std::uint32_t>(words[i]));
      }
    }
  }
};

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
  const index_t vectors = std::max<index_t>(std::bit_ceil<std::uint64_t>(ceil_div(rows.length, lanes)), bitonic_held);
  parallel_ranges(team, rows.count, [&](index_t first, index_t last) {
    Scratch scratch;
    Word* const words = scratch.take<Word>(vectors * lanes);
    Word* const spare = scratch.take<Word>(vectors * lanes);
    for (index_t row = first; row < last; ++row) {
      Multiversioned<Packing::pack>::best()(rows, row * rows.length, words);
      std::fill(words + rows.length, words + vectors * lanes, ~Word{0});
      const Word* const sorted = network.first(words, spare, vectors);
      Multiversioned<Packing::unpack>::best()(rows, row * rows.length, sorted);
    }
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
    for (index_t row = first; row < last; ++row) {
      Word* const words =
          in_place ? static_cast<Word*>(rows.out) + rows.length * row : work.data() + rows.length * member;
      Multiversioned<Packing::pack>::best()(rows, row * rows.length, words);
      sorter(words, rows.length, hwy::SortAscending());
      Multiversioned<Packing::unpack>::best()(rows, row * rows.length, words);
    }
  });
}
#endif

template <class Key, bool Indices>
void sort_keys(const Evaluation& evaluation, const Rows& rows) {
  constexpr index_t word_size = sizeof(Key) * (Indices ? 2 : 1);
  const auto team = static_cast<int>(std::min<index_t>(team_for(evaluation, rows.size()), rows.count));
  if constexpr (word_size <= 8) {
    if (rows.length >= shortest_bitonic && rows.length <= bitonic_bytes / word_size) {
      return bitonic_sort<Packed<Key, Indices>>(evaluation, rows, team);
    }
  }
  if (rows.length <= std::min(longest_network, rows.count * network_length_per_row)) {
    return network_sort<Key, Indices>(evaluation, rows);
  }
#ifdef WEFT_HAS_HIGHWAY
  // The radix sort takes a pass for each byte, and is otherwise as fast only when several threads share a row.
  constexpr int threads_to_match = 4;
  if (rows.format.bytes > 1 && team_for(evaluation, rows.length) < threads_to_match * team) {
    return quicksort<Packed<Key, Indices>>(evaluation, rows, team);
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
