/// @file
/// Dividing work among the host's threads.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Calls `run(work, part)` for each part below `parts`, and returns when all are done. Each is offered to a thread of
/// its own, but the caller takes those that nobody has started, so no part may wait for another. The first exception
/// is thrown again on the calling thread.
void run_parts(int parts, void (*run)(const void* work, int part), const void* work);

/// The same, with an `overflow_pool` for each part.
void run_parts_with_scratch(int parts, void (*run)(const void* work, int part), const void* work);

/// Calls `body(first, last)` with up to `threads` ranges that cover `[0, count)`, as parts. If `body` takes a third
/// argument, that is the range's number.
template <class Body>
void parallel_ranges(int threads, index_t count, const Body& body) {
  const int parts = static_cast<int>(std::min<index_t>(std::max(threads, 1), count));
  const auto range = [&](int part) {
    const auto start = [&](index_t number) { return count / parts * number + std::min(number, count % parts); };
    const index_t first = part == 0 ? 0 : start(part);
    const index_t last = part == parts - 1 ? count : start(part + 1);
    if constexpr (std::is_invocable_v<const Body&, index_t, index_t, int>) {
      body(first, last, part);
    } else {
      body(first, last);
    }
  };
  if (parts == 1) range(0);
  if (parts > 1) {
    const auto run = [](const void* work, int part) { (*static_cast<decltype(&range)>(work))(part); };
    run_parts_with_scratch(parts, run, &range);
  }
}

}  // namespace weft::detail
