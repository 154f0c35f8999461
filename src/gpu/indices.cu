// Checking indices, and finding repeated ones, on the GPU.
#include "gpu/indices.hpp"

#include "core/answer.hpp"
#include "kernels/core/reindexing_rules.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {
namespace {

using Word = Answer::Word;

constexpr int threads = 256;
constexpr int per_thread = 8;

WEFT_DEVICE index_t position_of(int i) { return (index_t{blockIdx.x} * per_thread + i) * threads + threadIdx.x; }

Grid grid_for(index_t count) { return {ceil_div<index_t>(count, index_t{threads} * per_thread), threads}; }

struct Search {
  const void* indices;
  index_t count;
  index_t extent;
  Word* from_end;  ///< How far the first stray index is from the end.
};

template <class Index>
WEFT_KERNEL(threads)
find_stray_kernel(const Search a) {
  index_t first = a.count;
  WEFT_UNROLL
  for (int i = per_thread - 1; i >= 0; --i) {
    const index_t position = lesser(position_of(i), a.count - 1);
    if (is_stray(static_cast<const Index*>(a.indices)[position], a.extent)) first = position;
  }
  if (first < a.count) atomicMax(a.from_end, static_cast<Word>(a.count - first));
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

}  // namespace

index_t find_stray_on_gpu(const Evaluation& evaluation, const RawTensor& indices, index_t extent) {
  const Answer from_end(evaluation);
  const Search search{indices.first(), indices.layout.size(), extent, from_end.data()};
  launch(evaluation, indices.element_size == 4 ? &find_stray_kernel<std::int32_t> : &find_stray_kernel<index_t>,
         grid_for(search.count), search);
  return search.count - from_end.wait();
}

void drop_overwritten_on_gpu(const Evaluation& evaluation, const RawTensor& indices, const IndexLanes& lanes,
                             std::uint32_t* seen, index_t slots) {
  const Answer found(evaluation);
  Repeats repeats{reinterpret_cast<index_t*>(indices.first()),
                  indices.layout.size(),
                  lanes,
                  seen,
                  found.data(),
                  nullptr,
                  Pass::detect};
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
