// A CUDA or HIP stream, with its memory pool and its events.
#include "gpu/stream.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <new>

#include "gpu/double_ratio.hpp"
#include "gpu/hardware.hpp"
#include "gpu/vendor.hpp"

#ifndef WEFT_GPU_HIP
#include "gpu/cuda_shortcut.hpp"
#endif

namespace weft::detail {
namespace {

#ifdef WEFT_GPU_HIP
Status allocate_pinned(void** data, std::size_t bytes) { return hipHostMalloc(data, bytes, hipHostMallocPortable); }
Status free_pinned(void* data) { return hipHostFree(data); }
#else
Status allocate_pinned(void** data, std::size_t bytes) { return cudaHostAlloc(data, bytes, cudaHostAllocPortable); }
Status free_pinned(void* data) { return cudaFreeHost(data); }
#endif

/// The limit belongs to the kernel. It only rises, since other threads and graphs may rely on it.
void allow_shared_bytes(int device, const void* kernel, std::size_t bytes) {
  static std::mutex mutex;
  static auto* const limits = new std::map<std::pair<int, const void*>, std::size_t>;  // outlives static executors
  const std::lock_guard lock(mutex);
  std::size_t& limit = (*limits)[{device, kernel}];
  if (bytes <= limit) return;
  const Status status =
      VENDOR(FuncSetAttribute)(kernel, VENDOR(FuncAttributeMaxDynamicSharedMemorySize), static_cast<int>(bytes));
  ignore(status);
  if (status == VENDOR(Success)) limit = bytes;
}

class VendorMark final : public Mark {
 public:
  explicit VendorMark(NativeStream stream) {
    ignore(VENDOR(EventCreate)(&event_));
    if (event_ != nullptr) ignore(VENDOR(EventRecord)(event_, stream));
  }

  ~VendorMark() override {
    if (event_ != nullptr) ignore(VENDOR(EventDestroy)(event_));
  }

  bool passed() const noexcept override {
    const Status status = VENDOR(EventQuery)(event_);
    ignore(status);
    return status != VENDOR(ErrorNotReady);
  }

  index_t nanoseconds_since(const Mark& earlier) const noexcept override {
    float milliseconds = 0;
    ignore(VENDOR(EventSynchronize)(event_));
    ignore(VENDOR(EventElapsedTime)(&milliseconds, static_cast<const VendorMark&>(earlier).event_, event_));
    return static_cast<index_t>(milliseconds * 1e6);
  }

 private:
  VENDOR(Event_t) event_ = nullptr;
};

class VendorStream final : public Stream {
 public:
  explicit VendorStream(int device) : device_(device), properties_(describe_device(device)) {}

  /// Apart from the constructor, so that the destructor undoes a start that fails halfway.
  void start(const NativeStream* lent) {
    const DeviceGuard guard(device_);
    // A blocking stream, so that a user's plain memcpy waits for Weft's kernels.
    if (lent == nullptr) check(VENDOR(StreamCreate)(&own_), "Gpu", {"create a stream on device ", device_});
    stream_ = lent != nullptr ? *lent : own_;
    check(VENDOR(EventCreateWithFlags)(&event_, VENDOR(EventDisableTiming)), "Gpu", {"create an event"});

    int has_pools = 0;
#ifdef WEFT_GPU_HIP
    ignore(hipDeviceGetAttribute(&has_pools, hipDeviceAttributeMemoryPoolsSupported, device_));
#else
    ignore(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device_));
#endif
    if (has_pools != 0) create_pool();
  }

  /// Measures a ratio that the runtime does not report, once for each device. A lent stream may be busy, so it opens
  /// another.
  void learn_double_ratio() {
    if (properties_.double_ratio > 0) return;
    static std::mutex mutex;
    static std::map<int, int> measured;
    const std::scoped_lock lock(mutex);
    if (!measured.contains(device_)) {
      VendorStream idle(device_);
      idle.start(nullptr);
      measured[device_] = measure_double_ratio(idle);
    }
    properties_.double_ratio = measured[device_];
  }

  ~VendorStream() override {
    if (pool_ != nullptr) ignore(VENDOR(MemPoolDestroy)(pool_));
    if (event_ != nullptr) ignore(VENDOR(EventDestroy)(event_));
    if (own_ != nullptr) ignore(VENDOR(StreamDestroy)(own_));
  }

  NativeStream native() const override { return stream_; }
  int device() const override { return device_; }
  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(const char* function, std::size_t bytes, Memory memory) override {
    const DeviceGuard guard(device_);
    void* data = nullptr;
    const auto attempt = [&] {
      if (memory == Memory::pinned) return allocate_pinned(&data, bytes);
      if (bytes > properties_.memory_bytes) return VENDOR(ErrorMemoryAllocation);
      return pool_ != nullptr ? VENDOR(MallocFromPoolAsync)(&data, bytes, pool_, stream_)
                              : VENDOR(Malloc)(&data, bytes);
    };
    check(attempt(), function,
          {"allocate ", bytes, memory == Memory::pinned ? " pinned" : "", " bytes on ", properties_.name});
    return data;
  }

  void free(void* data, Memory memory) noexcept override {
    const DeviceGuard guard(device_);
    if (memory == Memory::device && pool_ != nullptr) {
      ignore(VENDOR(FreeAsync)(data, stream_));
      if (closed_) release_spare_memory();
    } else {
      ignore(VENDOR(StreamSynchronize)(stream_));
      ignore(memory == Memory::pinned ? free_pinned(data) : VENDOR(Free)(data));
    }
  }

  void launch(const char* function, const void* kernel, const Grid& grid, const void* arguments) override {
    if (grid.blocks > INT32_MAX || grid.blocks * grid.threads > max_launch_threads) {
      fail(function, {"cannot launch a kernel of ", grid.blocks, " blocks of ", grid.threads, " threads"});
    }
    const DeviceGuard guard(device_);
    if (grid.shared_bytes > default_shared_bytes) allow_shared_bytes(device_, kernel, grid.shared_bytes);
    void* argument_list[] = {const_cast<void*>(arguments)};
#ifndef WEFT_GPU_HIP
    if (shortcut_.try_launch(kernel, grid, argument_list, stream_)) return;
#endif
    check(VENDOR(LaunchKernel)(kernel, dim3(static_cast<unsigned>(grid.blocks)), dim3(grid.threads), argument_list,
                               grid.shared_bytes, stream_),
          function, {"launch a kernel on ", properties_.name});
  }

  void transfer(const char* function, void* to, const void* from, std::size_t bytes) override {
    const DeviceGuard guard(device_);
    check(VENDOR(MemcpyAsync)(to, from, bytes, VENDOR(MemcpyDefault), stream_), function, {"copy ", bytes, " bytes"});
  }

  void wait_for(const char* function, Stream& other) override {
    // Threads may share the event: recording it again only moves it later.
    const auto& earlier = static_cast<VendorStream&>(other);
    {
      const DeviceGuard guard(earlier.device_);
      check(VENDOR(EventRecord)(earlier.event_, earlier.stream_), function, {"record an event"});
    }
    const DeviceGuard guard(device_);
    check(VENDOR(StreamWaitEvent)(stream_, earlier.event_, 0), function, {"wait for another stream"});
  }

  void synchronize(const char* function) override {
    const DeviceGuard guard(device_);
    check(VENDOR(StreamSynchronize)(stream_), function, {"finish the work on ", properties_.name});
  }

  void synchronize_device(const char* function) override {
    const DeviceGuard guard(device_);
    check(VENDOR(DeviceSynchronize)(), function, {"finish the work on ", properties_.name});
  }

  Handle<Mark> mark() noexcept override {
    const DeviceGuard guard(device_);
    return Handle<Mark>(new (std::nothrow) VendorMark(stream_));
  }

  void close() noexcept override {
    const DeviceGuard guard(device_);
    release_spare_memory();
    stream_ = own_;
    closed_ = true;
  }

  bool closed() const override { return closed_; }

 private:
  /// The pool keeps freed memory, up to a limit, so that temporaries cost no call into the driver.
  void create_pool() {
#ifdef __HIP_PLATFORM_AMD__
    hipMemPoolProps wanted{};
    wanted.allocType = hipMemAllocationTypePinned;
    wanted.location = {hipMemLocationTypeDevice, device_};
    constexpr auto threshold = hipMemPoolAttrReleaseThreshold;
#else
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location = {cudaMemLocationTypeDevice, device_};
    constexpr auto threshold = cudaMemPoolAttrReleaseThreshold;
#endif
    std::uint64_t kept_bytes = properties_.memory_bytes / 4;
    check(VENDOR(MemPoolCreate)(&pool_, &wanted), "Gpu", {"create a memory pool"});
    check(VENDOR(MemPoolSetAttribute)(pool_, threshold, &kept_bytes), "Gpu", {"configure a memory pool"});
  }

  void release_spare_memory() noexcept {
    ignore(VENDOR(StreamSynchronize)(stream_));
    if (pool_ != nullptr) ignore(VENDOR(MemPoolTrimTo)(pool_, 0));
  }

  int device_;
  DeviceProperties properties_;
  NativeStream own_ = nullptr;
  std::atomic<NativeStream> stream_ = nullptr;
  std::atomic<bool> closed_ = false;
  VENDOR(Event_t) event_ = nullptr;
  VENDOR(MemPool_t) pool_ = nullptr;
#ifndef WEFT_GPU_HIP
  LaunchShortcut shortcut_;
#endif
};

}  // namespace

Handle<Stream> open_stream(int device, const NativeStream* lent) {
  int count = 0;
  if (const Status status = VENDOR(GetDeviceCount)(&count); status != VENDOR(Success) || count == 0) {
    ignore(status);
    fail("Gpu", {"no GPU was found (", VENDOR(GetErrorString)(status), ")"});
  }
  if (device < 0 || device >= count) fail("Gpu", {"there is no device ", device, "; this machine has ", count});
  auto* const stream = new VendorStream(device);
  Handle<Stream> handle(stream);
  stream->start(lent);
  stream->learn_double_ratio();
  return handle;
}

}  // namespace weft::detail
