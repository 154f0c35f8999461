/// @file
/// Gaussian elimination with partial pivoting for batches of matrices of up to 32 x 32, in one pass over them.
#pragma once

#include "kernels/math/real.hpp"
#include "linalg/failures.hpp"
#include "linalg/stack.hpp"

namespace weft::detail::solvers {

inline constexpr int max_small_order = 32;

enum class Goal : std::uint8_t {
  solutions,  ///< `x` holds right-hand sides, and their solutions replace them.
  inverses,   ///< `x` receives the inverses.
  pivots,     ///< `x` receives one column, whose product is the determinant. No failure is reported.
};

/// A job is one matrix with a group of its columns, so that few matrices with many columns still fill the machine.
struct SmallSystems {
  static constexpr int group = max_small_order;

  const void* a;
  Batch batch;
  MatrixLayout layout;
  void* x;  ///< A stack without gaps.
  index_t columns;
  Divider<std::uint64_t> groups;
  Goal goal;
  FailureReport report;

  template <class T>
  struct Job {
    index_t matrix;
    const T* a;
    T* x;
    int columns;
  };

  WEFT_INLINE index_t jobs() const { return batch.count * static_cast<index_t>(groups.divisor); }
  /// The most columns in a job.
  WEFT_INLINE int width() const { return static_cast<int>(lesser<index_t>(columns, group)); }

  template <class T>
  WEFT_INLINE Job<T> job(index_t index) const {
    const auto matrix = static_cast<index_t>(groups.quotient(index));
    const index_t first = (index - matrix * static_cast<index_t>(groups.divisor)) * group;
    return {matrix, static_cast<const T*>(a) + batch.offsets(matrix).of[0],
            static_cast<T*>(x) + (matrix * columns + first) * layout.rows,
            static_cast<int>(lesser<index_t>(columns - first, group))};
  }
};

void eliminate_on_host(const Evaluation& evaluation, const SmallSystems& systems, Element element);
void eliminate_on_gpu(const Evaluation& evaluation, const SmallSystems& systems, Element element);

}  // namespace weft::detail::solvers
