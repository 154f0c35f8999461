// Checking indices, and finding repeated ones, on the GPU.
#include "gpu/indices.hpp"

#include "core/answer.hpp"
#include "kernels/core/reindexing_rules.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {
namespace {

using Word = Answer::Word;

constexpr int threads = 512;
constexpr int per_thread = few_indices / threads;

/// Blocks go from the end to the start, which leaves in the cache what the next kernel reads first.
WEFT_DEVICE index_t position_of(int i) {
  return (index_t{gridDim.x - 1 - blockIdx.x} * per_thread + i) * threads + threadIdx.x;
}

Grid grid_for(index_t count) { return {ceil_div<index_t>(count, few_indices), threads}; }

/// Tells the host whether any thread of the block has a stray index, and returns that.
WEFT_DEVICE bool report(Alarm::State* alarm, bool stray) {
  stray = __syncthreads_or(static_cast<int>(stray)) != 0;
  if (threadIdx.x != 0) return stray;
  if (stray) {
    alarm->raised = 1;
    __threadfence_system();
  }
  if (gridDim.x == 1) alarm->settled = 1;
  return stray;
}

/// Follows a kernel of several blocks, none of which knows that it is the last.
WEFT_KERNEL(1) settle_kernel(Alarm::State* alarm) {
  await_earlier_kernels();
  __threadfence_system();
  alarm->settled = 1;
}

struct Search {
  IndexList indices;
  index_t* copy;
  Alarm::State* alarm;
  Word* from_end;  ///< How far the first stray index is from the end. Null until the alarm says that there is one.
};

template <class Index>
WEFT_KERNEL(threads)
find_stray_kernel(const Search a) {
  const index_t count = a.indices.count;
  bool stray = false;
  await_earlier_kernels();
  if (a.indices.loops.rank == 1 && a.copy == nullptr && a.from_end == nullptr) {
    // The usual case has all its loads in flight at once.
    const Index* const first = static_cast<const Index*>(a.indices.data) + a.indices.steps.origin;
    const index_t step = a.indices.steps.strides[0];
    Index values[per_thread];
    WEFT_UNROLL
    for (int i = 0; i < per_thread; ++i) values[i] = first[lesser(position_of(i), count - 1) * step];
    WEFT_UNROLL
    for (const Index value : values) stray |= is_stray(value, a.indices.extent);
  } else {
    WEFT_NO_UNROLL
    for (int i = 0; i < per_thread && position_of(i) < count; ++i) {
      const index_t value = a.indices[position_of(i)];
      if (a.copy != nullptr) a.copy[position_of(i)] = value;
      if (stray || !is_stray(value, a.indices.extent)) continue;
      stray = true;
      if (a.from_end != nullptr) atomicMax(a.from_end, static_cast<Word>(count - position_of(i)));
    }
  }
  report(a.alarm, stray);
}

struct Few {
  IndexList indices;
  IndexLanes lanes;
  index_t* kept;
  Alarm::State* alarm;
};

constexpr int few_threads = 1024;

/// Elects the last position for each slot in a hash table, which is at most half full.
WEFT_KERNEL(few_threads) keep_last_kernel(const Few a) {
  constexpr int share = few_indices / few_threads;
  constexpr int table_bits = 13;
  constexpr int table_size = 1 << table_bits;
  static_assert(table_size == 2 * few_indices);
  __shared__ int last[table_size];
  const auto thread = static_cast<int>(threadIdx.x);
  const auto count = static_cast<int>(a.indices.count);
  index_t values[share];
  bool stray = false;
  WEFT_UNROLL
  for (int i = 0; i < share; ++i) values[i] = a.indices[lesser(i * few_threads + thread, count - 1)];
  WEFT_UNROLL
  for (const index_t value : values) stray = stray || is_stray(value, a.indices.extent);
  for (int entry = thread; entry < table_size; entry += few_threads) last[entry] = -1;
  if (report(a.alarm, stray)) return;

  int entries[share] = {};
  WEFT_UNROLL
  for (int i = 0; i < share; ++i) {
    const int position = i * few_threads + thread;
    if (position >= count) continue;
    const index_t slot = a.lanes.slot(position, values[i]);
    auto entry = static_cast<int>(static_cast<std::uint64_t>(slot) * 0x9E3779B97F4A7C15U >> (64 - table_bits));
    for (;; entry = (entry + 1) % table_size) {
      const int rival = atomicCAS(last + entry, -1, position);
      if (rival < 0 || a.lanes.slot(rival, a.indices[rival]) == slot) break;
    }
    atomicMax(last + entry, position);
    entries[i] = entry;
  }
  __syncthreads();
  WEFT_UNROLL
  for (int i = 0; i < share; ++i) {
    const int position = i * few_threads + thread;
    if (position < count) a.kept[position] = last[entries[i]] == position ? values[i] : overwritten_index;
  }
}

/// `detect` settles the usual case, of no repeats, with a bit a slot. The others elect the last position for each slot.
enum class Pass : std::uint8_t { detect, reset, elect, drop };

struct Repeats {
  index_t* indices;
  index_t count;
  IndexLanes lanes;
  std::uint32_t* seen;
  Word* found;
  Word* last_positions;
  Pass pass;
};

WEFT_KERNEL(threads) repeats_kernel(const Repeats a) {
  bool repeated = false;
  for (int i = 0; i < per_thread && position_of(i) < a.count; ++i) {
    const index_t position = position_of(i);
    const index_t slot = a.lanes.slot(position, a.indices[position]);
    const std::uint32_t bit = 1U << (slot & 31);
    if (a.pass == Pass::detect) repeated = (atomicOr(a.seen + (slot >> 5), bit) & bit) != 0 || repeated;
    if (a.pass == Pass::reset) a.last_positions[slot] = 0;
    if (a.pass == Pass::elect) atomicMax(a.last_positions + slot, static_cast<Word>(position));
    if (a.pass == Pass::drop && a.last_positions[slot] != static_cast<Word>(position)) {
      a.indices[position] = overwritten_index;
    }
  }
  if (repeated) *a.found = 1;
}

void launch_search(const Evaluation& evaluation, const Search& search) {
  const auto kernel = search.indices.wide ? &find_stray_kernel<index_t> : &find_stray_kernel<std::int32_t>;
  launch(evaluation, kernel, grid_for(search.indices.count).early(), search);
}

}  // namespace

void start_stray_search(const Evaluation& evaluation, const IndexList& indices, index_t* copy, const Alarm& alarm) {
  launch_search(evaluation, {indices, copy, alarm.data(), nullptr});
  if (indices.count > few_indices) settle_alarm(evaluation, alarm);
}

void settle_alarm(const Evaluation& evaluation, const Alarm& alarm) {
  launch(evaluation, settle_kernel, Grid{1, 1}.early(), alarm.data());
}

index_t finish_stray_search(const Evaluation& evaluation, const IndexList& indices, const Alarm& alarm) {
  if (!alarm.wait()) return indices.count;
  const Answer from_end(evaluation);
  launch_search(evaluation, {indices, nullptr, alarm.data(), from_end.data()});
  return indices.count - from_end.wait();
}

bool keep_last_of_few_on_gpu(const Evaluation& evaluation, const IndexList& indices, const IndexLanes& lanes,
                             index_t* kept) {
  const Alarm alarm(evaluation);
  const Few few{indices, lanes, kept, alarm.data()};
  launch(evaluation, keep_last_kernel, {1, few_threads}, few);
  return !alarm.wait();
}

void drop_overwritten_on_gpu(const Evaluation& evaluation, index_t* indices, index_t count, const IndexLanes& lanes,
                             std::uint32_t* seen, index_t slots) {
  const Answer found(evaluation);
  Repeats repeats{indices, count, lanes, seen, found.data(), nullptr, Pass::detect};
  launch(evaluation, repeats_kernel, grid_for(repeats.count), repeats);
  if (found.wait() == 0) return;
  const Handle<Buffer> table = evaluation.temporary(Shape<1>{slots}, sizeof(Word), "the last of each index");
  repeats.last_positions = static_cast<Word*>(table->data());
  for (const Pass pass : {Pass::reset, Pass::elect, Pass::drop}) {
    repeats.pass = pass;
    launch(evaluation, repeats_kernel, grid_for(repeats.count), repeats);
  }
}

}  // namespace weft::detail
