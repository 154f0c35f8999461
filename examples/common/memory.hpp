/// @file
/// A check that a job fits in memory.
#pragma once

#include <string>

namespace app {

/// The bytes that the machine or the container has.
double memory_limit();

/// Throws if `bytes` is more than that. Linux may grant such a request, and then kill the process when the pages are
/// touched.
void require_memory(double bytes, const std::string& purpose);

}  // namespace app
