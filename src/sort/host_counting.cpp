// Selection and counting on the host's threads.
#include <atomic>
#include <numeric>
#include <vector>

#include "host/parallel.hpp"
#include "sort/back_ends.hpp"

namespace weft::detail::sorting {

Found select_on_host(const Evaluation& evaluation, const bool* marks, index_t size) {
  const int team = team_for(evaluation, size);
  std::vector<index_t> starts(team + 1);
  parallel_ranges(team, size, [&](index_t first, index_t last, int member) {
    starts[member + 1] = std::accumulate(marks + first, marks + last, index_t{0});
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Found found{evaluation.temporary(Shape<1>{starts.back()}, sizeof(index_t), "positions"), starts.back()};
  auto* const positions = static_cast<index_t*>(found.buffer->data());
  parallel_ranges(team, size, [&](index_t first, index_t /*last*/, int member) {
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
      const index_t bin = own.bin_of(own.format.load(own.in, i));
      if (bin >= 0 && own_counts) ++counts[bin];
      if (bin >= 0 && !own_counts) add(bin, 1);
    }
    for (index_t bin = 0; bin < std::ssize(counts); ++bin) add(bin, counts[bin]);
  });
}

}  // namespace weft::detail::sorting
