/// @file
/// Where a program is asked to compute.
#pragma once

#include <cstdint>

namespace app {

enum class Device : std::uint8_t { automatic, cpu, gpu };

}  // namespace app
