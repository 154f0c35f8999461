#include "core/recording.hpp"

#include <string_view>

#include "dsl/graph.hpp"
#include "gpu/shared_buffer.hpp"

namespace weft::detail {
namespace {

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

Handle<Buffer> Recording::allocate(const char* function, std::size_t bytes, bool pinned) {
  bytes = greater<std::size_t>(bytes, 1);
  // The graph's nodes run in order, so a call can have the memory that earlier ones are done with. But the user may
  // fill an `empty` tensor between replays, and then no earlier node must write there.
  const bool may_reuse = !pinned && std::string_view(function) != "empty";
  const Use* best = nullptr;
  for (const Use& use : uses_) {
    const bool fits = may_reuse && use.reusable_bytes >= bytes && !use.buffer->is_shared();
    if (fits && (best == nullptr || use.reusable_bytes < best->reusable_bytes)) best = &use;
  }
  if (best != nullptr) return best->buffer;
  const Handle<Buffer> buffer = detail::allocate(*executor_, function, bytes, pinned);
  use_of(*buffer) = {buffer, Access::write, pinned ? 0 : bytes};
  return buffer;
}

void Recording::use(const Context& context, const char* function, Buffer& buffer, Access access) {
  check_executor(context, function);
  Use& use = use_of(buffer);
  if (access == Access::write) use.access = access;
}

void Recording::transfer(Context& context, const char* function, const RawTensor& to, const RawTensor& from) {
  check_executor(context, function);
  // Only the user's own copies mean the host's memory as it is at each replay. The library's read an answer that
  // decides what happens next, or send constants.
  const bool by_user = std::string_view(function) == "copy";
  if (by_user && (to.memory() == Memory::host || from.memory() == Memory::host)) {
    refuse(function, "a graph cannot reach ordinary host memory; use a pinned() tensor, or copy outside the capture");
  }
  if (!by_user && to.memory() != Memory::device) {
    refuse(function, "it reads values back from the GPU, as item() does, and calls that check or count their data");
  }
  const Evaluation evaluation(context, function);
  const std::size_t bytes = checked_bytes(function, from.layout.shape, from.element_size);
  evaluation.use(to, Access::write);
  Handle<Buffer> stage;
  if (!by_user && from.memory() != Memory::device) {
    const Pause pause;
    stage = detail::allocate(*executor_, function, bytes, false);
    detail::transfer(*executor_, function, dense_like(function, from, *stage), from);
    use_of(*stage);
  } else {
    evaluation.use(from, Access::read);
    if (!may_overlap(to, from)) return evaluation.copy(to, from);
    stage = allocate(function, bytes, false);
    evaluation.copy(dense_like(function, from, *stage), from);
  }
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
