#include "core/recording.hpp"

#include "dsl/graph.hpp"
#include "gpu/shared_buffer.hpp"

namespace weft::detail {
namespace {

std::size_t bytes_of(const char* function, const RawTensor& tensor) {
  return checked_bytes(function, tensor.layout.shape, tensor.element_size);
}

RawTensor dense_like(const char* function, const RawTensor& tensor, Buffer& buffer) {
  return {buffer.data(), tensor.element_size, dense_layout(function, tensor.layout.shape), &buffer};
}

}  // namespace

Recording::Recording(Context& executor) : executor_(&executor) {
  refuse("capture", "this thread is capturing already");
  const int device = executor.stream().device();
  graph_ = begin_native_graph("capture", device);
  const NativeStream stream = graph_->stream();
  stand_in_ = Handle<Context>(new Context(open_stream(device, &stream)));
  on_this_thread = this;
}

Recording::~Recording() {
  if (on_this_thread == this) on_this_thread = nullptr;
  graph_->abandon();
  try {
    // Buffers are freed in the stream's order, but a vendor's plans and handles at once.
    executor_->stream().synchronize("Graph");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the runtime has failed or shut down, so nothing runs
  }
}

void Recording::refuse(const char* function, const char* reason) {
  if (on_this_thread != nullptr) fail(function, {"cannot be captured, since ", reason});
}

void Recording::finish() {
  on_this_thread = nullptr;
  graph_->finish("capture");
}

void Recording::replay() {
  refuse("replay", "graphs do not nest; capture the calls themselves");
  const Evaluation evaluation(*executor_, "replay");
  Stream& stream = executor_->stream();
  for (const Use& use : uses_) static_cast<SharedBuffer&>(*use.buffer).order("replay", stream, use.access);
  const PhaseTimer timer(*executor_, Phase::kernels);
  graph_->launch("replay", stream);
}

// The graph's nodes run in order, so a call can have the memory that earlier ones are done with.
Handle<Buffer> Recording::allocate(const char* function, std::size_t bytes) {
  const Use* best = nullptr;
  for (const Use& use : uses_) {
    const bool fits = use.reusable_bytes >= greater<std::size_t>(bytes, 1) && !use.buffer->is_shared();
    if (fits && (best == nullptr || use.reusable_bytes < best->reusable_bytes)) best = &use;
  }
  return best != nullptr ? best->buffer : allocate_for_user(function, bytes, false);
}

// The user may fill it between replays, so it is memory that no earlier node writes.
Handle<Buffer> Recording::allocate_for_user(const char* function, std::size_t bytes, bool pinned) {
  bytes = greater<std::size_t>(bytes, 1);
  const Handle<Buffer> buffer = detail::allocate(*executor_, function, bytes, pinned);
  use_of(*buffer) = {buffer, Access::write, pinned ? 0 : bytes};
  return buffer;
}

void Recording::use(const Context& context, const char* function, Buffer& buffer, Access access) {
  check_executor(context, function);
  Use& use = use_of(buffer);
  if (access == Access::write) use.access = access;
}

// The user means the host's memory as it is at each replay.
void Recording::copy_for_user(Context& context, const char* function, const RawTensor& to, const RawTensor& from) {
  check_executor(context, function);
  if (to.memory() == Memory::host || from.memory() == Memory::host) {
    refuse(function, "a graph cannot reach ordinary host memory; use a pinned() tensor, or copy outside the capture");
  }
  copy_in_graph(context, function, to, from);
}

// The library reads an answer that decides what happens next, or sends constants.
void Recording::transfer(Context& context, const char* function, const RawTensor& to, const RawTensor& from) {
  check_executor(context, function);
  if (to.memory() != Memory::device) {
    refuse(function, "it reads values back from the GPU, as item() does, and calls that check or count their data");
  }
  if (from.memory() == Memory::device) return copy_in_graph(context, function, to, from);
  Handle<Buffer> constants;
  {
    const Pause pause;
    constants = detail::allocate(*executor_, function, bytes_of(function, from), false);
    detail::transfer(*executor_, function, dense_like(function, from, *constants), from);
  }
  copy_in_graph(context, function, to, dense_like(function, from, *constants));
}

void Recording::copy_in_graph(Context& context, const char* function, const RawTensor& to, const RawTensor& from) {
  const Evaluation evaluation(context, function);
  evaluation.use(to, Access::write);
  evaluation.use(from, Access::read);
  if (!may_overlap(to, from)) return evaluation.copy(to, from);
  const Handle<Buffer> stage = allocate(function, bytes_of(function, from));
  evaluation.copy(dense_like(function, from, *stage), from);
  evaluation.copy(to, dense_like(function, from, *stage));
}

Recording::Pause::Pause() {
  if (paused_ != nullptr) paused_->graph_->suspend("capture");
  on_this_thread = nullptr;
}

Recording::Pause::~Pause() {
  if (paused_ != nullptr) paused_->graph_->resume();
  on_this_thread = paused_;
}

void Recording::check_executor(const Context& context, const char* function) const {
  if (!records(context)) refuse(function, "it uses a GPU's tensor on another executor than the one being captured");
}

Recording::Use& Recording::use_of(Buffer& buffer) {
  const auto [place, is_new] = places_in_uses_.try_emplace(&buffer, uses_.size());
  if (is_new) uses_.push_back({Handle<Buffer>(&buffer), Access::read});
  return uses_[place->second];
}

}  // namespace weft::detail

namespace weft {

Graph::Graph(const Gpu& gpu) : recording_(new detail::Recording(detail::context_of(*gpu.state()))) {}

void Graph::finish() const { static_cast<detail::Recording&>(*recording_).finish(); }

void Graph::replay() const { static_cast<detail::Recording&>(*recording_).replay(); }

}  // namespace weft
