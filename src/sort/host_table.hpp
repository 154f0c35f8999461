/// @file
/// An ordered table on the host, prepared for many searches.
#pragma once

#include <cstdint>

#include "core/dense.hpp"
#include "sort/search.hpp"

namespace weft::detail::sorting {

/// Every search covers as many entries as the fullest of its `Cells` has, so none branches. That is one or two for a
/// smooth table, and never more than all.
class HostTable {
 public:
  /// Elements that have been looked up.
  struct Block {
    static constexpr index_t capacity = 256;
    index_t size = 0;
    double values[capacity];
    std::uint64_t keys[capacity] = {};
    int cells[capacity] = {};
    index_t places[capacity];  ///< How many entries come before each.
  };

  /// The time and memory are in proportion to `length`. Entries out of order make places wrong, but not out of range.
  HostTable(const Evaluation& evaluation, const Format& format, const void* entries, index_t length);

  /// Looks up as many as fit of the elements from `first` to `last`. A table of 64-bit integers takes only its own
  /// format.
  void find(Block& block, const Format& format, const void* elements, index_t first, index_t last,
            bool after_ties) const;

  std::uint64_t key(index_t i) const { return keys_.data()[i]; }

 private:
  void load(Block& block, const Format& format, const void* elements, index_t first, index_t last) const;

  bool whole_keys_;  ///< Whether keys are those of 64-bit integers, or else of doubles, which hold every other type.
  Cells cells_;
  Work<std::uint64_t> keys_;
  Work<index_t> starts_;
  index_t window_ = 0;
};

}  // namespace weft::detail::sorting
