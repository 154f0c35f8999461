/// @file
/// Knowing when a vendor's library may already have shut down.
#pragma once

#include <atomic>
#include <cstdlib>

namespace weft::detail {

/// A static executor is destroyed after a library's own state, which came later. Its handles are then left to the
/// process.
inline constinit std::atomic<bool> process_is_exiting = false;

/// To be called once the library that `User` calls has started, so that the flag is set before it shuts down.
template <class User>
void watch_for_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] { process_is_exiting = true; });
}

}  // namespace weft::detail
