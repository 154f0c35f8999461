// Sorting on the host's threads.
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "kernels/host/isa.hpp"
#include "sort/back_ends.hpp"

#ifdef WEFT_HAS_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>
#endif

namespace weft::detail::sorting {
namespace {

constexpr index_t elements_per_thread = index_t{1} << 14;

// A network beats the passes of a radix sort on short rows, if there are enough to fill its lanes.
constexpr index_t network_lanes = 8;
constexpr index_t longest_network = 256;
constexpr index_t network_length_per_row = 32;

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

template <class Word>
struct Bare {
  using Key = Word;
  Key key;
  static constexpr std::uint32_t column = 0;

  static Bare of(Key key, index_t /*column*/) { return {key}; }
};

template <class Word>
struct Indexed {
  using Key = Word;
  Key key;
  std::uint32_t column;

  static Indexed of(Key key, index_t column) { return {key, static_cast<std::uint32_t>(column)}; }
};

/// Sorts one row at a time with a team of threads, a byte a pass, from the lowest byte up.
template <class Item>
class RadixSorter {
 public:
  /// `work` has room for two rows.
  RadixSorter(const Rows& rows, int team, Item* work)
      : rows_(rows), team_(team), items_(work), spare_(work + rows.length), places_(team) {}

  void sort_row(index_t start) {
    parallel_ranges(team_, rows_.length, [&](index_t first, index_t last) {
      const Rows rows = rows_;
      for (index_t i = first; i < last; ++i) {
        items_[i] = Item::of(rows.key_of(rows.format.load<typename Item::Key>(rows.in, start + i)), i);
      }
    });
    for (int shift = 0; shift < 8 * rows_.format.bytes; shift += 8) sort_by_byte(shift);
    parallel_ranges(team_, rows_.length, [&](index_t first, index_t last) {
      const Rows rows = rows_;
      for (index_t i = first; i < last; ++i) rows.store(start + i, items_[i].key, items_[i].column);
    });
  }

 private:
  using Places = std::array<index_t, 256>;

  void sort_by_byte(int shift) {
    const auto digit = [shift](const Item& item) { return item.key >> shift & 0xFFU; };
    const Item* const from = items_;
    Item* const to = spare_;
    parallel_ranges(team_, rows_.length, [&](index_t first, index_t last, int member) {
      Places& counts = places_[member] = {};
      for (index_t i = first; i < last; ++i) ++counts[digit(from[i])];
    });
    index_t like_the_first = 0;
    for (const Places& counts : places_) like_the_first += counts[digit(from[0])];
    if (like_the_first == rows_.length) return;

    index_t next = 0;
    for (std::size_t value = 0; value < Places().size(); ++value) {
      for (Places& places : places_) next += std::exchange(places[value], next);
    }
    parallel_ranges(team_, rows_.length, [&, digit](index_t first, index_t last, int member) {
      Places& places = places_[member];
      for (index_t i = first; i < last; ++i) {
        const Item item = from[i];
        to[places[digit(item)]++] = item;
      }
    });
    std::swap(items_, spare_);
  }

  Rows rows_;
  int team_;
  Item* items_;
  Item* spare_;
  std::vector<Places> places_;
};

#ifdef WEFT_HAS_HIGHWAY
/// Sorts one row at a time with Highway's vectorised quicksort. A column goes below its key in a word twice as wide,
/// which makes the sort stable.
template <class Key, bool Indices>
struct Quicksort {
  using Word = Either<Indices, Either<sizeof(Key) == 4, std::uint64_t, hwy::uint128_t>, Key>;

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

  static void run(const Evaluation& evaluation, const Rows& rows, int team) {
    const Work<Word> work(evaluation, rows.length * team, "sort keys");
    evaluation.note({"kernel: quicksort of ", rows.count, " rows of ", rows.length});
    if (evaluation.dry()) return;
    parallel_ranges(team, rows.count, [&](index_t first, index_t last, int member) {
      const hwy::Sorter sorter;
      Word* const words = work.data() + rows.length * member;
      for (index_t row = first; row < last; ++row) {
        Multiversioned<pack>::best()(rows, row * rows.length, words);
        sorter(words, rows.length, hwy::SortAscending());
        Multiversioned<unpack>::best()(rows, row * rows.length, words);
      }
    });
  }
};
#endif

int team_by_rows(const Evaluation& evaluation, const Rows& rows) {
  return static_cast<int>(std::min<index_t>(team_for(evaluation, rows.size()), rows.count));
}

/// Threads take rows of their own, unless the rows are few and long enough to share.
template <class Item>
void radix_sort(const Evaluation& evaluation, const Rows& rows) {
  const int by_rows = team_by_rows(evaluation, rows);
  const int within_row = team_for(evaluation, rows.length);
  const int sorters = within_row > by_rows ? 1 : by_rows;
  const Work<Item> work(evaluation, 2 * rows.length * sorters, "sort keys");
  evaluation.note({"kernel: radix sort of ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  parallel_ranges(sorters, rows.count, [&](index_t first, index_t last, int member) {
    RadixSorter<Item> sorter(rows, sorters == 1 ? within_row : 1, work.data() + 2 * rows.length * member);
    for (index_t row = first; row < last; ++row) sorter.sort_row(row * rows.length);
  });
}

template <class Key>
void sort_keys(const Evaluation& evaluation, const Rows& rows) {
  const index_t longest = rows.indices ? longest_network / 2 : longest_network;
  if (rows.length <= std::min(longest, rows.count * network_length_per_row)) {
    return rows.indices ? network_sort<Key, true>(evaluation, rows) : network_sort<Key, false>(evaluation, rows);
  }
#ifdef WEFT_HAS_HIGHWAY
  // The radix sort takes a pass for each byte, and is otherwise as fast only when several threads share a row.
  constexpr int threads_to_match = 4;
  const int team = team_by_rows(evaluation, rows);
  if (rows.format.bytes > 1 && team_for(evaluation, rows.length) < threads_to_match * team) {
    return rows.indices ? Quicksort<Key, true>::run(evaluation, rows, team)
                        : Quicksort<Key, false>::run(evaluation, rows, team);
  }
#endif
  rows.indices ? radix_sort<Indexed<Key>>(evaluation, rows) : radix_sort<Bare<Key>>(evaluation, rows);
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
