// Looking up elements in an ordered table on the host's threads.
#include <atomic>
#include <vector>

#include "host/parallel.hpp"
#include "sort/back_ends.hpp"
#include "sort/host_table.hpp"

namespace weft::detail::sorting {
namespace {

constexpr index_t least_searches = 16;

/// Calls `take(block, first)` for the elements from `first` to `last`.
template <class Take>
void find_blocks(const HostTable& table, const Format& format, const void* elements, index_t first, index_t last,
                 bool after_ties, const Take& take) {
  HostTable::Block block;
  for (; first < last; first += block.size) {
    table.find(block, format, elements, first, last, after_ties);
    take(block, first);
  }
}

}  // namespace

void step_on_host(const Evaluation& evaluation, index_t count, const SearchSorted& step) {
  if (!repays_guide(count, least_searches, step.length)) return step_on_host<SearchSorted>(evaluation, count, step);
  const HostTable table(evaluation, step.format, step.sorted, step.length);
  parallel_ranges(team_for(evaluation, count), count, [&](index_t first, index_t last) {
    find_blocks(
        table, step.format, step.values, first, last, step.after_ties,
        [&](const HostTable::Block& block, index_t start) { std::copy_n(block.places, block.size, step.out + start); });
  });
}

void step_on_host(const Evaluation& evaluation, index_t count, const Interpolate& step) {
  if (!repays_guide(count, least_searches, step.points)) return step_on_host<Interpolate>(evaluation, count, step);
  const HostTable table(evaluation, format_of<double>(), step.xp, step.points);
  parallel_ranges(team_for(evaluation, count), count, [&](index_t first, index_t last) {
    find_blocks(table, step.format, step.in, first, last, true, [&](const HostTable::Block& block, index_t start) {
      const Interpolate own = step;  // which no store can alias
      for (index_t i = 0; i < block.size; ++i) own.out[start + i] = own.at(block.values[i], block.places[i] - 1);
    });
  });
}

void count_on_host(const Evaluation& evaluation, const Binning& binning) {
  const HostTable table(evaluation, binning.whole_edges ? binning.format : format_of<double>(), binning.bounds,
                        binning.bins + 1);
  const auto bin_range = [&](index_t first, index_t last, const auto& add) {
    find_blocks(table, binning.format, binning.in, first, last, true,
                [&](const HostTable::Block& block, index_t /*start*/) {
                  const index_t bins = binning.bins;
                  const std::uint64_t highest = table.key(bins);
                  for (index_t i = 0, size = block.size; i < size; ++i) {
                    if (block.places[i] > 0 && block.keys[i] <= highest) add(std::min(block.places[i], bins) - 1);
                  }
                });
  };
  const auto add_shared = [&](index_t bin, index_t count = 1) {
    std::atomic_ref(binning.counts[bin]).fetch_add(count, std::memory_order_relaxed);
  };
  const int team = team_for(evaluation, binning.size);
  parallel_ranges(team, binning.size, [&](index_t first, index_t last) {
    // Counts of a thread's own pay only if they are few beside its elements.
    if (team > 1 && binning.bins > std::min(last - first, index_t{1} << 20)) return bin_range(first, last, add_shared);
    std::vector<index_t> own(team > 1 ? binning.bins : 0);
    bin_range(first, last, [counts = team > 1 ? own.data() : binning.counts](index_t bin) { ++counts[bin]; });
    for (index_t bin = 0; bin < std::ssize(own); ++bin) add_shared(bin, own[bin]);
  });
}

}  // namespace weft::detail::sorting
