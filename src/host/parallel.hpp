/// @file
/// Dividing work among the host's threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <exception>

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Calls `body(first, last)` once on each of up to `threads` threads, with ranges that cover `[0, count)`.
/// An exception from `body` is thrown again on the calling thread.
template <class Body>
void parallel_ranges(int threads, index_t count, const Body& body) {
  const int team = static_cast<int>(std::min<index_t>(threads, count));
  if (team <= 1) {
    if (count > 0) body(index_t{0}, count);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel num_threads(team)
  {
    const index_t members = omp_get_num_threads();
    const auto start = [&](index_t member) { return count / members * member + std::min(member, count % members); };
    try {
      body(start(omp_get_thread_num()), start(omp_get_thread_num() + 1));
    } catch (...) {
#pragma omp critical(weft_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace weft::detail
