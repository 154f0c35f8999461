// Checking indices, and finding repeated ones.
#include "gpu/indices.hpp"

#include <mutex>
#include <optional>
#include <utility>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "kernels/core/reindexing_rules.hpp"
#include "kernels/host/isa.hpp"

namespace weft::detail {
namespace {

/// The highest index, or complement of a negative one, which has the same range.
template <class Index>
Index farthest(const Index* values, index_t step, index_t count) {
  Index highest = 0;
  for (index_t i = 0; i < count; ++i) {
    const Index value = values[i * step];
    highest = greater<Index>(highest, value < 0 ? ~value : value);
  }
  return highest;
}

/// The position of the first stray index from `first` on, or `last`. Those before it go to `copy`, unless that is null.
template <class Index>
index_t first_stray(const IndexList& indices, index_t first, index_t last, index_t* copy) {
  const index_t step = indices.steps.strides[0];
  for (index_t count = 0; first < last; first += count) {
    const auto [column, row] = locate<1>(indices.loops, &indices.steps, first);
    const Index* const values = static_cast<const Index*>(indices.data) + row[0] + column * step;
    count = std::min({last - first, static_cast<index_t>(indices.loops.extents[0].divisor) - column, index_t{1024}});
    const index_t highest = step == 1 ? farthest(values, 1, count) : farthest(values, step, count);
    for (index_t i = 0; highest >= indices.extent; ++i) {
      if (is_stray(values[i * step], indices.extent)) return first + i;
    }
    for (index_t i = 0; copy != nullptr && i < count; ++i) copy[first + i] = values[i * step];
  }
  return last;
}

index_t find_stray(const Evaluation& evaluation, const IndexList& indices, index_t* copy) {
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) {
      const Alarm alarm(evaluation);
      start_stray_search(evaluation, indices, copy, alarm);
      return finish_stray_search(evaluation, indices, alarm);
    }
  }
  const auto search =
      indices.wide ? Multiversioned<first_stray<index_t>>::best() : Multiversioned<first_stray<std::int32_t>>::best();
  const auto threads = static_cast<int>(std::clamp<index_t>(indices.count >> 16, 1, evaluation.context().threads()));
  index_t earliest = indices.count;
  std::mutex mutex;
  parallel_ranges(threads, indices.count, [&](index_t first, index_t last) {
    const index_t found = search(indices, first, last, copy);
    const std::lock_guard lock(mutex);
    if (found < last) earliest = std::min(earliest, found);
  });
  return earliest;
}

/// The indices that `function` has for `axis` of `shape`.
struct Checked {
  const char* function;
  RawTensor indices;
  Dims shape;
  int axis;
  IndexList list{indices, shape[axis]};

  /// Throws, unless `position` is past the last index.
  void name_stray(const Evaluation& evaluation, index_t position) const {
    if (position == list.count) return;
    index_t wide = 0;
    std::int32_t narrow = 0;
    transfer(evaluation.context(), function,
             {list.wide ? static_cast<void*>(&wide) : &narrow, indices.element_size, {}},
             {indices.data, indices.element_size, {{}, {}, list.offset_of(position)}, indices.buffer});
    Dims place = indices.layout.shape;
    for (int k = place.rank() - 1; k >= 0; position /= indices.layout.shape[k--]) place[k] = position % place[k];
    fail(function, {"index ", list.wide ? wide : narrow, ", at ", place, " in the indices, is out of range for axis ",
                    axis, " of shape ", shape});
  }
};

}  // namespace

/// A GPU's check that runs while the host queues the kernels after it.
class LateCheck {
 public:
  explicit LateCheck(const Evaluation& evaluation) : evaluation_(evaluation) {}

  void start(const Checked& checked) {
    if constexpr (has_gpu_backend) {
      alarm_.emplace(evaluation_);
      checked_ = checked;
      owner_ = Handle<Buffer>(checked.indices.buffer);
      start_stray_search(evaluation_, checked.list, nullptr, *alarm_);
    }
  }

  /// Throws if the last check to start has found a stray index.
  void finish() {
    if constexpr (has_gpu_backend) {
      const auto checked = std::exchange(checked_, std::nullopt);
      if (checked && alarm_) checked->name_stray(evaluation_, finish_stray_search(evaluation_, checked->list, *alarm_));
    }
  }

 private:
  const Evaluation& evaluation_;
  std::optional<Alarm> alarm_;
  std::optional<Checked> checked_;
  Handle<Buffer> owner_;
};

namespace {

void check_and_copy(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                    int axis, index_t* copy) {
  if (indices.layout.size() == 0) return;
  evaluation.note({"kernel: check ", indices.layout.size(), " indices"});
  if (evaluation.dry()) return;
  const Checked checked{function, indices, shape, axis};
  if (LateCheck* const late = evaluation.late_check()) {
    late->finish();
    // An empty axis has no element for a stray index to read meanwhile.
    if (copy == nullptr && shape[axis] > 0) return late->start(checked);
  }
  checked.name_stray(evaluation, find_stray(evaluation, checked.list, copy));
}

void drop_overwritten(const Evaluation& evaluation, index_t* indices, index_t count, const IndexLanes& lanes) {
  if (lanes.count <= 1) return;
  const index_t slots = count / lanes.count * lanes.extent;
  const Shape<1> words{ceil_div<index_t>(slots, 32)};
  const Handle<Buffer> bits = evaluation.temporary(words, sizeof(std::uint32_t), "finding repeated indices");
  evaluation.clear({bits->data(), sizeof(std::uint32_t), dense_layout(evaluation.function(), words), bits.get()});
  evaluation.note({"kernel: find repeated indices"});
  if (evaluation.dry()) return;

  auto* const seen = static_cast<std::uint32_t*>(bits->data());
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return drop_overwritten_on_gpu(evaluation, indices, count, lanes, seen, slots);
  }
  for (index_t position = count - 1; position >= 0; --position) {
    const index_t slot = lanes.slot(position, indices[position]);
    const std::uint32_t bit = 1U << (slot & 31);
    if ((seen[slot >> 5] & bit) != 0) indices[position] = overwritten_index;
    seen[slot >> 5] |= bit;
  }
}

}  // namespace

IndexList::IndexList(const RawTensor& indices, index_t axis_extent)
    : data(indices.data), wide(indices.element_size == 8), count(indices.layout.size()), extent(axis_extent) {
  Operand row;
  row.set(indices.layout, indices.layout.rank(), indices.element_size, data);
  loops.set(plan_loops(indices.layout.shape, {&row, 1}, all_axes, keep_order));
  steps.set(row);
}

void Evaluation::write_unseen(void (*call)(const void*), const void* write) {
  LateCheck check(*this);
  late_check_ = &check;
  try {
    call(write);
  } catch (...) {
    // A stray index comes first, since the values that it stood for may be the cause.
    std::exchange(late_check_, nullptr)->finish();
    throw;
  }
  std::exchange(late_check_, nullptr)->finish();
}

void check_indices(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                   int axis) {
  check_and_copy(evaluation, function, indices, shape, axis, nullptr);
}

void check_in_kernel(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                     int axis, void (*call)(const void*, volatile std::uint8_t*), const void* queue) {
  if (evaluation.dry()) return call(queue, nullptr);
  if constexpr (has_gpu_backend) {
    const Checked checked{function, indices, shape, axis};
    const Alarm alarm(evaluation);
    call(queue, &alarm.data()->raised);
    settle_alarm(evaluation, alarm);
    checked.name_stray(evaluation, finish_stray_search(evaluation, checked.list, alarm));
  }
}

void keep_last_indices(const Evaluation& evaluation, const char* function, const RawTensor& indices, const Dims& shape,
                       int axis, const IndexLanes& lanes, index_t* kept) {
  const index_t count = indices.layout.size();
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu() && count <= few_indices) {
      evaluation.note({"kernel: check ", count, " indices, and find repeated ones"});
      // A stray index goes on to be named.
      if (evaluation.dry() || keep_last_of_few_on_gpu(evaluation, {indices, shape[axis]}, lanes, kept)) return;
    }
  }
  check_and_copy(evaluation, function, indices, shape, axis, kept);
  drop_overwritten(evaluation, kept, count, lanes);
}

}  // namespace weft::detail
