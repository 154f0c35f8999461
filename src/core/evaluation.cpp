#include "kernels/core/evaluation.hpp"

#include "core/context.hpp"
#include "core/copy.hpp"
#include "core/recording.hpp"
#include "gpu/shared_buffer.hpp"

namespace weft::detail {

Handle<Buffer> Spares::take(Context& context, const char* function, std::size_t bytes) {
  Spare* too_small = nullptr;
  Handle<Spare>* link = &first_;
  for (; *link; link = &(*link)->next) {
    Spare& spare = **link;
    if (spare.buffer->is_shared()) continue;
    if (spare.bytes >= bytes) return spare.buffer;
    too_small = &spare;
  }
  const Handle<Buffer> buffer = allocate(context, function, bytes, false);
  Spare& spare = too_small != nullptr ? *too_small : *(*link = Handle<Spare>(new Spare));
  spare.bytes = bytes;
  return spare.buffer = buffer;
}

bool Evaluation::on_gpu() const { return context_->on_gpu(); }

void Evaluation::note(Message line) const {
  if (dry()) *explanation_ += join(line) + '\n';
}

Handle<Buffer> Evaluation::temporary(const Dims& shape, std::size_t element_size, const char* purpose) const {
  const std::size_t bytes = checked_bytes(function_, shape, element_size);
  if (spares_ != nullptr) return spares_->take(*context_, function_, bytes);
  if (!dry()) return allocate(*context_, function_, bytes, false);
  note({"temporary: ", shape, ", ", bytes, " bytes, for ", purpose});
  return Handle<Buffer>(new Buffer(nullptr, on_gpu() ? Memory::device : Memory::host, -1));
}

void Evaluation::use(const RawTensor& tensor, Access access) const {
  const Dims& shape = tensor.layout.shape;
  if (shape.product() == 0 || (tensor.data == nullptr && tensor.buffer != nullptr)) return;
  const char* const role = access == Access::write ? "the destination, of shape " : "an operand of shape ";
  if (tensor.data == nullptr) fail(function_, {"a tensor is an empty handle: default-constructed, or moved from"});
  if (access == Access::write && overlaps_itself(tensor.layout)) {
    fail(function_, {role, shape, " and strides ", tensor.layout.strides, ", overlaps itself"});
  }
  if (!context_->can_reach(tensor)) {
    const std::string place =
        tensor.memory() == Memory::host ? "host memory" : join({"the memory of GPU ", tensor.buffer->device()});
    const std::string executor = on_gpu() ? join({"GPU ", context_->stream().device()}) : "the host";
    fail(function_, {role, shape, access == Access::write ? "," : "", " is in ", place, ", but the executor runs on ",
                     executor, "; move it with the executor's copy()"});
  }
  if (dry() || tensor.memory() == Memory::host) return;
  if (Recording* const recording = Recording::current()) {
    recording->use(*context_, function_, *tensor.buffer, access);
  } else if (on_gpu()) {
    static_cast<SharedBuffer*>(tensor.buffer)->order(function_, context_->stream(), access);
  } else {
    const PhaseTimer timer(*context_, Phase::waits);
    tensor.buffer->wait_on_host();
  }
}

void Evaluation::copy(const RawTensor& to, const RawTensor& from) const {
  RawTensor source = from;
  source.layout = broadcast_layout(function_, from.layout, to.layout.shape);
  if (to.layout.size() == 0) return;
  if constexpr (has_gpu_backend) {
    if (on_gpu()) return copy_on_gpu(*this, to, source);
  }
  copy_on_host(*this, to, source);
}

void Evaluation::clear(const RawTensor& tensor) const {
  if (tensor.layout.size() == 0) return;
  if constexpr (has_gpu_backend) {
    if (on_gpu()) return clear_on_gpu(*this, tensor);
  }
  clear_on_host(*this, tensor);
}

Handle<Buffer> Evaluation::recall(std::uint64_t identity) const {
  for (const Result* result = results_.get(); result != nullptr; result = result->next.get()) {
    if (result->identity == identity) return result->buffer;
  }
  return {};
}

void Evaluation::remember(std::uint64_t identity, Handle<Buffer> result) {
  Handle<Result> entry(new Result);
  entry->identity = identity;
  entry->buffer = std::move(result);
  entry->next = std::move(results_);
  results_ = std::move(entry);
}

std::uint64_t new_identity() {
  static std::atomic<std::uint64_t> next = 0;
  return ++next;
}

const DeviceProperties& device_properties(const Evaluation& evaluation) {
  return evaluation.context().stream().properties();
}

void launch_erased(const Evaluation& evaluation, const void* kernel, const Grid& grid, const void* arguments) {
  if (evaluation.dry() || grid.blocks == 0) return;
  const PhaseTimer timer(evaluation.context(), Phase::kernels);
  evaluation.context().stream().launch(evaluation.function(), kernel, grid, arguments);
}

}  // namespace weft::detail
