/// @file
/// The state behind an executor.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "core/profiler.hpp"
#include "gpu/stream.hpp"
#include "kernels/core/handle.hpp"

namespace weft::detail {

class Context : public Counted {
 public:
  explicit Context(int threads) : threads_(threads) {}
  explicit Context(Handle<Stream> stream) : stream_(std::move(stream)) {}
  ~Context() override;

  bool on_gpu() const { return static_cast<bool>(stream_); }
  int threads() const { return threads_; }
  Stream& stream() const { return *stream_; }
  Profiler& profiler() { return profiler_; }

  /// Whether this executor's kernels can use the tensor's memory.
  bool can_reach(const RawTensor& tensor) const {
    if (tensor.memory() == Memory::device) return on_gpu() && tensor.buffer->device() == stream_->device();
    return tensor.memory() == Memory::pinned || !on_gpu();
  }

  /// This executor's one `Cache`, made on first use. Threads can share an executor, so a cache locks for itself.
  template <class Cache>
  Cache& cache() {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& slot = caches_[typeid(Cache)];
    if (!slot) slot = std::make_shared<Cache>();
    return *static_cast<Cache*>(slot.get());
  }

 private:
  int threads_ = 1;
  Handle<Stream> stream_;
  Profiler profiler_;
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> caches_;
};

}  // namespace weft::detail
