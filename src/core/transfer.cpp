// Copies between any two memories.
#include <cstring>
#include <optional>

#include "core/context.hpp"
#include "core/recording.hpp"
#include "dsl/executors.hpp"
#include "gpu/mailbox.hpp"
#include "gpu/shared_buffer.hpp"

namespace weft::detail {
namespace {

constexpr index_t small_bytes = index_t{32} << 10;

/// An executor's stand-ins, for memory that it cannot reach itself.
class Deputies {
 public:
  /// For a device, or -1 for the host.
  Context& of(int device) {
    const std::lock_guard lock(mutex_);
    Handle<Context>& deputy = deputies_[device];
    if (!deputy) deputy = Handle<Context>(device < 0 ? new Context(1) : new Context(open_stream(device, nullptr)));
    return *deputy;
  }

 private:
  std::mutex mutex_;
  std::map<int, Handle<Context>> deputies_;
};

/// One end of a copy, with an executor that can reach it.
class End {
 public:
  End(Context& caller, const char* function, const RawTensor& tensor, Access access)
      : evaluation_(executor_for(caller, function, tensor), function), tensor_(tensor) {
    evaluation_.use(tensor, access);
  }

  const Evaluation& evaluation() const { return evaluation_; }

  /// Dense memory beside the tensor, of its shape.
  RawTensor make_stage() {
    const Dims& shape = tensor_.layout.shape;
    stage_ = evaluation_.temporary(shape, tensor_.element_size, "a dense copy");
    return {stage_->data(), tensor_.element_size, dense_layout(evaluation_.function(), shape), stage_.get()};
  }

  void finish() const {
    if (evaluation_.on_gpu()) evaluation_.context().stream().synchronize(evaluation_.function());
  }

 private:
  static Context& executor_for(Context& caller, const char* function, const RawTensor& tensor) {
    // Pinned memory counts as the host's, whose owner may reuse it as soon as the copy returns.
    if (tensor.memory() != Memory::device) return caller.on_gpu() ? caller.cache<Deputies>().of(-1) : caller;
    if (caller.can_reach(tensor)) return caller;
    Context& deputy = caller.cache<Deputies>().of(tensor.buffer->device());
    // Which streams use borrowed memory is not known.
    if (static_cast<SharedBuffer*>(tensor.buffer)->is_borrowed()) deputy.stream().synchronize_device(function);
    return deputy;
  }

  Evaluation evaluation_;
  RawTensor tensor_;
  Handle<Buffer> stage_;
};

/// The recording that is to take this copy, or null. Throws if the shapes differ.
Recording* check_copy(const char* function, const RawTensor& to, const RawTensor& from) {
  if (to.layout.shape != from.layout.shape) {
    fail(function, {"the source has shape ", from.layout.shape, ", but the destination has shape ", to.layout.shape});
  }
  const bool on_host = to.memory() == Memory::host && from.memory() == Memory::host;
  return on_host || to.layout.size() == 0 ? nullptr : Recording::current();
}

void copy_now(Context& context, const char* function, const RawTensor& to, const RawTensor& from) {
  const index_t bytes = to.layout.size() * to.element_size;
  if (bytes == 0) return;
  // A copy that one GPU makes by itself is a kernel, and waits for nothing.
  const bool timed =
      context.profiler().watched() && !(context.on_gpu() && context.can_reach(to) && context.can_reach(from));
  std::optional<PhaseTimer> timer;
  if (timed) timer.emplace(context, Phase::transfers, bytes);
  End source(context, function, from, Access::read);
  End target(context, function, to, Access::write);
  const bool one_executor = &source.evaluation().context() == &target.evaluation().context();
  if (timed && (source.evaluation().on_gpu() || target.evaluation().on_gpu())) {
    // The copy would wait for earlier work anyway, and that time is not its own.
    const PhaseTimer waiting(context, Phase::waits);
    source.finish();
    target.finish();
  }

  // So little needs no plan and no threads.
  if (one_executor && !source.evaluation().on_gpu() && bytes <= small_bytes && is_dense(to.layout) &&
      is_dense(from.layout)) {
    std::memmove(to.first(), from.first(), bytes);
    return;
  }

  // A profile would count this copy as a kernel.
  if (source.evaluation().on_gpu() && !target.evaluation().on_gpu() && bytes <= Mailbox::bytes && !timed) {
    const Mailbox mailbox(function, source.evaluation().context().stream());
    const RawTensor posted{mailbox.data(), to.element_size, dense_layout(function, to.layout.shape)};
    source.evaluation().copy(posted, from);
    source.finish();
    return target.evaluation().copy(to, posted);
  }

  RawTensor read = from;
  if (may_overlap(to, from) || (!one_executor && !is_dense(from.layout))) {
    read = source.make_stage();
    source.evaluation().copy(read, from);
  }
  if (one_executor) {
    target.evaluation().copy(to, read);
    if (&target.evaluation().context() != &context) target.finish();
    return;
  }

  const RawTensor written = is_dense(to.layout) ? to : target.make_stage();
  const End& mover = target.evaluation().on_gpu() ? target : source;
  if (&mover != &source) source.finish();
  mover.evaluation().context().stream().transfer(function, written.first(), read.first(), bytes);
  mover.finish();
  if (written.data == to.data) return;
  target.evaluation().copy(to, written);
  target.finish();
}

}  // namespace

void transfer(Context& context, const char* function, const RawTensor& to, const RawTensor& from) {
  if (Recording* const recording = check_copy(function, to, from))
    return recording->transfer(context, function, to, from);
  copy_now(context, function, to, from);
}

void copy_for_user(Context& context, const RawTensor& to, const RawTensor& from) {
  if (Recording* const recording = check_copy("copy", to, from))
    return recording->copy_for_user(context, "copy", to, from);
  copy_now(context, "copy", to, from);
}

}  // namespace weft::detail
