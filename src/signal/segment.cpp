#include <algorithm>

#include "core/recording.hpp"
#include "dsl/streaming.hpp"
#include "signal/history.hpp"

namespace weft::detail {
namespace {

Layout batch_of(const Batched& operand) {
  Layout batch;
  const int rank = operand.layout != nullptr ? operand.layout->rank() - operand.own_axes : 0;
  for (int axis = 0; axis < rank; ++axis) {
    batch.shape.push_back(operand.layout->shape[axis]);
    batch.strides.push_back(operand.layout->strides[axis]);
  }
  return batch;
}

}  // namespace

BatchLoops::BatchLoops(const Segment& segment, const Batched& out, const Batched& taps) {
  const Dims shape = batch_of(out).shape;
  const Batched all[operands] = {{&segment.block.layout}, {&segment.history.layout}, out, taps};
  Operand table[operands];
  for (int k = 0; k < operands; ++k) table[k].set(batch_of(all[k]), shape.rank(), 1, nullptr);
  loops.set(plan_loops(shape, table, all_axes, keep_order));
  for (int k = 0; k < operands; ++k) steps[k].set(table[k]);
  count = shape.product();
}

template <class T>
void keep_history(const Evaluation& evaluation, const RawTensor& next, const Segment& segment) {
  if (next.layout.size() == 0) return;
  const HistoryUpdate<T> update{
      {segment, {&next.layout}}, reinterpret_cast<T*>(next.first()), segment.history_length()};
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return update_on_gpu(evaluation, update);
  }
  for (index_t number = 0; number < update.rows.count(); ++number) {
    const auto row = update.rows[number];
    for (index_t k = 0; k < update.length; ++k) update.keep(row, k);
  }
}

template void keep_history<float>(const Evaluation&, const RawTensor&, const Segment&);
template void keep_history<double>(const Evaluation&, const RawTensor&, const Segment&);
template void keep_history<cf32>(const Evaluation&, const RawTensor&, const Segment&);
template void keep_history<cf64>(const Evaluation&, const RawTensor&, const Segment&);

void check_chunk(const char* name, const Dims& chunk, const Dims& history) {
  if (std::equal(chunk.begin(), chunk.end() - 1, history.begin())) return;
  const Layout earlier{history, history};
  fail(name, {"a chunk of shape ", chunk, " does not continue a batch of shape ", batch_of({&earlier}).shape});
}

void check_not_captured(const char* name) {
  Recording::refuse(name, "a streaming filter keeps its position on the host; capture the one-shot function");
}

void check_room(const char* name, const Dims& room, const Dims& outputs, int time_axis) {
  Dims used = room;
  used[time_axis] = std::min(room[time_axis], outputs[time_axis]);
  if (used != outputs) fail(name, {"outputs of shape ", outputs, " do not fit a destination of shape ", room});
}

}  // namespace weft::detail
