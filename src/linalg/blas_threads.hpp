/// @file
/// Holding OpenBLAS to an executor's thread count.
#pragma once

#include <algorithm>

#include "host/parallel.hpp"

namespace weft::detail {

/// The most threads that may be inside OpenBLAS at once: some builds have work areas for only 50.
inline constexpr int max_blas_callers = 48;

/// While it lives, OpenBLAS uses at most `threads` threads. The count is one for the whole process, so the least of the
/// living guards holds, and the last to go restores the user's own. Around a parallel loop of calls, ask for 1.
class BlasThreads {
 public:
  explicit BlasThreads(int threads);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  static void apply();

  int threads_;
  BlasThreads* next_ = nullptr;
};

/// Runs `body(first, last)`, which calls OpenBLAS, over a batch. With `within`, OpenBLAS's threads share each matrix.
/// Otherwise as many of ours as are `worthwhile` share the batch.
template <class Body>
void share_blas_calls(int threads, bool within, double worthwhile, index_t count, const Body& body) {
  const int team = static_cast<int>(std::clamp<double>(worthwhile, 1, lesser(threads, max_blas_callers)));
  const BlasThreads limit(within ? threads : 1);
  parallel_ranges(within ? 1 : team, count, body);
}

}  // namespace weft::detail
