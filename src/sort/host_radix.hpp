/// @file
/// A radix sort on the host, in which several threads can share a row.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "host/parallel.hpp"
#include "sort/back_ends.hpp"

namespace weft::detail::sorting {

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

/// `by_rows` threads take rows of their own, unless the rows are few and long enough to share.
template <class Item>
void radix_sort(const Evaluation& evaluation, const Rows& rows, int by_rows) {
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

}  // namespace weft::detail::sorting
