/// @file
/// Memory that GPU streams use, and the ordering between them.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "gpu/stream.hpp"

namespace weft::detail {

/// Device or pinned memory. It makes each stream wait for the conflicting accesses of the others, so that tensors can
/// pass between executors, and be dropped, without any synchronisation by the user.
class SharedBuffer : public Buffer {
 public:
  /// Borrows.
  SharedBuffer(void* data, Place place) : Buffer(data, place.memory, place.device) {}

  /// Allocates.
  SharedBuffer(const char* function, Stream& owner, std::size_t bytes, Memory memory);

  ~SharedBuffer() override;

  bool is_borrowed() const { return !owner_; }

  /// Call before queueing an access on `stream`.
  void order(const char* function, Stream& stream, Access access);

  void wait_on_host() final;

 protected:
  void wait_for_users();

 private:
  Handle<Stream> owner_;
  std::mutex mutex_;
  /// The streams that may have work on this buffer. Only the first may have written, and the rest have waited for it.
  std::vector<Handle<Stream>> users_;
  /// The only user, if there is just one: it needs no lock and no waiting.
  std::atomic<const Stream*> sole_user_ = nullptr;
};

/// The checks of `view`, with errors that name `function`. Gives null for ordinary host memory and for no elements.
Handle<Buffer> checked_borrow(const char* function, const RawTensor& tensor, std::size_t gpu_alignment);

}  // namespace weft::detail
