/// @file
/// The CUDA or HIP runtime's own header, and its errors. The two name most things alike, apart from the prefix.
#pragma once

#include "gpu/stream.hpp"

// HIP on NVIDIA declares its graph calls only for nvcc, so that build chooses HIP file by file.
#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_NVIDIA__)
#include <hip/hip_runtime.h>
#define VENDOR(name) hip##name
#else
#include <cuda_runtime_api.h>
#define VENDOR(name) cuda##name
#endif

namespace weft::detail {

using Status = VENDOR(Error_t);

/// For clean-up, which cannot report a failure and may run after the runtime has shut down.
inline void ignore(Status status) {
  if (status != VENDOR(Success)) static_cast<void>(VENDOR(GetLastError)());
}

inline void check(Status status, const char* function, Message action) {
  if (status == VENDOR(Success)) return;
  ignore(status);
  fail(function, {status == VENDOR(ErrorMemoryAllocation) ? "out of memory: " : "", "cannot ", join(action), " (",
                  VENDOR(GetErrorString)(status), ")"});
}

/// Its `double_ratio` is 0 if the runtime does not say.
DeviceProperties describe_device(int device);

}  // namespace weft::detail
