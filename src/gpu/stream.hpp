/// @file
/// The GPU runtime as the rest of the library sees it. `stream.cpp` and `runtime.cpp` implement it.
#pragma once

#include "kernels/gpu/launch.hpp"

namespace weft::detail {

/// A point in a stream, at which the GPU notes the time.
class Mark : public Counted {
 public:
  virtual bool passed() const noexcept = 0;
  /// Waits until this mark is passed. Gives 0 if the work before it failed.
  virtual index_t nanoseconds_since(const Mark& earlier) const noexcept = 0;
};

/// An ordered queue of work on one device. Calls that take `function` throw an `Error` that starts with it.
class Stream : public Counted {
 public:
  virtual NativeStream native() const = 0;
  virtual int device() const = 0;
  virtual const DeviceProperties& properties() const = 0;

  /// Device memory, usable from this point of the stream on, or pinned memory.
  virtual void* allocate(const char* function, std::size_t bytes, Memory memory) = 0;
  /// Frees once the work queued so far is done.
  virtual void free(void* data, Memory memory) noexcept = 0;

  virtual void launch(const char* function, const void* kernel, const Grid& grid, const void* arguments) = 0;
  virtual void transfer(const char* function, void* to, const void* from, std::size_t bytes) = 0;

  /// Holds later work back until the work queued on `other` so far is done.
  virtual void wait_for(const char* function, Stream& other) = 0;
  virtual void synchronize(const char* function) = 0;
  virtual void synchronize_device(const char* function) = 0;

  /// Marks the end of the work queued so far. Null if the stream cannot, since a profile must not fail a call.
  virtual Handle<Mark> mark() noexcept = 0;

  /// Finishes the queued work. Buffers outlive their executor, but a stream that the user lent need not.
  virtual void close() noexcept = 0;
  virtual bool closed() const = 0;
};

/// A stream of its own on `device`, or the one that `lent` points to. Throws if there is no such device.
Handle<Stream> open_stream(int device, const NativeStream* lent);

int device_count();

/// Throws unless `status`, a `cudaError_t` or `hipError_t` from a vendor's library, is success.
void check_status(int status, const char* function, Message action);

/// Opens and closes a range on this thread's NVTX timeline. Without CUDA they do nothing.
void push_range(const char* name);
void pop_range();

struct Place {
  Memory memory = Memory::host;
  int device = -1;
};

/// Where a pointer points. It does not start the GPU runtime in a process that has not.
Place place_of(const void* pointer);

/// Makes `device` this thread's current device while it lives, for calls into a vendor's library.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device);
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

 private:
  int previous_ = -1;
};

}  // namespace weft::detail
