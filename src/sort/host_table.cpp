#include "sort/host_table.hpp"

#include <algorithm>
#include <utility>

#include "kernels/host/isa.hpp"

namespace weft::detail::sorting {
namespace {

/// One search is a chain of loads, so this many run side by side.
constexpr int together = 8;

/// Fills in all but the places.
void decode(HostTable::Block& block, const Cells cells, const Format format, const void* elements, index_t first) {
  const index_t size = block.size;
  const auto widen = [&](const Format known) {
    WEFT_SIMD
    for (index_t i = 0; i < size; ++i) block.values[i] = known.value(elements, first + i);
  };
  // A constant format leaves no tests in the loop, which then vectorises.
  if (format == format_of<float>()) {
    widen(format_of<float>());
  } else if (format == format_of<double>()) {
    widen(format_of<double>());
  } else {
    widen(format);
  }
  for (index_t i = 0; i < size; ++i) {
    block.cells[i] = cells.of(block.values[i]);
    block.keys[i] = format_of<double>().tied_key(bit_cast<std::uint64_t>(block.values[i]));
  }
}

template <bool AfterTies>
void search(HostTable::Block& block, const std::uint64_t* table, const index_t* starts, index_t window) {
  for (index_t first = 0; first < block.size; first += together) {
    Array<index_t, together> places;
    for (int k = 0; k < together; ++k) places[k] = starts[block.cells[first + k]];
    const std::uint64_t* const keys = block.keys + first;
    skip_before(places, window, [&](int k, index_t i) { return AfterTies ? table[i] <= keys[k] : table[i] < keys[k]; });
    for (int k = 0; k < together; ++k) block.places[first + k] = places[k];
  }
}

}  // namespace

HostTable::HostTable(const Evaluation& evaluation, const Format& format, const void* entries, index_t length)
    : whole_keys_(format.bytes == 8 && format.infinity == 0),
      cells_(Cells::over(format, entries, length)),
      keys_(evaluation, length, "the table's keys"),
      starts_(evaluation, cells_.count, "the table's guide") {
  const std::span starts(starts_.data(), cells_.count);
  std::ranges::fill(starts, 0);
  Block block;
  for (index_t first = 0; first < length; first += block.size) {
    load(block, format, entries, first, length);
    std::copy_n(block.keys, block.size, keys_.data() + first);
    for (index_t i = 0; i < block.size; ++i) window_ = std::max(window_, ++starts[block.cells[i]]);
  }
  index_t before = 0;
  for (index_t& start : starts) before += std::exchange(start, std::min(before, length - window_));
}

void HostTable::load(Block& block, const Format& format, const void* elements, index_t first, index_t last) const {
  block.size = std::min(Block::capacity, last - first);
  Multiversioned<decode>::best()(block, cells_, format, elements, first);
  for (index_t i = 0; whole_keys_ && i < block.size; ++i)
    block.keys[i] = format.tied_key(format.load(elements, first + i));
}

void HostTable::find(Block& block, const Format& format, const void* elements, index_t first, index_t last,
                     bool after_ties) const {
  load(block, format, elements, first, last);
  (after_ties ? search<true> : search<false>)(block, keys_.data(), starts_.data(), window_);
}

}  // namespace weft::detail::sorting
