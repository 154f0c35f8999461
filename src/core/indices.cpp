#include "gpu/indices.hpp"

#include <mutex>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "kernels/core/reindexing_rules.hpp"
#include "kernels/host/isa.hpp"

namespace weft::detail {
namespace {

/// The position of the first stray index, or `count`.
template <class Index>
index_t first_stray(const Index* values, index_t count, index_t extent) {
  constexpr index_t piece = 1024;
  for (index_t first = 0; first < count; first += piece) {
    const index_t last = std::min(first + piece, count);
    // The complement of a negative index has the same range as the others.
    Index highest = 0;
    for (index_t i = first; i < last; ++i) highest = std::max<Index>(highest, values[i] < 0 ? ~values[i] : values[i]);
    if (highest >= extent)
      return std::find_if(values + first, values + last, [&](Index i) { return is_stray(i, extent); }) - values;
  }
  return count;
}

template <class Index>
index_t find_stray_on_host(const Evaluation& evaluation, const RawTensor& indices, index_t extent) {
  const auto* const values = reinterpret_cast<const Index*>(indices.first());
  const index_t count = indices.layout.size();
  const auto threads = static_cast<int>(std::clamp<index_t>(count >> 16, 1, evaluation.context().threads()));
  index_t earliest = count;
  std::mutex mutex;
  parallel_ranges(threads, count, [&](index_t first, index_t last) {
    const index_t found = first + Multiversioned<first_stray<Index>>::best()(values + first, last - first, extent);
    const std::lock_guard lock(mutex);
    if (found < last) earliest = std::min(earliest, found);
  });
  return earliest;
}

template <class Index>
void check_as(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
              int axis) {
  const auto find_stray = [&] {
    if constexpr (has_gpu_backend) {
      if (evaluation.on_gpu()) return find_stray_on_gpu(evaluation, indices, shape[axis]);
    }
    return find_stray_on_host<Index>(evaluation, indices, shape[axis]);
  };
  index_t position = find_stray();
  if (position == indices.layout.size()) return;

  Index stray = 0;
  transfer(evaluation.context(), function, {&stray, sizeof(Index), {}},
           {indices.first() + position * indices.element_size, sizeof(Index), {}, indices.buffer});
  Dims place = indices.layout.shape;
  for (int k = place.rank() - 1; k >= 0; position /= indices.layout.shape[k--]) place[k] = position % place[k];
  fail(function,
       {"index ", stray, ", at ", place, " in the indices, is out of range for axis ", axis, " of shape ", shape});
}

}  // namespace

void check_indices(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                   int axis) {
  if (indices.layout.size() == 0) return;
  evaluation.note({"kernel: check ", indices.layout.size(), " indices"});
  if (evaluation.dry()) return;
  if (indices.element_size == 4) return check_as<std::int32_t>(evaluation, function, indices, shape, axis);
  check_as<index_t>(evaluation, function, indices, shape, axis);
}

void drop_overwritten(const Evaluation& evaluation, const RawTensor& indices, const IndexLanes& lanes) {
  if (lanes.count <= 1) return;
  const index_t slots = indices.layout.size() / lanes.count * lanes.extent;
  const Shape<1> words{ceil_div<index_t>(slots, 32)};
  const Handle<Buffer> bits = evaluation.temporary(words, sizeof(std::uint32_t), "finding repeated indices");
  evaluation.clear({bits->data(), sizeof(std::uint32_t), dense_layout(evaluation.function(), words), bits.get()});
  evaluation.note({"kernel: find repeated indices"});
  if (evaluation.dry()) return;

  auto* const seen = static_cast<std::uint32_t*>(bits->data());
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return drop_overwritten_on_gpu(evaluation, indices, lanes, seen, slots);
  }
  auto* const values = reinterpret_cast<index_t*>(indices.first());
  for (index_t position = indices.layout.size() - 1; position >= 0; --position) {
    const index_t slot = lanes.slot(position, values[position]);
    const std::uint32_t bit = 1U << (slot & 31);
    if ((seen[slot >> 5] & bit) != 0) values[position] = overwritten_index;
    seen[slot >> 5] |= bit;
  }
}

}  // namespace weft::detail
