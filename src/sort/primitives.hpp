/// @file
/// The device-wide algorithms that come from CUB on NVIDIA's GPUs, and from rocPRIM on AMD's.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail::sorting {

/// The most elements in a segmented sort or a selection, which the libraries may count in 32 bits.
inline constexpr index_t max_batch = index_t{1} << 30;

/// A stable radix sort.
template <class Key>
struct DeviceSort {
  const Key* keys;
  Key* sorted_keys;
  const std::uint32_t* values;
  std::uint32_t* sorted_values;
  bool has_values;
  index_t size;
  int key_bits;
  int segments;       ///< 1 sorts everything together. Otherwise each segment has a block of threads.
  const int* bounds;  ///< Where each segment starts, and the last ends.
};

/// Lists `first + i` for each true `marks[i]`.
struct DeviceSelect {
  const bool* marks;
  index_t size;
  index_t first;
  index_t* positions;
  index_t* count;
};

/// Queues a job on the executor's stream, with a temporary for its work area.
template <class Job>
void run_primitive(const Evaluation& evaluation, const Job& job);

}  // namespace weft::detail::sorting
