// What the CUDA or HIP runtime says about its devices and about pointers.
#include <link.h>

#include <atomic>
#include <cstring>

#include "dsl/free_memory.hpp"
#include "gpu/vendor.hpp"

#ifndef WEFT_GPU_HIP
#include <nvtx3/nvToolsExt.h>

#include "gpu/cuda_driver.hpp"
#endif

namespace weft::detail {
namespace {

#ifdef WEFT_GPU_HIP

using VendorProperties = hipDeviceProp_t;

std::size_t shared_limit(const VendorProperties& device) { return device.sharedMemPerBlock; }
bool is_untouched(int /*device*/) { return false; }

Place query_place(const void* pointer) {
  hipPointerAttribute_t found{};
  if (hipPointerGetAttributes(&found, pointer) != hipSuccess) return {};
#if HIP_VERSION_MAJOR >= 6
  const auto type = found.type;
#else
  const auto type = found.memoryType;
#endif
  if (found.isManaged != 0 || type == hipMemoryTypeHost) return {Memory::pinned, found.device};
  return type == hipMemoryTypeDevice ? Place{Memory::device, found.device} : Place{};
}

#else

using VendorProperties = cudaDeviceProp;

std::size_t shared_limit(const VendorProperties& device) { return device.sharedMemPerBlockOptin; }

Place query_place(const void* pointer) {
  cudaPointerAttributes found{};
  if (cudaPointerGetAttributes(&found, pointer) != cudaSuccess || found.type == cudaMemoryTypeUnregistered) return {};
  return {found.type == cudaMemoryTypeDevice ? Memory::device : Memory::pinned, found.device};
}

#endif

/// 0 if the runtime does not say. HIP's header marks its attribute for this as "Cuda only".
int reported_double_ratio([[maybe_unused]] int device) {
  int ratio = 0;
#ifndef __HIP_PLATFORM_AMD__
  ignore(static_cast<Status>(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device)));
#endif
  return ratio;
}

/// The runtime loads the driver's library on first use. Until then, no pointer can be the GPU's.
bool driver_is_loaded() {
  static std::atomic<bool> loaded = false;
  const auto is_driver = [](dl_phdr_info* library, std::size_t /*size*/, void* /*unused*/) {
    return static_cast<int>(std::strstr(library->dlpi_name, "libcuda.so") != nullptr ||
                            std::strstr(library->dlpi_name, "libhsa-runtime") != nullptr);
  };
  if (loaded) return true;
  // Python loads hundreds of libraries, so they are searched again only when there is a new one.
  static std::atomic<std::uint64_t> loads_searched = 0;
  std::uint64_t loads = 0;
  const auto count_loads = [](dl_phdr_info* library, std::size_t /*size*/, void* count) {
    *static_cast<std::uint64_t*>(count) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(count_loads, &loads);
  if (loads != loads_searched && dl_iterate_phdr(is_driver, nullptr) != 0) loaded = true;
  loads_searched = loads;
  return loaded;
}

}  // namespace

int device_count() {
  static const int count = [] {
    int found = 0;
    const Status status = VENDOR(GetDeviceCount)(&found);
    ignore(status);
    return status == VENDOR(Success) ? found : 0;
  }();
  return count;
}

DeviceProperties describe_device(int device) {
  VendorProperties found{};
  check(VENDOR(GetDeviceProperties)(&found, device), "Gpu", {"query device ", device});
  return {.name = found.name,
          .lanes = found.warpSize,
          .multiprocessors = found.multiProcessorCount,
          .shared_per_block = shared_limit(found),
          .cache_bytes = static_cast<std::size_t>(found.l2CacheSize),
          .memory_bytes = found.totalGlobalMem,
          .double_ratio = reported_double_ratio(device)};
}

index_t free_device_bytes(int device) {
  const DeviceGuard guard(device);
  std::size_t unused = 0;
  std::size_t total = 0;
  check(VENDOR(MemGetInfo)(&unused, &total), "free_memory", {"query device ", device});
  return static_cast<index_t>(unused);
}

void check_status(int status, const char* function, Message action) {
#if defined(WEFT_GPU_HIP) && !defined(__HIP_PLATFORM_AMD__)
  check(hipCUDAErrorTohipError(static_cast<cudaError_t>(status)), function, action);
#else
  check(static_cast<Status>(status), function, action);
#endif
}

#ifdef WEFT_GPU_HIP
void push_range(const char* /*name*/) {}
void pop_range() {}
#else
void push_range(const char* name) { nvtxRangePushA(name); }
void pop_range() { nvtxRangePop(); }
#endif

Place place_of(const void* pointer) {
  if (pointer == nullptr || !driver_is_loaded() || device_count() == 0) return {};
  const Place place = query_place(pointer);
#ifdef WEFT_GPU_HIP
  // Some versions of HIP report an ordinary pointer as an error.
  if (place.memory == Memory::host) static_cast<void>(hipGetLastError());
#endif
  return place;
}

DeviceGuard::DeviceGuard(int device) {
  int current = device;
  if (device_count() > 1) ignore(VENDOR(GetDevice)(&current));
  if (current == device) return;
  // Every thread starts on device 0. Going back would make a context there, with hundreds of megabytes of its memory.
  if (!is_untouched(current)) previous_ = current;
  ignore(VENDOR(SetDevice)(device));
}

DeviceGuard::~DeviceGuard() {
  if (previous_ >= 0) ignore(VENDOR(SetDevice)(previous_));
}

}  // namespace weft::detail
