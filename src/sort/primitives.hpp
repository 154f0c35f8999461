/// @file
/// The device-wide sorts that come from CUB on NVIDIA's GPUs, and from rocPRIM on AMD's.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail::sorting {

/// The most elements in a segmented sort, which the libraries may count in 32 bits.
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

/// Queues a sort on the executor's stream, with a temporary for its work area.
template <class Key>
void run_primitive(const Evaluation& evaluation, const DeviceSort<Key>& job);

}  // namespace weft::detail::sorting
