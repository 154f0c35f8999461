// Sorting, selection and counting on the GPU.
#include <vector>

#include "gpu/for_each.hpp"
#include "kernels/gpu/launch.hpp"
#include "sort/back_ends.hpp"
#include "sort/block_sort.hpp"
#include "sort/primitives.hpp"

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

/// Sorts in shared memory, if the rows fit.
template <class Key>
bool try_block_sort(const Evaluation& evaluation, const Rows& rows) {
  const std::size_t thread_bytes = BlockSort::items * (sizeof(Key) + (rows.indices ? sizeof(BlockSort::Column) : 0));
  const index_t threads_per_row = ceil_div<index_t>(rows.length, BlockSort::items);
  if (threads_per_row > BlockSort::max_threads) return false;
  const index_t rows_per_block = greater<index_t>(block_threads / threads_per_row, 1);
  const auto threads = static_cast<int>(rows_per_block * threads_per_row);
  if (threads * thread_bytes > device_properties(evaluation).shared_per_block) return false;

  BlockSort job{rows, 0, static_cast<int>(rows_per_block), static_cast<int>(threads_per_row),
                Divider<std::uint32_t>(threads_per_row * BlockSort::items)};
  evaluation.note({"kernel: merge sort of ", rows.count, " rows of ", rows.length, " in shared memory"});
  for (; job.first_row < rows.count; job.first_row += max_blocks * rows_per_block) {
    const index_t blocks = lesser(ceil_div(rows.count - job.first_row, rows_per_block), max_blocks);
    launch(evaluation, rows.indices ? sort_in_blocks<Key, true> : sort_in_blocks<Key, false>,
           {blocks, threads, threads * thread_bytes}, job);
  }
  return true;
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
  if (try_block_sort<Key>(evaluation, rows)) return;
  const index_t batch = rows_per_call(rows);
  const index_t indexed = rows.indices ? rows.size() : 0;
  const Work<Key> keys(evaluation, rows.size(), "sort keys");
  const Work<Key> sorted_keys(evaluation, rows.size(), "sorted keys");
  const Work<std::uint32_t> columns(evaluation, indexed, "indices");
  const Work<std::uint32_t> sorted_columns(evaluation, indexed, "sorted indices");
  const Work<int> bounds(evaluation, batch > 1 ? batch + 1 : 0, "the rows' bounds");

  evaluation.note({"kernel: elements to sort keys"});
  step_on_gpu(evaluation, rows.size(),
              Encode<Key>{rows, Divider<std::uint64_t>(rows.length), keys.data(), columns.data()});
  if (batch > 1) {
    evaluation.note({"kernel: the rows' bounds"});
    step_on_gpu(evaluation, batch + 1, BoundRows{bounds.data(), rows.length});
  }
  for (index_t row = 0; row < rows.count; row += batch) {
    const index_t count = lesser(batch, rows.count - row);
    const auto part = [&](const auto& array) { return array.data() ? array.data() + row * rows.length : nullptr; };
    run_primitive(evaluation,
                  DeviceSort<Key>{part(keys), part(sorted_keys), part(columns), part(sorted_columns), rows.indices,
                                  count * rows.length, 8 * rows.format.bytes, static_cast<int>(count), bounds.data()});
    evaluation.note({"kernel: radix sort of ", count, " rows of ", rows.length});
  }
  evaluation.note({"kernel: sort keys to results"});
  step_on_gpu(evaluation, rows.size(), Decode<Key>{rows, sorted_keys.data(), sorted_columns.data()});
}

WEFT_KERNEL(block_threads) count_marks(const DeviceSelect job) {
  unsigned count = 0;
  for (index_t i = thread_in_grid(); i < job.size; i += threads_in_grid()) count += job.marks[i] ? 1 : 0;
  for (int distance = shuffle_threads / 2; distance > 0; distance /= 2) count += shuffle_down(count, distance);
  if (threadIdx.x % shuffle_threads == 0) add_to(*job.count, count);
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
      bits[k] = job.format.load(job.in, lesser(first + k * threads_in_grid(), job.size - 1));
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
template void step_on_gpu(const Evaluation&, index_t, const MarkDistinct&);
template void step_on_gpu(const Evaluation&, index_t, const GatherAt&);
template void step_on_gpu(const Evaluation&, index_t, const SplitIndex&);
template void step_on_gpu(const Evaluation&, index_t, const SearchSorted&);
template void step_on_gpu(const Evaluation&, index_t, const Interpolate&);
template void step_on_gpu(const Evaluation&, index_t, const SpaceEdges&);

void sort_on_gpu(const Evaluation& evaluation, const Rows& rows) {
  if (rows.format.bytes == 8) return sort_keys<std::uint64_t>(evaluation, rows);
  sort_keys<std::uint32_t>(evaluation, rows);
}

Found select_on_gpu(const Evaluation& evaluation, const bool* marks, index_t size) {
  // The marks are counted first, so that the result takes no more memory than it needs.
  const index_t batches = ceil_div(size, max_batch);
  const Layout layout = dense_layout(evaluation.function(), Shape<1>{batches});
  const Handle<Buffer> buffer = evaluation.temporary(layout.shape, sizeof(index_t), "counts");
  const RawTensor device_counts{buffer->data(), sizeof(index_t), layout, buffer.get()};
  const auto job_for = [&](index_t batch, index_t* positions) {
    const index_t first = batch * max_batch;
    return DeviceSelect{marks + first, lesser(max_batch, size - first), first, positions,
                        static_cast<index_t*>(buffer->data()) + batch};
  };
  evaluation.clear(device_counts);
  for (index_t batch = 0; batch < batches; ++batch) {
    launch(evaluation, count_marks, {blocks_for(evaluation, size), block_threads}, job_for(batch, nullptr));
  }
  std::vector<index_t> counts(batches);
  transfer(evaluation.context(), evaluation.function(), {counts.data(), sizeof(index_t), layout}, device_counts);

  Found found;
  for (const index_t count : counts) found.count += count;
  found.buffer = evaluation.temporary(Shape<1>{found.count}, sizeof(index_t), "positions");
  auto* next = static_cast<index_t*>(found.buffer->data());
  for (index_t batch = 0; batch < batches; next += counts[batch++]) {
    if (counts[batch] > 0) run_primitive(evaluation, job_for(batch, next));
  }
  return found;
}

void count_on_gpu(const Evaluation& evaluation, const Binning& binning) {
  const std::size_t shared_bytes = binning.bins <= max_shared_bins ? binning.bins * sizeof(unsigned) : 0;
  launch(evaluation, count_bins, {blocks_for(evaluation, binning.size), block_threads, shared_bytes}, binning);
}

}  // namespace weft::detail::sorting
