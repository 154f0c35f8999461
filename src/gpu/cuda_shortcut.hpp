/// @file
/// A quicker way to launch a CUDA kernel, for `stream.cpp`.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <unordered_map>
#include <utility>

#include "gpu/cuda_driver.hpp"
#include "kernels/gpu/launch.hpp"

namespace weft::detail {

/// The runtime's launch takes longer the longer a kernel's name is, by half a microsecond for a short expression's.
/// This looks each kernel up once for its device, and then hands it straight to the driver. It is also where a
/// grid gets its early start, which takes 2.4 us off the gap between two kernels on an H100.
class LaunchShortcut {
 public:
  /// On failure nothing has been launched, and the runtime's own launch should be used: it sets up a new thread's
  /// context, and reports errors.
  bool try_launch(const void* kernel, const Grid& grid, void** arguments, cudaStream_t stream) {
    thread_local bool has_context = false;
    if (!std::exchange(has_context, true)) return false;
    static auto* const launch = driver_function<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
    const Function function = launch != nullptr ? function_of(kernel) : Function{};
    if (function.handle == nullptr) return false;
    CUlaunchAttribute early{};
    early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig config{};
    config.gridDimX = static_cast<unsigned>(grid.blocks);
    config.blockDimX = grid.threads;
    config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
    config.sharedMemBytes = static_cast<unsigned>(grid.shared_bytes);
    config.hStream = stream;
    config.attrs = &early;
    config.numAttrs = grid.starts_early && function.may_start_early ? 1 : 0;
    return launch(&config, function.handle, arguments, nullptr) == CUDA_SUCCESS;
  }

 private:
  struct Function {
    cudaFunction_t handle = nullptr;
    /// Code for an older GPU runs on a newer one too, but its `await_earlier_kernels` is empty. And graphs record
    /// an early start only from CUDA 12.3 on.
    bool may_start_early = false;
  };

  Function function_of(const void* kernel) {
    const std::lock_guard lock(mutex_);
    Function& function = functions_[kernel];
    if (function.handle != nullptr) return function;
    cudaFunction_t handle = nullptr;
    cudaFuncAttributes attributes{};
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && cudaGetFuncBySymbol(&handle, kernel) == cudaSuccess &&
        cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess) {
      function = {handle, attributes.ptxVersion >= 90 && driver >= 12030};
    }
    return function;
  }

  std::mutex mutex_;
  std::unordered_map<const void*, Function> functions_;
};

}  // namespace weft::detail
