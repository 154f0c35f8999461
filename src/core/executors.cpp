#include "dsl/executors.hpp"

#include <omp.h>

#include "core/context.hpp"
#include "core/recording.hpp"
#include "gpu/shared_buffer.hpp"
#include "host/pool.hpp"

namespace weft {
namespace detail {
namespace {

constexpr int max_threads = 4096;

Handle<Counted> host_context(int threads) {
  if (threads < 1 || threads > max_threads) {
    fail("Host", {"the thread count must be from 1 to ", max_threads, ", not ", threads});
  }
  return Handle<Counted>(new Context(threads));
}

Recording* recording_of(const Context& context) {
  Recording* const recording = Recording::current();
  return recording != nullptr && recording->records(context) ? recording : nullptr;
}

}  // namespace

Context::~Context() {
  // Caches go after the work that uses them is done.
  if (on_gpu()) stream_->close();
}

Context& context_of(Counted& state) {
  auto& context = static_cast<Context&>(state);
  const Recording* const recording = Recording::current();
  return recording != nullptr ? recording->context_for(context) : context;
}

Handle<Buffer> allocate(Context& context, const char* function, std::size_t bytes, bool pinned) {
  const PhaseTimer timer(context, Phase::temporaries, bytes);
  if (!context.on_gpu()) return allocate_from_pool(context, function, bytes);
  if (Recording* const recording = recording_of(context)) {
    return pinned ? recording->allocate_for_user(function, bytes, true) : recording->allocate(function, bytes);
  }
  return Handle<Buffer>(new SharedBuffer(function, context.stream(), bytes, pinned ? Memory::pinned : Memory::device));
}

Handle<Buffer> allocate_for_user(Context& context, const Dims& shape, std::size_t element_size) {
  const std::size_t bytes = checked_bytes("empty", shape, element_size);
  Recording* const recording = recording_of(context);
  return recording != nullptr ? recording->allocate_for_user("empty", bytes, false)
                              : allocate(context, "empty", bytes, false);
}

}  // namespace detail

Host::Host() : Host(omp_get_max_threads()) {}
Host::Host(int threads) : Executor(detail::host_context(threads)) {}
int Host::threads() const { return context().threads(); }

Gpu::Gpu(int device)
    : Executor(detail::Handle<detail::Counted>(new detail::Context(detail::open_stream(device, nullptr)))) {}
Gpu::Gpu(int device, NativeStream stream)
    : Executor(detail::Handle<detail::Counted>(new detail::Context(detail::open_stream(device, &stream)))) {}

int Gpu::count() { return detail::device_count(); }
int Gpu::device() const { return context().stream().device(); }
std::string Gpu::name() const { return context().stream().properties().name; }
NativeStream Gpu::stream() const { return context().stream().native(); }

void Gpu::sync() const {
  detail::Recording::refuse("sync", "nothing runs until the graph is replayed");
  const detail::PhaseTimer timer(context(), detail::Phase::waits);
  context().stream().synchronize("sync");
}

}  // namespace weft
