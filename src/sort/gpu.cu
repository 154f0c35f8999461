// Sorting, selection and counting on the GPU.
#include <bit>
#include <numeric>
#include <vector>

#include "core/answer.hpp"
#include "gpu/for_each.hpp"
#include "kernels/gpu/launch.hpp"
#include "sort/back_ends.hpp"
#include "sort/block_sort.hpp"
#include "sort/primitives.hpp"
#include "sort/select.hpp"

namespace weft::detail::sorting {
namespace {

constexpr int block_threads = 256;
constexpr index_t max_blocks = max_launch_threads / BlockSort::max_threads;

WEFT_DEVICE index_t thread_in_grid() { return static_cast<index_t>(blockIdx.x) * block_threads + threadIdx.x; }
WEFT_DEVICE index_t threads_in_grid() { return static_cast<index_t>(gridDim.x) * block_threads; }

/// Sums of integers do not depend on their order, so these atomics are deterministic.
WEFT_DEVICE void add_to(index_t& total, unsigned count) {
  if (count != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total), static_cast<unsigned long long>(count));
}

/// Enough blocks to fill the GPU, whose threads loop over the elements. No block sees 2^32 of them.
index_t blocks_for(const Evaluation& evaluation, index_t size) {
  const index_t filling = greater(index_t{16} * device_properties(evaluation).multiprocessors, size / max_batch + 1);
  return lesser(filling, ceil_div<index_t>(size, block_threads));
}

template <class Key>
struct Encode {
  Rows rows;
  Divider<std::uint64_t> length;
  Key* keys;
  std::uint32_t* columns;

  WEFT_DEVICE void operator()(index_t i) const {
    keys[i] = rows.key_of(rows.format.load<Key>(rows.in, i));
    if (rows.indices) columns[i] = static_cast<std::uint32_t>(i - length.quotient(i) * length.divisor);
  }
};

template <class Key>
struct Decode {
  Rows rows;
  const Key* keys;
  const std::uint32_t* columns;

  WEFT_DEVICE void operator()(index_t i) const {
    rows.store(i, rows.indices ? 0 : keys[i], rows.indices ? columns[i] : 0);
  }
};

struct BoundRows {
  int* bounds;
  index_t length;

  WEFT_DEVICE void operator()(index_t row) const { bounds[row] = static_cast<int>(row * length); }
};

/// Gathers the bits in which elements differ from the first. A thread stops at one in the top byte: no pass is spared
/// then.
struct FindDifferences {
  static constexpr index_t threads = index_t{1} << 18;
  static constexpr int together = 8;
  Rows rows;
  Answer::Word* differences;

  WEFT_DEVICE void operator()(index_t thread) const {
    const Format& format = rows.format;
    const std::uint64_t first = format.load(rows.in, 0);
    std::uint64_t own = 0;
    for (index_t i = thread; i < rows.size() && own >> (8 * format.bytes - 8) == 0; i += together * threads) {
      WEFT_UNROLL
      for (int k = 0; k < together; ++k) own |= format.load(rows.in, lesser(i + k * threads, rows.size() - 1)) ^ first;
    }
    for (int half = shuffle_threads / 2; half > 0; half /= 2) own |= shuffle_down(own, half);
    if (lane_in_group() == 0) atomicOr(differences, static_cast<Answer::Word>(own));
  }
};

/// Waits for the blocks' counts.
index_t total_of(const Evaluation& evaluation, const NotedMarks& noted) {
  std::vector<index_t> counts(noted.blocks);
  const Layout layout = dense_layout(evaluation.function(), Shape<1>{noted.blocks});
  transfer(evaluation.context(), evaluation.function(), {counts.data(), sizeof(index_t), layout},
           {noted.counts.data, sizeof(index_t), layout, noted.counts.owner().get()});
  return std::accumulate(counts.begin(), counts.end(), index_t{0});
}

/// How rows are sorted in shared memory.
struct BlockShape {
  index_t threads_per_row;
  index_t rows_per_block;
  index_t threads;
  std::size_t shared_bytes;

  explicit BlockShape(const Rows& rows)
      : threads_per_row(ceil_div<index_t>(rows.length, BlockSort::items)),
        rows_per_block(greater<index_t>(block_threads / threads_per_row, 1)),
        threads(rows_per_block * threads_per_row),
        shared_bytes(threads * BlockSort::items *
                     (greater(rows.format.bytes, 4) + (rows.indices ? sizeof(BlockSort::Column) : 0))) {}
};

template <class Key>
void block_sort(const Evaluation& evaluation, const Rows& rows) {
  const auto [threads_per_row, rows_per_block, threads, shared_bytes] = BlockShape(rows);
  BlockSort job{rows, 0, static_cast<int>(rows_per_block), static_cast<int>(threads_per_row),
                Divider<std::uint32_t>(threads_per_row * BlockSort::items)};
  evaluation.note({"kernel: merge sort of ", rows.count, " rows of ", rows.length, " in shared memory"});
  for (; job.first_row < rows.count; job.first_row += max_blocks * rows_per_block) {
    const index_t blocks = lesser(ceil_div(rows.count - job.first_row, rows_per_block), max_blocks);
    launch(evaluation, rows.indices ? sort_in_blocks<Key, true> : sort_in_blocks<Key, false>,
           {blocks, static_cast<int>(threads), shared_bytes}, job);
  }
}

/// How many rows one call of the library sorts. A segmented sort has only a block for each row, while a sort of one row
/// has the whole GPU but launches several kernels.
index_t rows_per_call(const Rows& rows) {
  constexpr index_t keys_per_block_in_one_launch_time = 8192;
  constexpr index_t longest_segment = index_t{1} << 21;
  const bool segmented = rows.length <= lesser(rows.count * keys_per_block_in_one_launch_time, longest_segment);
  return segmented ? lesser(rows.count, max_batch / rows.length) : 1;
}

template <class Key>
void sort_keys(const Evaluation& evaluation, const Rows& rows) {
  if (!sorts_by_radix_on_gpu(evaluation, rows)) return block_sort<Key>(evaluation, rows);
  const bool converts = rows.indices || rows.format != Format{sizeof(Key)};
  const index_t batch = rows_per_call(rows);
  const index_t indexed = rows.indices ? rows.size() : 0;
  const Work<Key> keys(evaluation, converts ? rows.size() : 0, "sort keys");
  const Work<Key> sorted_keys(evaluation, converts ? rows.size() : 0, "sorted keys");
  const Work<std::uint32_t> columns(evaluation, indexed, "indices");
  const Work<std::uint32_t> sorted_columns(evaluation, indexed, "sorted indices");
  const Work<int> bounds(evaluation, batch > 1 ? batch + 1 : 0, "the rows' bounds");

  if (converts) {
    evaluation.note({"kernel: elements to sort keys"});
    step_on_gpu(evaluation, rows.size(),
                Encode<Key>{rows, Divider<std::uint64_t>(rows.length), keys.data(), columns.data()});
  }
  if (batch > 1) {
    evaluation.note({"kernel: the rows' bounds"});
    step_on_gpu(evaluation, batch + 1, BoundRows{bounds.data(), rows.length});
  }
  const Key* const from = converts ? keys.data() : static_cast<const Key*>(rows.in);
  Key* const to = converts ? sorted_keys.data() : static_cast<Key*>(rows.out);
  for (index_t row = 0; row < rows.count; row += batch) {
    const index_t count = lesser(batch, rows.count - row);
    const auto part = [&](auto* array) { return array != nullptr ? array + row * rows.length : nullptr; };
    run_primitive(evaluation,
                  DeviceSort<Key>{part(from), part(to), part(columns.data()), part(sorted_columns.data()), rows.indices,
                                  count * rows.length, 8 * rows.format.bytes - rows.shared_bits,
                                  static_cast<int>(count), bounds.data()});
    evaluation.note({"kernel: radix sort of ", count, " rows of ", rows.length});
  }
  if (!converts) return;
  evaluation.note({"kernel: sort keys to results"});
  step_on_gpu(evaluation, rows.size(), Decode<Key>{rows, sorted_keys.data(), sorted_columns.data()});
}

template <class Step>
void launch_selecting(const Evaluation& evaluation, void (*kernel)(Selecting<Step>), const NotedMarks& noted,
                      const Step& step) {
  const Selecting<Step> job{step, noted.size, noted.stretch, static_cast<std::uint32_t*>(noted.bits.data),
                            static_cast<index_t*>(noted.counts.data)};
  launch(evaluation, kernel, {noted.blocks, select_threads, select_shared_bytes}, job);
}

/// Up to here, a block counts in shared memory.
constexpr index_t max_shared_bins = 8192;

WEFT_KERNEL(block_threads) count_bins(const Binning job) {
  constexpr int loads_in_flight = 4;
  auto* const counts = shared_memory<unsigned>();
  const index_t shared_bins = job.bins <= max_shared_bins ? job.bins : 0;
  for (index_t bin = threadIdx.x; bin < shared_bins; bin += block_threads) counts[bin] = 0;
  __syncthreads();
  for (index_t first = thread_in_grid(); first < job.size; first += loads_in_flight * threads_in_grid()) {
    std::uint64_t bits[loads_in_flight];
    WEFT_UNROLL
    for (int k = 0; k < loads_in_flight; ++k) {
      bits[k] = job.format.load(job.in, lesser(first + k * threads_in_grid(), job.size - 1) * job.step);
    }
    WEFT_UNROLL
    for (int k = 0; k < loads_in_flight; ++k) {
      const index_t bin = first + k * threads_in_grid() < job.size ? job.bin_of(bits[k]) : -1;
      if (bin >= 0 && shared_bins > 0) atomicAdd(&counts[bin], 1U);
      if (bin >= 0 && shared_bins == 0) add_to(job.counts[bin], 1);
    }
  }
  __syncthreads();
  for (index_t bin = threadIdx.x; bin < shared_bins; bin += block_threads) add_to(job.counts[bin], counts[bin]);
}

}  // namespace

template <class Step>
void step_on_gpu(const Evaluation& evaluation, index_t count, const Step& step) {
  launch_each_index(evaluation, count, step);
}

template void step_on_gpu(const Evaluation&, index_t, const PickPercentile&);
template void step_on_gpu(const Evaluation&, index_t, const FindTurns&);
template void step_on_gpu(const Evaluation&, index_t, const CopySorted&);
template void step_on_gpu(const Evaluation&, index_t, const FillGuide&);
template void step_on_gpu(const Evaluation&, index_t, const SearchSorted&);
template void step_on_gpu(const Evaluation&, index_t, const Interpolate&);
template void step_on_gpu(const Evaluation&, index_t, const SpaceEdges&);

bool sorts_by_radix_on_gpu(const Evaluation& evaluation, const Rows& rows) {
  const BlockShape shape(rows);
  return shape.threads > BlockSort::max_threads || shape.shared_bytes > device_properties(evaluation).shared_per_block;
}

int shared_bits_on_gpu(const Evaluation& evaluation, const Rows& rows) {
  constexpr index_t least_size = index_t{1} << 22;  // for which a pass of the sort costs more than the wait
  if (rows.format.infinity != 0 || rows.format.bytes == 1 || rows.size() < least_size) return 0;
  const Answer differences(evaluation);
  step_on_gpu(evaluation, FindDifferences::threads, FindDifferences{rows, differences.data()});
  // Only whole bytes count, since a search that stopped early has not seen every difference in the top one.
  return std::countl_zero(static_cast<std::uint64_t>(differences.wait()) | 1U) / 8 * 8 - (64 - 8 * rows.format.bytes);
}

void sort_on_gpu(const Evaluation& evaluation, const Rows& rows) {
  if (rows.format.bytes == 8) return sort_keys<std::uint64_t>(evaluation, rows);
  sort_keys<std::uint32_t>(evaluation, rows);
}

template <class Marks>
NotedMarks note_on_gpu(const Evaluation& evaluation, index_t size, const Marks& marks) {
  constexpr index_t most_blocks = 2048;
  NotedMarks noted;
  noted.size = size;
  noted.stretch = ceil_div(size, most_blocks * select_groups * select_piece) * select_piece;
  noted.blocks = ceil_div(size, select_groups * noted.stretch);
  const index_t groups = noted.blocks * select_groups;
  noted.bits = Temporary(evaluation, Shape<2>{groups, noted.stretch / shuffle_threads}, sizeof(std::uint32_t), "marks");
  noted.counts = Temporary(evaluation, Shape<1>{noted.blocks + groups}, sizeof(index_t), "counts");
  launch_selecting(evaluation, note_marks<Marks>, noted, marks);
  noted.count = total_of(evaluation, noted);
  return noted;
}

template <class List>
void list_on_gpu(const Evaluation& evaluation, const NotedMarks& noted, const List& list) {
  launch_selecting(evaluation, list_marks<List>, noted, list);
}

template NotedMarks note_on_gpu(const Evaluation&, index_t, const MarkDistinct&);
template NotedMarks note_on_gpu(const Evaluation&, index_t, const MarkTrue&);
template void list_on_gpu(const Evaluation&, const NotedMarks&, const ListElements&);
template void list_on_gpu(const Evaluation&, const NotedMarks&, const ListIndices&);

void count_on_gpu(const Evaluation& evaluation, const Binning& binning) {
  const std::size_t shared_bytes = binning.bins <= max_shared_bins ? binning.bins * sizeof(unsigned) : 0;
  launch(evaluation, count_bins, {blocks_for(evaluation, binning.size), block_threads, shared_bytes}, binning);
}

}  // namespace weft::detail::sorting
