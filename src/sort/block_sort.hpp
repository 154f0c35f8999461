/// @file
/// A stable merge sort of rows that fit in shared memory, which reads and writes each element once.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "sort/steps.hpp"

namespace weft::detail::sorting {

/// A block takes whole rows. Each is padded, with the highest key, to a whole number of threads.
struct BlockSort {
  static constexpr int max_threads = 1024;
  static constexpr int items = 9;  ///< For each thread. Being odd, it spreads a warp's runs over all the banks.
  using Column = std::uint16_t;

  Rows rows;
  index_t first_row;
  int rows_per_block;
  int threads_per_row;
  Divider<std::uint32_t> padded_length;
};

/// One thread's part of a row, in registers.
template <class Key, bool Indices>
struct ThreadRun {
  static constexpr int items = BlockSort::items;
  Key keys[items];
  int columns[items];

  /// Exchanges only neighbours, which keeps ties in order.
  WEFT_DEVICE void sort() {
    WEFT_UNROLL
    for (int round = 0; round < items; ++round) {
      WEFT_UNROLL
      for (int k = round % 2; k + 1 < items; k += 2) {
        const bool reversed = keys[k + 1] < keys[k];
        exchange_if(reversed, keys[k], keys[k + 1]);
        exchange_if(reversed, columns[k], columns[k + 1]);
      }
    }
  }

  WEFT_DEVICE void store(Key* all_keys, BlockSort::Column* all_columns, int first) const {
    WEFT_UNROLL
    for (int k = 0; k < items; ++k) {
      all_keys[first + k] = keys[k];
      if constexpr (Indices) all_columns[first + k] = static_cast<BlockSort::Column>(columns[k]);
    }
  }

  /// Takes the part, from place `first` on, of the merger of the ordered runs `[begin, middle)` and `[middle, end)`.
  WEFT_DEVICE void merge(const Key* all_keys, const BlockSort::Column* all_columns, int first, int begin, int middle,
                         int end) {
    // The places before `first` take the left run up to a, and the right one up to b = first + middle - a.
    int a = greater(begin, first + middle - end);
    for (int most = lesser(first, middle); a < most;) {
      const int probe = (a + most) / 2;
      if (all_keys[probe] <= all_keys[first + middle - probe - 1]) {
        a = probe + 1;
      } else {
        most = probe;
      }
    }
    int b = first + middle - a;
    Key left = all_keys[lesser(a, end - 1)];
    Key right = all_keys[lesser(b, end - 1)];
    WEFT_UNROLL
    for (int k = 0; k < items; ++k) {
      const bool from_left = b >= end || (a < middle && left <= right);
      const int taken = from_left ? a++ : b++;
      keys[k] = from_left ? left : right;
      if constexpr (Indices) columns[k] = all_columns[taken];
      const Key next = all_keys[lesser(taken + 1, end - 1)];
      left = from_left ? next : left;
      right = from_left ? right : next;
    }
  }

 private:
  template <class T>
  static WEFT_DEVICE void exchange_if(bool condition, T& a, T& b) {
    const T first = condition ? b : a;
    b = condition ? a : b;
    a = first;
  }
};

template <class Key, bool Indices>
WEFT_KERNEL(BlockSort::max_threads)
sort_in_blocks(const BlockSort job) {
  constexpr int items = BlockSort::items;
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  Key* const keys = shared_memory<Key>();
  auto* const columns = reinterpret_cast<BlockSort::Column*>(keys + threads * items);
  Rows rows = job.rows;
  rows.indices = Indices;
  if constexpr (sizeof(Key) == 8) rows.format.bytes = 8;

  const index_t first_row = job.first_row + static_cast<index_t>(blockIdx.x) * job.rows_per_block;
  const index_t start = first_row * rows.length;
  const auto length = static_cast<int>(rows.length);
  const int size = static_cast<int>(lesser<index_t>(rows.count - first_row, job.rows_per_block)) * length;
  // Which of the block's elements a place in shared memory stands for, or -1 for padding.
  const auto element_at = [&](int place) {
    const auto row = static_cast<int>(job.padded_length.quotient(place));
    const int column = place - row * static_cast<int>(job.padded_length.divisor);
    return column < length && row * length < size ? row * length + column : -1;
  };

  ThreadRun<Key, Indices> run;
  WEFT_UNROLL
  for (int k = 0; k < items; ++k) {
    run.keys[k] = rows.format.load<Key>(rows.in, start + greater(element_at(thread + k * threads), 0));
  }
  WEFT_UNROLL
  for (int k = 0; k < items; ++k) {
    const int place = thread + k * threads;
    keys[place] = element_at(place) >= 0 ? rows.key_of(run.keys[k]) : ~Key{0};
  }
  __syncthreads();

  const int lane = thread % job.threads_per_row;
  const auto place_of = [&](int other) { return (thread - lane + lesser(other, job.threads_per_row)) * items; };
  WEFT_UNROLL
  for (int k = 0; k < items; ++k) {
    run.keys[k] = keys[thread * items + k];
    run.columns[k] = lane * items + k;
  }
  run.sort();
  for (int span = 1;; span *= 2) {
    run.store(keys, columns, thread * items);
    __syncthreads();
    if (span >= job.threads_per_row) break;
    const int leader = lane & -(2 * span);
    run.merge(keys, columns, thread * items, place_of(leader), place_of(leader + span), place_of(leader + 2 * span));
    __syncthreads();
  }

  WEFT_UNROLL
  for (int k = 0; k < items; ++k) {
    const int place = thread + k * threads;
    const int element = element_at(place);
    if (element >= 0) rows.store(start + element, keys[place], Indices ? columns[place] : 0);
  }
}

}  // namespace weft::detail::sorting
