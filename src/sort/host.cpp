// Sorting, selection and counting on the host's threads.
#include <array>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "sort/back_ends.hpp"

namespace weft::detail::sorting {
namespace {

constexpr index_t elements_per_thread = index_t{1} << 14;

/// Up to here, comparing every pair is quicker than the passes of a radix sort.
constexpr index_t longest_ranked_row = 64;

/// Calls `body(member, first, last)` for `team` parts of `[0, size)`, which are the same however many threads run.
template <class Body>
void for_each_part(int team, index_t size, const Body& body) {
  const index_t share = ceil_div<index_t>(size, team);
  parallel_ranges(team, team, [&](index_t first, index_t last) {
    for (index_t member = first; member < last; ++member) {
      body(member, std::min(member * share, size), std::min((member + 1) * share, size));
    }
  });
}

/// Puts each element where the count of those before it says. The loops vectorise, and no branch depends on the data.
template <class Key>
void rank_row(const Rows& rows, index_t start) {
  const auto length = static_cast<std::uint32_t>(rows.length);
  Key keys[longest_ranked_row];
  for (std::uint32_t i = 0; i < length; ++i) keys[i] = rows.key_of(rows.format.load<Key>(rows.in, start + i));
  for (std::uint32_t i = 0; i < length; ++i) {
    std::uint32_t place = 0;
#pragma omp simd reduction(+ : place)
    for (std::uint32_t k = 0; k < i; ++k) place += keys[k] <= keys[i] ? 1 : 0;
#pragma omp simd reduction(+ : place)
    for (std::uint32_t k = i + 1; k < length; ++k) place += keys[k] < keys[i] ? 1 : 0;
    rows.store(start + place, keys[i], i);
  }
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
    for_each_part(team_, rows_.length, [&](index_t /*member*/, index_t first, index_t last) {
      const Rows rows = rows_;
      for (index_t i = first; i < last; ++i) {
        items_[i] = Item::of(rows.key_of(rows.format.load<typename Item::Key>(rows.in, start + i)), i);
      }
    });
    for (int shift = 0; shift < 8 * rows_.format.bytes; shift += 8) sort_by_byte(shift);
    for_each_part(team_, rows_.length, [&](index_t /*member*/, index_t first, index_t last) {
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
    for_each_part(team_, rows_.length, [&](index_t member, index_t first, index_t last) {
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
    for_each_part(team_, rows_.length, [&, digit](index_t member, index_t first, index_t last) {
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

/// Threads take rows of their own, unless the rows are few and long enough to share.
template <class Item>
void radix_sort(const Evaluation& evaluation, const Rows& rows) {
  const auto by_rows = static_cast<int>(std::min<index_t>(team_for(evaluation, rows.size()), rows.count));
  const int within_row = team_for(evaluation, rows.length);
  const int sorters = within_row > by_rows ? 1 : by_rows;
  const Work<Item> work(evaluation, 2 * rows.length * sorters, "sort keys");
  evaluation.note({"kernel: radix sort of ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  for_each_part(sorters, rows.count, [&](index_t member, index_t first, index_t last) {
    RadixSorter<Item> sorter(rows, sorters == 1 ? within_row : 1, work.data() + 2 * rows.length * member);
    for (index_t row = first; row < last; ++row) sorter.sort_row(row * rows.length);
  });
}

template <class Key>
void sort_keys(const Evaluation& evaluation, const Rows& rows) {
  if (rows.length > longest_ranked_row) {
    return rows.indices ? radix_sort<Indexed<Key>>(evaluation, rows) : radix_sort<Bare<Key>>(evaluation, rows);
  }
  evaluation.note({"kernel: rank sort of ", rows.count, " rows of ", rows.length});
  if (evaluation.dry()) return;
  parallel_ranges(team_for(evaluation, rows.size()), rows.count, [&](index_t first, index_t last) {
    const Rows own = rows;
    for (index_t row = first; row < last; ++row) rank_row<Key>(own, row * own.length);
  });
}

}  // namespace

int team_for(const Evaluation& evaluation, index_t size) {
  return static_cast<int>(std::clamp<index_t>(size / elements_per_thread, 1, evaluation.context().threads()));
}

void sort_on_host(const Evaluation& evaluation, const Rows& rows) {
  if (rows.format.bytes == 8) return sort_keys<std::uint64_t>(evaluation, rows);
  sort_keys<std::uint32_t>(evaluation, rows);
}

Found select_on_host(const Evaluation& evaluation, const bool* marks, index_t size) {
  const int team = team_for(evaluation, size);
  std::vector<index_t> starts(team + 1);
  for_each_part(team, size, [&](index_t member, index_t first, index_t last) {
    starts[member + 1] = std::accumulate(marks + first, marks + last, index_t{0});
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Found found{evaluation.temporary(Shape<1>{starts.back()}, sizeof(index_t), "positions"), starts.back()};
  auto* const positions = static_cast<index_t*>(found.buffer->data());
  for_each_part(team, size, [&](index_t member, index_t first, index_t /*last*/) {
    // Every position is stored, and the next overwrites it unless it is marked, which spares a branch.
    for (index_t i = first, next = starts[member], end = starts[member + 1]; next < end; ++i) {
      positions[next] = i;
      next += marks[i] ? 1 : 0;
    }
  });
  return found;
}

void count_on_host(const Evaluation& evaluation, const Binning& binning) {
  // Counts of a thread's own pay only if they are few beside its elements.
  const int team = team_for(evaluation, binning.size);
  const bool own_counts = binning.bins <= std::min(binning.size / team, index_t{1} << 20);
  const auto add = [&](index_t bin, index_t count) {
    std::atomic_ref(binning.counts[bin]).fetch_add(count, std::memory_order_relaxed);
  };
  parallel_ranges(team, binning.size, [&](index_t first, index_t last) {
    const Binning own = binning;
    std::vector<index_t> counts(own_counts ? own.bins : 0);
    for (index_t i = first; i < last; ++i) {
      const index_t bin = own.bin_of(own.format.value(own.in, i));
      if (bin >= 0 && own_counts) ++counts[bin];
      if (bin >= 0 && !own_counts) add(bin, 1);
    }
    for (index_t bin = 0; bin < std::ssize(counts); ++bin) add(bin, counts[bin]);
  });
}

}  // namespace weft::detail::sorting
