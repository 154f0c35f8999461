/// @file
/// A check that a job fits in memory.
#pragma once

#include <string>

namespace app {

/// Throws if `bytes` is more than the machine or the container has. Linux may grant such a request, and then kill the
/// process when the pages are touched.
void require_memory(double bytes, const std::string& purpose);

}  // namespace app
