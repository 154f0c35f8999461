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
/// This looks each kernel up once for its device, and then hands it straight to the driver.
class LaunchShortcut {
 public:
  /// On failure nothing has been launched, and the runtime's own launch should be used: it sets up a new thread's
  /// context, and reports errors.
  bool try_launch(const void* kernel, const Grid& grid, void** arguments, cudaStream_t stream) {
    thread_local bool has_context = false;
    if (!std::exchange(has_context, true)) return false;
    static auto* const launch = driver_function<decltype(cuLaunchKernel)>("cuLaunchKernel");
    auto* const function = launch != nullptr ? function_of(kernel) : nullptr;
    return function != nullptr &&
           launch(function, static_cast<unsigned>(grid.blocks), 1, 1, grid.threads, 1, 1,
                  static_cast<unsigned>(grid.shared_bytes), stream, arguments, nullptr) == CUDA_SUCCESS;
  }

 private:
  cudaFunction_t function_of(const void* kernel) {
    const std::lock_guard lock(mutex_);
    cudaFunction_t& function = functions_[kernel];
    if (function == nullptr && cudaGetFuncBySymbol(&function, kernel) != cudaSuccess) function = nullptr;
    return function;
  }

  std::mutex mutex_;
  std::unordered_map<const void*, cudaFunction_t> functions_;
};

}  // namespace weft::detail
