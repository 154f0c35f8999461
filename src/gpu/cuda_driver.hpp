/// @file
/// Calls into the CUDA driver, for what its runtime cannot do.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace weft::detail {

/// Found at run time, so that programs start on a machine without the driver. Null until the runtime has loaded it.
template <class Function>
Function* driver_function(const char* name) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
}

/// Whether the driver says that this process has no context on the device. Asking makes none.
inline bool is_untouched(int device) {
  static auto* const state = driver_function<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int active = 0;
  return state != nullptr && state(device, &flags, &active) == CUDA_SUCCESS && active == 0;
}

}  // namespace weft::detail
