/// @file
/// Finding the first matrix of a batch that a method failed on.
#pragma once

#include "core/answer.hpp"
#include "linalg/batch_index.hpp"

namespace weft::detail::solvers {

/// Where any number of threads report failures.
struct FailureReport {
  Answer::Word* from_end;  ///< How far the first failure is from the end of the batch, or 0.
  index_t count;

  WEFT_INLINE void operator()(index_t matrix) const {
    const auto distance = static_cast<Answer::Word>(count - matrix);
#if WEFT_DEVICE_PASS
    atomicMax(from_end, distance);
#else
    Answer::Word seen = 0;
    while (seen < distance &&
           !__atomic_compare_exchange_n(from_end, &seen, distance, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
};

class Failures {
 public:
  Failures(const Evaluation& evaluation, const Dims& batch)
      : dry_(evaluation.dry()), batch_(batch), answer_(evaluation) {}

  FailureReport report() const { return {answer_.data(), batch_.product()}; }

  /// Waits for the reports.
  bool any() const { return !dry_ && answer_.wait() != 0; }

  /// Waits for the reports, and throws "function: the matrix at batch index i " followed by `fault` if there is one.
  void check(const char* function, const char* fault) const {
    if (!any()) return;
    fail(function, {"the matrix", at_batch_index(batch_, batch_.product() - answer_.wait()), " ", fault});
  }

 private:
  bool dry_;
  Dims batch_;
  Answer answer_;
};

}  // namespace weft::detail::solvers
