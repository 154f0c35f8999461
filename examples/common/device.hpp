/// @file
/// Where a program is asked to compute.
#pragma once

#include <cstdint>

namespace app {

enum class Device : std::uint8_t { automatic, cpu, gpu };

/// Whether to compute on a GPU: by default, if there is one.
bool wants_gpu(Device device);

}  // namespace app
