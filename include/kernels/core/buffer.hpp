/// @file
/// Blocks of memory, and tensors seen without their types.
#pragma once

#include "kernels/core/handle.hpp"
#include "kernels/core/layout.hpp"

namespace weft {

/// Where a tensor's elements live.
/// @ingroup tensors
enum class Memory : std::uint8_t {
  host,    ///< Ordinary memory, which only `Host` can use.
  pinned,  ///< Page-locked host memory, which both executors can use.
  device,  ///< One GPU's memory.
};

namespace detail {

enum class Access : std::uint8_t { read, write };

/// The memory behind a tensor. A borrowed view of ordinary host memory has none.
class Buffer : public Counted {
 public:
  Buffer(void* data, Memory memory, int device) : data_(data), memory_(memory), device_(device) {}

  void* data() const { return data_; }
  Memory memory() const { return memory_; }
  int device() const { return device_; }

  /// Blocks until the GPU work on this buffer is done.
  virtual void wait_on_host() {}

 private:
  void* data_;
  Memory memory_;
  int device_;
};

/// The bytes of a dense tensor. Throws for a negative extent or a size that overflows.
std::size_t checked_bytes(const char* function, const Dims& shape, std::size_t element_size);

/// Uninitialised host memory. Throws if there is not enough.
Handle<Buffer> allocate_on_host(const char* function, std::size_t bytes);

/// A buffer that records where someone else's memory lives, and never frees it.
Handle<Buffer> borrow(const void* data);

/// A tensor without its element type and static rank. It owns nothing, and `layout.offset` counts from `data`.
struct RawTensor {
  void* data = nullptr;
  index_t element_size = 0;
  Layout layout;
  Buffer* buffer = nullptr;

  Memory memory() const { return buffer != nullptr ? buffer->memory() : Memory::host; }
  char* first() const { return static_cast<char*>(data) + layout.offset * element_size; }
};

/// Whether the two may share a byte. It errs towards yes.
bool may_overlap(const RawTensor& a, const RawTensor& b);

/// Whether each index names the same bytes in both.
bool same_elements(const RawTensor& a, const RawTensor& b);

/// Whether two different indices name the same element.
bool overlaps_itself(const Layout& layout);

}  // namespace detail
}  // namespace weft
